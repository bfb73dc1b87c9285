"""How often a population's vote gives a best action."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.scoring.readings import Classifier

# A generated problem with more inputs than this is judged on so many draws.
DRAWS = 20_000
_PAIRS_AT_ONCE = 2**23
# What a program predicts for an action that no matching rule advocates. Others never choose it.
_UNADVOCATED = {"scikit-xcs": 0.0, "xcslab": 10.0}


class Questions(NamedTuple):
    """Inputs with their chances and their `best` actions. If `drawn`, they are a sample."""

    inputs: NDArray[Any]
    chances: Floats
    best: NDArray[np.bool_]
    drawn: bool

    @classmethod
    def of(cls, problem: Problem) -> "Questions":
        model: Any = problem.regions or problem.diagram
        if model is None or model.count <= DRAWS:
            table, drawn = problem.table, False
            inputs, chances, payoffs = table.inputs, table.chances, table.payoffs
        else:
            inputs, drawn = model.sample(np.random.default_rng(0), DRAWS), True
            chances, payoffs = np.full(DRAWS, 1 / DRAWS), model.payoffs_of(inputs)
        return cls(inputs, chances, _highest(payoffs), drawn)


def _highest(scores: Floats) -> NDArray[np.bool_]:
    """Scores that differ by rounding alone are tied."""
    return np.asarray(np.isclose(scores, scores.max(axis=1, keepdims=True), rtol=1e-12, atol=0))


def accuracy(
    problem: Problem, questions: Questions, rules: Sequence[Classifier], program: str
) -> float:
    """Rules that predict give XCS's prediction array, and others vote as in UCS. A tie counts by
    its chance. Raises LimitError if the rules do not say how they would vote."""
    predicting = [rule for rule in rules if rule.prediction is not None]
    if not predicting:
        _require_votes(problem, rules, program)
    rules = predicting or rules
    # A rule whose fitness is missing must not outvote those that have one.
    with_fitness = [rule for rule in rules if rule.fitness is not None]
    rules = with_fitness or rules
    votes = np.zeros((len(rules), problem.actions))
    votes[np.arange(len(rules)), [rule.action for rule in rules]] = [
        _weight(rule, program) for rule in rules
    ]
    if program == "exstracs":  # It weighs a class by the share of the other classes.
        votes *= 1 - questions.chances @ questions.best
    paid = votes * np.array([[rule.prediction or 0] for rule in rules]).reshape(-1, 1)
    unadvocated = _UNADVOCATED.get(program, -np.inf) if with_fitness else -np.inf
    matches, right = problem.space.matcher([rule.condition for rule in rules]), []
    step = _PAIRS_AT_ONCE // (len(rules) + problem.actions) + 1
    for start in range(0, len(questions.inputs), step):
        matching = matches(questions.inputs[start : start + step]).astype(float)
        scores = matching @ votes
        if predicting:
            otherwise = np.full_like(scores, unadvocated)
            scores = np.divide(matching @ paid, scores, out=otherwise, where=scores > 0)
        chosen = _highest(scores)
        right.append((chosen & questions.best[start : start + step]).sum(1) / chosen.sum(1))
    return float(np.average(np.concatenate(right), weights=questions.chances))


def _weight(rule: Classifier, program: str) -> float:
    """Most programs' fitness is that of all of a rule's copies together."""
    if rule.fitness is None:
        return rule.numerosity or 1
    return rule.fitness * ((rule.numerosity or 1) if program in ("scikit-elcs", "exstracs") else 1)


def _require_votes(problem: Problem, rules: Sequence[Classifier], program: str) -> None:
    if program == "xcsf" and rules:
        raise LimitError("the rules compute their predictions; only constant ones can vote here")
    unweighted = {r[:2] for r in rules if r.fitness is None and r.numerosity is None}
    actions = Counter(condition for condition, _ in unweighted)
    if problem.actions > 1 and problem.actions in actions.values():
        raise LimitError("a condition is given with every action, and with no predictions")
