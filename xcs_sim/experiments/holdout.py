"""Test accuracy: how a final population answers observations that were held out from it."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.experiments.assessment import Split
from xcs_sim.learners.parameters import Parameters
from xcs_sim.prediction import data_sets
from xcs_sim.runs.inference import Learnt
from xcs_theory.errors import InputError
from xcs_theory.problems.inputs import ListedInputs
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.sampling import observed_table
from xcs_theory.problems.table import Bits, Table
from xcs_theory.scoring.vote import Questions

# Makes a run on a problem, and returns its final population.
Learn = Callable[[Problem], Learnt]


def _digest(*arrays: NDArray[Any]) -> str:
    return hashlib.sha256(b"".join(str(a.shape).encode() + a.tobytes() for a in arrays)).hexdigest()


def _unseen(inputs: Bits, problem: Problem) -> NDArray[np.bool_]:
    """Which of these inputs never occur in the problem."""
    if problem.regions:
        return np.ones(len(inputs), bool)
    if not isinstance(problem.inputs, ListedInputs):
        return np.asarray((inputs >= problem.inputs.levels).any(axis=1)) | problem.space.ordered
    seen = set(map(bytes, np.ascontiguousarray(problem.inputs.inputs)))
    return np.array([bytes(row) not in seen for row in np.ascontiguousarray(inputs)])


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A test set, which the run's own population answers. `unseen` marks the rows whose input
    is not among the training inputs."""

    questions: Questions
    unseen: NDArray[np.bool_]
    count = 0

    @classmethod
    def of(cls, test: Any, problem: Problem) -> "HeldOut":
        questions = Questions.of_test(test, problem)
        return cls(questions, _unseen(questions.inputs, problem))

    def key(self) -> dict[str, Any]:
        return {"test": _digest(*self.questions[1:])}

    def __str__(self) -> str:
        return f"on a test set of {len(self.questions.inputs):,} rows"

    @property
    def repeats_inputs(self) -> bool:
        return bool(self.questions.weights[~self.unseen].any())

    def unseen_rows(self, seed: int, number: int) -> int:
        return int(np.count_nonzero(self.questions.weights[self.unseen]))

    def learned(
        self, problem: Problem, classifiers: Learnt, learn: Learn, seed: int, number: int
    ) -> Iterator[Split]:
        yield Split(problem, classifiers, self.questions, self.unseen)


@dataclass(frozen=True, eq=False)
class Folds:
    """A cross-validation of its own for each run, with `count` further populations.

    `advised` has the settings that came from the advice for the whole data set. Each fold replaces
    them by the advice for its own training rows.
    """

    problem: Problem
    table: Table
    count: int
    advised: Mapping[str, Any] = field(default_factory=dict)

    @property
    def repeats(self) -> NDArray[np.intp]:
        given = self.table.repeats
        return np.ones(len(self.table.observed.rows), np.intp) if given is None else given

    @property
    def observations(self) -> int:
        return int(self.repeats.sum())

    def key(self) -> dict[str, Any]:
        """The problem's digest has the observations' chances, and not their number."""
        key = {"folds": int(self.count), "repeats": _digest(self.repeats.astype("<i8"))}
        advice = {"version": data_sets.VERSION, "settings": sorted(self.advised)}
        return key | ({"advice": advice} if self.advised else {})

    def settings_for(
        self, training: Problem, parameters: Parameters, trials: int
    ) -> tuple[Parameters, int]:
        """The parameters and the trials of one fold. A value that was set by other means stays."""
        if not self.advised:
            return parameters, trials
        values = dict(parameters, trials=trials)
        named = [name for name, value in values.items() if self.advised.get(name) != value]
        own = data_sets.values_of(data_sets.data_advice(training, parameters, named))
        trials = own.pop("trials", trials)
        return parameters.model_copy(update=own), trials

    def __str__(self) -> str:
        return (
            f"by stratified {self.count}-fold cross-validation of {self.observations:,} "
            "observations, drawn anew for each run"
        )

    @property
    def repeats_inputs(self) -> bool:
        return self.observations > self.table.count

    def _dealt(self, seed: int, number: int) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The observations in an order in which the i-th goes to fold i modulo `count`, and
        whether each is unseen: no other fold has its input."""
        rows, payoffs, _ = self.table.observed
        each = np.arange(len(rows)).repeat(self.repeats)
        # Shuffled within each class, so that every fold gets its share of each.
        each = np.random.default_rng((seed, number, self.count)).permutation(each)
        each = each[np.argsort(payoffs.argmax(axis=1)[each], kind="stable")]
        pairs = np.unique(rows[each] * self.count + np.arange(len(each)) % self.count)
        return each, (np.bincount(pairs // self.count) == 1)[rows[each]]

    def unseen_rows(self, seed: int, number: int) -> int:
        return int(self._dealt(seed, number)[1].sum())

    def splits(self, seed: int, number: int) -> Iterator[tuple[Problem, Questions]]:
        """Each fold as questions, with the problem that the other folds make."""
        table, repeats, each = self.table, self.repeats, self._dealt(seed, number)[0]
        rows, payoffs, chances = table.observed
        best, weights = payoffs == payoffs.max(axis=1, keepdims=True), chances / repeats
        for fold in range(self.count):
            held = np.arange(len(each)) % self.count == fold
            test, rest = each[held], each[~held]
            training = observed_table(
                table.inputs[rows[rest]], payoffs[rest], weights[rest], table.attributes
            )
            yield (
                Problem(self.problem.name, training, noise=self.problem.noise),
                Questions(table.space, table.inputs[rows[test]], best[test], weights[test]),
            )

    def learned(
        self, problem: Problem, classifiers: Learnt, learn: Learn, seed: int, number: int
    ) -> Iterator[Split]:
        unseen = self._dealt(seed, number)[1]
        for fold, (training, questions) in enumerate(self.splits(seed, number)):
            own = unseen[fold :: self.count]
            yield Split(training, learn(training), questions, own, self.observations)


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
