"""A first answer at any size: the leaves of a decision tree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.rulesets.candidates.sets import Indices
from xcs_theory.rulesets.effort import Deadline


def leaves(
    inputs: NDArray[Any], levels: Sequence[int], labels: Indices, deadline: Deadline
) -> list[Indices]:
    """The rows of disjoint boxes that each keep to one label. The inputs are distinct, so at the
    deadline each row that is left can be a box."""
    done: list[Indices] = []
    pending = [np.arange(len(inputs))]
    while pending:
        rows = pending.pop()
        own = np.unique(labels[rows], return_inverse=True)[1]
        if not own.any():
            done.append(rows)
        elif deadline.passed():
            done += list(rows[:, None])
        else:
            columns = zip(inputs[rows].T, levels, strict=True)
            splits = (_split(column, own, ordered=not level) for column, level in columns)
            branches = max(splits, key=lambda split: split[0])[1]
            pending += [rows[branches == branch] for branch in np.unique(branches)]
    return done


def _split(column: NDArray[Any], labels: Indices, ordered: bool) -> tuple[float, Indices]:
    """The best split on one attribute: its Gini purity, and each row's branch."""
    values, ranks = np.unique(column, return_inverse=True)
    if len(values) == 1:
        return -1.0, ranks
    width, numbers = labels.max() + 1, int((~np.isnan(values)).sum())
    counts = np.bincount(ranks * width + labels, minlength=len(values) * width).reshape(-1, width)
    if not ordered or numbers == 1:
        return float(_purity(counts).sum()), ranks
    below = counts[:numbers].cumsum(axis=0)
    purity = _purity(below[:-1]) + _purity(below[-1] - below[:-1])
    branches = (ranks > purity.argmax()).astype(np.intp) + (ranks == numbers)
    return float(purity.max() + _purity(counts[numbers:]).sum()), branches


def _purity(counts: Indices) -> NDArray[np.float64]:
    return np.asarray((counts * counts).sum(axis=1) / counts.sum(axis=1))
