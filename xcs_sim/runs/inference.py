"""What a finished population answers, on any inputs. Nothing is covered, learnt or drawn."""

from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.runtime.structs import Floats
from xcs_sim.kernel.state import UNADVOCATED
from xcs_sim.layout import MASTERY_INPUTS
from xcs_theory.conditions import Space
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.regions import Regions

_PAIRS_AT_ONCE = 2**24
_DRAWS, _LEAST_DRAWS_A_CLASS = 4000, 100


def predictions(
    space: Space, classifiers: NDArray[np.void], inputs: NDArray[Any], actions: int
) -> Floats:
    """The prediction array (inputs, actions) of `RunResult.classifiers`; under UCS, the votes.

    `inputs` are rows as a problem holds them. A value that no rule names is matched by # alone.
    """
    fitness = classifiers["fitness"]
    matches = space.matcher(classifiers["condition"].astype(str).tolist())
    blocks = [np.zeros((0, actions))]
    rows = max(1, _PAIRS_AT_ONCE // max(len(classifiers), actions))
    for start in range(0, len(inputs), rows):
        block = inputs[start : start + rows]
        row, rule = np.nonzero(matches(block))
        cells, size = row * actions + classifiers["action"][rule], len(block) * actions
        scores = np.bincount(cells, fitness[rule], size).astype(float)
        if "prediction" in (classifiers.dtype.names or ()):
            sums = np.bincount(cells, (classifiers["prediction"] * fitness)[rule], size)
            scores = np.divide(sums, scores, out=np.full(size, UNADVOCATED), where=scores > 0)
        blocks.append(scores.reshape(-1, actions))
    return np.concatenate(blocks)


class Answering(Protocol):
    """A learner outside the kernel, which gives its own answers and may have no rules."""

    def scores(self, inputs: NDArray[Any]) -> Floats: ...

    def classifiers(self) -> NDArray[np.void] | None: ...


# What a run leaves to answer with: its final population, or the learner itself.
Learnt = NDArray[np.void] | Answering


def rules_of(learnt: Learnt) -> NDArray[np.void] | None:
    return learnt if isinstance(learnt, np.ndarray) else learnt.classifiers()


def scores_of(space: Space, learnt: Learnt, inputs: NDArray[Any], actions: int) -> Floats:
    """Shape (inputs, actions). The answer to an input is an action with the highest score."""
    if isinstance(learnt, np.ndarray):
        return predictions(space, learnt, inputs, actions)
    return learnt.scores(inputs)


def chance_right(scores: Floats, right: NDArray[np.bool_]) -> Floats:
    """For each row, the chance that a best-scored action, drawn at random, is a `right` one."""
    chosen = scores == scores.max(axis=1, keepdims=True)
    return np.asarray((chosen & right).sum(axis=1) / chosen.sum(axis=1))


class Classes(NamedTuple):
    """Inputs of a single-step problem, their weights, and the classes (best actions) of each."""

    space: Space
    inputs: NDArray[Any]
    weights: Floats
    best: NDArray[np.bool_]

    @classmethod
    def of(cls, problem: Problem) -> "Classes":
        """Every input; or, of a long problem, the same number drawn for each class."""
        diagram = problem.diagram or problem.regions
        if diagram is None or problem.inputs.count <= MASTERY_INPUTS:
            table = problem.table
            return cls(table.space, table.inputs, table.chances, _best(table.payoffs))
        generator, count = (
            np.random.default_rng(0),
            max(_LEAST_DRAWS_A_CLASS, _DRAWS // problem.actions),
        )
        _, kinds = np.unique(_best(diagram.payoffs), axis=0, return_inverse=True)
        inputs, weights = list[Any](), list[float]()
        for kind in range(kinds.max() + 1):
            leaves = kinds.ravel() == kind
            only = replace(
                diagram, weights=leaves * (1.0 if diagram.weights is None else diagram.weights)
            )
            if isinstance(only, Regions):
                inputs += list(only.sample(generator, count))
            else:
                inputs += [only.draw(generator)[0] for _ in range(count)]
            weights += [diagram.chances[leaves].sum()] * count
        drawn = np.array(inputs)
        return cls(diagram.space, drawn, np.array(weights), _best(diagram.payoffs_of(drawn)))

    def performance(self, learnt: Learnt) -> tuple[float | None, ...]:
        """For each class, the share of its inputs that are answered best; None if it has none."""
        scores = scores_of(self.space, learnt, self.inputs, self.best.shape[1])
        right = chance_right(scores, self.best)
        return tuple(
            float(np.average(right[rows], weights=self.weights[rows])) if rows.any() else None
            for rows in self.best.T
        )


def _best(payoffs: Floats) -> NDArray[np.bool_]:
    return np.asarray(payoffs == payoffs.max(axis=1, keepdims=True))
