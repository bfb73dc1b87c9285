"""What `partial_fit` keeps of the rows of earlier batches.

One batch may be too small to choose settings or a decision list from, and may not span the ranges
in which the rules' bounds lie. So a bounded sample of all the rows is kept, with the rows that hold
each attribute's least, greatest and missing values.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xcs_theory.formats.observations import Observations
from xcs_theory.problems.table import Floats

SAMPLE_ROWS = 2000
# The weight of an earlier row beside that of a batch, at which no run draws it.
_NEGLIGIBLE = 1e-18


class History(NamedTuple):
    """Each of the `rows` has a random key, and those with the least keys are a fair sample.
    `totals` is each class's weight in all the batches."""

    rows: Observations
    keys: Floats
    totals: Floats

    @classmethod
    def of(cls, batch: Observations, number: int) -> "History":
        keys = np.random.default_rng(number).random(len(batch.labels))
        totals = np.bincount(batch.labels, batch.weights, batch.actions)
        return cls(batch, keys, totals.astype(np.float64))

    def followed_by(self, later: "History") -> "History":
        rows = _joined(self.rows, _weights(self.rows), later.rows)
        return History(rows, np.append(self.keys, later.keys), self.totals + later.totals)

    def for_learning(self, batch: Observations) -> Observations:
        """The batch, among earlier rows that only lend it their ranges and their number."""
        faint = np.full(len(self.keys), _NEGLIGIBLE * _weights(batch).sum())
        return _joined(self.rows, faint, batch)

    def thinned(self) -> "History":
        inputs = self.rows.inputs
        gaps = np.isnan(inputs)
        least, greatest = np.where(gaps, np.inf, inputs), np.where(gaps, -np.inf, inputs)
        ends = least.argmin(axis=0), greatest.argmax(axis=0), gaps.argmax(axis=0)
        kept = np.unique(np.concatenate([self.keys.argsort()[:SAMPLE_ROWS], *ends]))
        return History(self.rows.take(kept), self.keys[kept], self.totals)


def _weights(rows: Observations) -> Floats:
    return np.ones(len(rows.labels)) if rows.weights is None else rows.weights


def _joined(earlier: Observations, weights: Floats, later: Observations) -> Observations:
    return replace(
        later,
        inputs=np.concatenate([earlier.inputs, later.inputs]),
        labels=np.append(earlier.labels, later.labels),
        weights=np.append(weights, _weights(later)),
    )
