"""A population's vote, and the rows that it is asked about."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import Space
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.observations import Observations
from xcs_theory.loading import load_observations
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.scoring.readings import Classifier

# A generated problem with more inputs than this is judged on so many draws.
DRAWS = 20_000
_PAIRS_AT_ONCE = 2**23
# What a program predicts for an action that no matching rule advocates. Others never choose it.
_UNADVOCATED = {"scikit-xcs": 0.0, "xcslab": 10.0}


class Questions(NamedTuple):
    """Inputs, the actions that are `right` for each, and their weights."""

    space: Space
    inputs: NDArray[Any]
    right: NDArray[np.bool_]
    weights: Floats

    @classmethod
    def of(cls, problem: Problem) -> "Questions":
        """Each input with its best actions or, if the problem `is_drawn`, a fixed sample."""
        if not is_drawn(problem):
            table = problem.table
            return cls(table.space, table.inputs, highest(table.payoffs), table.chances)
        model: Any = problem.regions or problem.diagram
        inputs = model.sample(np.random.default_rng(0), DRAWS)
        return cls(problem.space, inputs, highest(model.payoffs_of(inputs)), np.ones(DRAWS))

    @classmethod
    def observed(cls, problem: Problem) -> "Questions":
        """As `of`, but a data set's repeated and conflicting rows each stand alone. The weights
        average 1."""
        if is_drawn(problem):
            return cls.of(problem)
        table = problem.table
        rows, payoffs, chances = table.observed
        repeats = np.ones(len(rows), np.intp) if table.repeats is None else table.repeats
        each = np.arange(len(rows)).repeat(repeats)
        weights = (chances / repeats)[each] * len(each)
        return cls(table.space, table.inputs[rows[each]], highest(payoffs)[each], weights)

    @classmethod
    def of_test(cls, test: Any, problem: Problem) -> "Questions":
        """The rows of a file, a DataFrame or `(X, y)`, in the problem's numbering."""
        if not isinstance(test, Observations):
            test = load_observations(test, under=problem)
        numbering = problem.length, problem.inputs.attributes, problem.actions, problem.classes
        if (test.inputs.shape[1], test.attributes, test.actions, test.classes) != numbering:
            test = test.under(problem)
        weights = np.ones(len(test.labels)) if test.weights is None else test.weights
        if not weights.any():
            raise InputError("every test row weighs 0; give some row a weight")
        right = test.labels[:, np.newaxis] == np.arange(problem.actions)
        return cls(problem.space, test.inputs, right, weights)


def is_drawn(problem: Problem) -> bool:
    model = problem.regions or problem.diagram
    return model is not None and problem.inputs.count > DRAWS


def highest(scores: Floats) -> NDArray[np.bool_]:
    """Each row's best actions. Scores that differ by rounding alone are tied."""
    return np.asarray(np.isclose(scores, scores.max(axis=1, keepdims=True), rtol=1e-12, atol=0))


def in_blocks(inputs: NDArray[Any], width: int) -> Iterator[NDArray[Any]]:
    """A few rows at a time, so that an array with `width` columns for each stays small."""
    step = _PAIRS_AT_ONCE // (width + 1) + 1
    return (inputs[start : start + step] for start in range(0, len(inputs), step))


class Vote:
    """Rules that predict give XCS's prediction array, and others vote as in UCS. Raises LimitError
    if the rules do not say how they would vote."""

    def __init__(self, problem: Problem, rules: Sequence[Classifier], program: str) -> None:
        alive = [at for at, rule in enumerate(rules) if rule.numerosity != 0]
        predicting = [at for at in alive if rules[at].prediction is not None]
        if not predicting:
            _require_votes(problem, [rules[at] for at in alive], program)
        places = predicting or alive
        # A rule whose fitness is missing must not outvote those that have one.
        with_fitness = [at for at in places if rules[at].fitness is not None]
        self._places = np.array(with_fitness or places, np.intp)
        rules = [rules[at] for at in self._places.tolist()]
        self._votes = np.zeros((len(rules), problem.actions))
        self._votes[np.arange(len(rules)), [rule.action for rule in rules]] = [
            _weight(rule, program) for rule in rules
        ]
        if program == "exstracs":  # It weighs a class by the share of the other classes.
            _, _, best, weights = Questions.of(problem)
            self._votes *= 1 - np.average(best, axis=0, weights=weights)
        predictions = np.array([rule.prediction or 0 for rule in rules]).reshape(-1, 1)
        self._paid = self._votes * predictions if predicting else None
        self._unadvocated = _UNADVOCATED.get(program, -np.inf) if with_fitness else -np.inf
        self._matches = problem.space.matcher([rule.condition for rule in rules])

    def chosen(self, inputs: NDArray[Any]) -> NDArray[np.bool_]:
        """Shape (inputs, actions): the actions that win, of which there are several in a tie."""
        blocks = in_blocks(inputs, sum(self._votes.shape))
        return np.concatenate([self._winners(self._matches(block)) for block in blocks])

    def _winners(self, matching: NDArray[np.bool_]) -> NDArray[np.bool_]:
        counted = matching.astype(float)
        scores = counted @ self._votes
        if self._paid is not None:
            otherwise = np.full_like(scores, self._unadvocated)
            scores = np.divide(counted @ self._paid, scores, out=otherwise, where=scores > 0)
        return highest(scores)

    def strongest(self, inputs: NDArray[Any], actions: NDArray[np.intp]) -> NDArray[np.intp]:
        """For each input, the place of the matching rule that does most for the action given for
        it, or -1 if no rule does anything."""
        support = self._votes if self._paid is None else self._paid
        support, found = np.vstack([np.zeros(support.shape[1]), support]), []
        for rows in in_blocks(np.arange(len(inputs)), len(support)):
            matching = np.pad(self._matches(inputs[rows]), ((0, 0), (1, 0)))
            found.append((matching * support.T[actions[rows]]).argmax(axis=1))
        return np.append(-1, self._places).take(np.concatenate(found))


def accuracy(chosen: NDArray[np.bool_], questions: Questions) -> float:
    """The share of the questions that the `chosen` actions answer. A tie counts by its chance."""
    right = (chosen & questions.right).sum(axis=1) / chosen.sum(axis=1)
    return float(np.average(right, weights=questions.weights))


def _weight(rule: Classifier, program: str) -> float:
    """Most programs' fitness is that of all of a rule's copies together."""
    if rule.fitness is None:
        return rule.numerosity or 1
    return rule.fitness * ((rule.numerosity or 1) if program in ("scikit-elcs", "exstracs") else 1)


def _require_votes(problem: Problem, rules: Sequence[Classifier], program: str) -> None:
    if program == "xcsf" and rules:
        raise LimitError(
            "these rules compute their predictions from the input, and xcslab can use only "
            "constant predictions"
        )
    unweighted = {r[:2] for r in rules if r.fitness is None and r.numerosity is None}
    actions = Counter(condition for condition, _ in unweighted)
    if problem.actions > 1 and problem.actions in actions.values():
        raise LimitError(
            "a condition is given with every action and with no predictions, so no action can be "
            "chosen"
        )
