"""Test accuracy: how a final population answers observations that it did not learn from."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_sim.answering import chance_right, predictions
from xcs_theory.errors import InputError
from xcs_theory.formats.observations import Observations
from xcs_theory.loading import load_observations
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.sampling import observed_table
from xcs_theory.problems.table import Bits, Floats, Table

# Makes a run on a problem, and returns its final population.
Learn = Callable[[Problem], NDArray[np.void]]


def _digest(*arrays: NDArray[Any]) -> str:
    return hashlib.sha256(b"".join(str(a.shape).encode() + a.tobytes() for a in arrays)).hexdigest()


class Questions(NamedTuple):
    """Inputs, the actions that are `right` for each, and their weights."""

    inputs: Bits
    right: NDArray[np.bool_]
    weights: Floats

    def answered(self, classifiers: NDArray[np.void]) -> float:
        """The weight of those that are answered rightly. A tie counts by its chance."""
        scores = predictions(classifiers, self.inputs, self.right.shape[1])
        return float((chance_right(scores, self.right) * self.weights).sum())


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A test set, which the run's own population answers."""

    questions: Questions
    count = 0

    @classmethod
    def of(cls, test: Any, problem: Problem) -> "HeldOut":
        if not isinstance(test, Observations):
            test = load_observations(test, under=problem)
        numbering = problem.length, problem.inputs.attributes, problem.actions, problem.classes
        if (test.inputs.shape[1], test.attributes, test.actions, test.classes) != numbering:
            test = test.under(problem)
        weights = np.ones(len(test.labels)) if test.weights is None else test.weights
        if not weights.any():
            raise InputError("every test row weighs 0; give some row a weight")
        right = test.labels[:, np.newaxis] == np.arange(problem.actions)
        return cls(Questions(test.inputs, right, weights))

    def key(self) -> dict[str, Any]:
        return {"test": _digest(*self.questions)}

    def __str__(self) -> str:
        return f"on a test set of {len(self.questions.inputs):,} rows"

    def accuracy(
        self, classifiers: NDArray[np.void], learn: Learn, seed: int, number: int
    ) -> float:
        return self.questions.answered(classifiers) / float(self.questions.weights.sum())


@dataclass(frozen=True, eq=False)
class Folds:
    """A cross-validation of its own for each run, with `count` further populations."""

    problem: Problem
    table: Table
    count: int

    @property
    def repeats(self) -> NDArray[np.intp]:
        given = self.table.repeats
        return np.ones(len(self.table.observed.rows), np.intp) if given is None else given

    @property
    def observations(self) -> int:
        return int(self.repeats.sum())

    def key(self) -> dict[str, Any]:
        """The problem's digest has the observations' chances, and not their number."""
        return {"folds": int(self.count), "repeats": _digest(self.repeats.astype("<i8"))}

    def __str__(self) -> str:
        return (
            f"by stratified {self.count}-fold cross-validation of {self.observations:,} "
            "observations, drawn anew for each run"
        )

    def splits(self, seed: int, number: int) -> Iterator[tuple[Problem, Questions]]:
        """Each fold as questions, with the problem that the other folds make."""
        table, repeats = self.table, self.repeats
        rows, payoffs, chances = table.observed
        each = np.arange(len(rows)).repeat(repeats)
        # Shuffled within each class, and then dealt round like cards.
        each = np.random.default_rng((seed, number, self.count)).permutation(each)
        each = each[np.argsort(payoffs.argmax(axis=1)[each], kind="stable")]
        best, weights = payoffs == payoffs.max(axis=1, keepdims=True), chances / repeats
        for fold in range(self.count):
            held = np.arange(len(each)) % self.count == fold
            test, rest = each[held], each[~held]
            training = observed_table(
                table.inputs[rows[rest]], payoffs[rest], weights[rest], table.attributes
            )
            yield (
                Problem(self.problem.name, training, noise=self.problem.noise),
                Questions(table.inputs[rows[test]], best[test], weights[test]),
            )

    def accuracy(
        self, classifiers: NDArray[np.void], learn: Learn, seed: int, number: int
    ) -> float:
        sums = [
            (questions.answered(learn(training)), questions.weights.sum())
            for training, questions in self.splits(seed, number)
        ]
        right, total = np.sum(sums, axis=0)
        return float(right / total)


Holdout = HeldOut | Folds


def holdout_of(problem: Problem, test: Any, folds: int | None) -> Holdout | None:
    if test is None and folds is None:
        return None
    if problem.transitions:
        raise InputError("--test and --folds apply only to single-step problems; leave them out")
    if folds is None:
        return HeldOut.of(test, problem)
    if test is not None:
        raise InputError("--test and --folds both give test_accuracy; keep one")
    found = Folds(problem, problem.source.tabulate(), folds)
    if type(folds) is bool or not isinstance(folds, int | np.integer):
        raise InputError(f"folds must be a whole number, not {folds!r}")
    if not 2 <= folds <= found.observations:
        raise InputError(
            f"folds must be from 2 to the number of observations, {found.observations:,}, "
            f"not {folds}"
        )
    return found
