"""What a finished population answers, on any inputs. Nothing is covered, learnt or drawn."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xcs_sim.kernel.runtime.structs import Floats
from xcs_sim.kernel.state import INITIAL_PREDICTION
from xcs_sim.layout import MASTERY_INPUTS
from xcs_theory.conditions import ANY, as_cubes
from xcs_theory.problems.problem import Problem

_PAIRS_AT_ONCE = 2**24
_DRAWS, _LEAST_DRAWS_A_CLASS = 4000, 100


def predictions(classifiers: NDArray[np.void], inputs: NDArray[np.uint8], actions: int) -> Floats:
    """The prediction array (inputs, actions) of `RunResult.classifiers`; under UCS, the votes.

    `inputs` holds value numbers, and one that no rule names is matched by # alone.
    """
    length, fitness = inputs.shape[1], classifiers["fitness"]
    conditions = as_cubes(classifiers["condition"].astype(str).tolist(), length)
    values = np.arange(int(inputs.max(initial=0)) + 1)[:, None]
    accepts = [np.packbits((column == values) | (column == ANY), axis=1) for column in conditions.T]
    blocks, rows = (
        [np.zeros((0, actions))],
        max(1, _PAIRS_AT_ONCE // max(len(classifiers), actions)),
    )
    for start in range(0, len(inputs), rows):
        block = inputs[start : start + rows]
        matching = accepts[0][block[:, 0]]
        for accepting, column in zip(accepts[1:], block.T[1:], strict=True):
            matching &= accepting[column]
        row, rule = np.nonzero(np.unpackbits(matching, axis=1).view(bool))
        cells, size = row * actions + classifiers["action"][rule], len(block) * actions
        scores = np.bincount(cells, fitness[rule], size).astype(float)
        if "prediction" in (classifiers.dtype.names or ()):
            sums = np.bincount(cells, (classifiers["prediction"] * fitness)[rule], size)
            scores = np.divide(
                sums, scores, out=np.full(size, INITIAL_PREDICTION), where=scores > 0
            )
        blocks.append(scores.reshape(-1, actions))
    return np.concatenate(blocks)


def chance_right(scores: Floats, right: NDArray[np.bool_]) -> Floats:
    """For each row, the chance that a best-scored action, drawn at random, is a `right` one."""
    chosen = scores == scores.max(axis=1, keepdims=True)
    return np.asarray((chosen & right).sum(axis=1) / chosen.sum(axis=1))


class Classes(NamedTuple):
    """Inputs of a single-step problem, their weights, and the classes (best actions) of each."""

    inputs: NDArray[np.uint8]
    weights: Floats
    best: NDArray[np.bool_]

    @classmethod
    def of(cls, problem: Problem) -> "Classes":
        """Every input; or, of a long problem, the same number drawn for each class."""
        diagram = problem.diagram
        if diagram is None or problem.inputs.count <= MASTERY_INPUTS:
            return cls(problem.table.inputs, problem.table.chances, _best(problem.table.payoffs))
        generator, count = (
            np.random.default_rng(0),
            max(_LEAST_DRAWS_A_CLASS, _DRAWS // problem.actions),
        )
        _, kinds = np.unique(_best(diagram.payoffs), axis=0, return_inverse=True)
        inputs, weights = [], []
        for kind in range(kinds.max() + 1):
            leaves = kinds.ravel() == kind
            only = replace(diagram, weights=leaves * diagram.masses[: len(leaves)])
            inputs += [only.draw(generator)[0] for _ in range(count)]
            weights += [diagram.chances[leaves].sum()] * count
        return cls(np.array(inputs), np.array(weights), _best(diagram.payoffs_of(np.array(inputs))))

    def performance(self, classifiers: NDArray[np.void]) -> tuple[float | None, ...]:
        """For each class, the share of its inputs that are answered best; None if it has none."""
        right = chance_right(predictions(classifiers, self.inputs, self.best.shape[1]), self.best)
        return tuple(
            float(np.average(right[rows], weights=self.weights[rows])) if rows.any() else None
            for rows in self.best.T
        )


def _best(payoffs: Floats) -> NDArray[np.bool_]:
    return np.asarray(payoffs == payoffs.max(axis=1, keepdims=True))
