"""Rule sets of boxes over a generated problem, whose thresholds cut the inputs into cells.

Take one point from each strip of each input. Any accurate boxes give accurate boxes over the grid
of those points, and no more of them. So the fewest boxes over the cells are the fewest of all.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xcs_theory.conditions import Attribute, Rule
from xcs_theory.conditions.boxes import OPEN, interval
from xcs_theory.errors import LimitError
from xcs_theory.problems.regions import Regions
from xcs_theory.problems.table import Table
from xcs_theory.rulesets.boxes.data import DataModel
from xcs_theory.rulesets.effort import MAX_RULES, Deadline, too_many_rules
from xcs_theory.rulesets.minimiser.minimise import Goal
from xcs_theory.rulesets.minimiser.outcome import Outcome, Part, Parts


class NoRuleSetError(LimitError):
    """No finite number of accurate rules covers the inputs."""


def cuts_of(regions: Regions) -> dict[int, list[float]]:
    """The thresholds on each input that is read, rising."""
    if not np.ptp(regions.payoffs, axis=0).any():
        return {0: []}
    if regions.oblique:
        raise NoRuleSetError(
            "a class boundary is oblique, so no finite set of accurate rules with intervals "
            "covers the inputs"
        )
    cuts: dict[int, set[float]] = {}
    for step in regions.steps:
        cuts.setdefault(step.span[0], set()).update({step.low, step.high} - {0.0, 1.0})
    return {at: sorted(cuts[at]) for at in sorted(cuts)}


def _strips(cuts: Sequence[float], first: int, last: int) -> tuple[float, float]:
    """The interval of the strips from `first` to `last`."""
    ends = [-math.inf, *cuts, math.inf]
    return OPEN if last - first == len(cuts) else interval(ends[first], ends[last + 1], "[)")


def _respelled(rules: list[Rule], part: Part, conditions: list[str]) -> tuple[list[Rule], Part]:
    pairs = zip(rules, conditions, strict=True)
    return [replace(r, condition=c) for r, c in pairs], replace(part, conditions=conditions)


class BitsModel:
    """Where each test reads an input of its own, the cells are strings of bits. `model` solves the
    problem over those."""

    def __init__(self, regions: Regions, model: Any) -> None:
        self._model = model
        cuts = regions.thresholds.tolist()
        boxes = np.array([[_strips([cut], bit, bit) for cut in cuts] for bit in (0, 1)])
        below, above = map(str.split, regions.box_space.conditions(boxes))
        self._words = [{"0": a, "1": b, "#": "#"} for a, b in zip(below, above, strict=True)]

    @staticmethod
    def suits(regions: Regions) -> bool:
        return np.array_equal(regions.spans, [[at, at + 1] for at in range(regions.length)])

    def minimal(self, goal: Goal) -> Parts:
        return self._as_boxes(self._model.minimal(goal))

    def general(self, deadline: Deadline) -> Parts:
        return self._as_boxes(self._model.general(deadline))

    def _as_boxes(self, parts: Parts) -> Parts:
        for rules, part in parts:
            texts = [" ".join(map(dict.__getitem__, self._words, c)) for c in part.conditions]
            yield _respelled(rules, part, texts)


class GridModel:
    """An accurate box is connected. So if the connected parts of each payoff are boxes, they are
    the only optimum. Otherwise the cells are solved as rows of data."""

    def __init__(self, regions: Regions, best: bool) -> None:
        self._regions, self._cuts = regions, cuts_of(regions)
        self._shape = [len(cuts) + 1 for cuts in self._cuts.values()]
        if math.prod(self._shape) * regions.payoffs.shape[1] > MAX_RULES:
            raise too_many_rules("a rule for each cell between the thresholds")
        strips = np.indices(self._shape).reshape(len(self._shape), -1).T
        paid = []
        for part in np.array_split(strips, 1 + len(strips) * len(regions.spans) // 2**22):
            corners = np.zeros((len(part), regions.length))
            for (at, cuts), column in zip(self._cuts.items(), part.T, strict=True):
                corners[:, at] = np.array([0, *cuts])[column]
            paid.append(regions.payoffs_of(corners))
        attributes = tuple(Attribute(str(at), ()) for at in self._cuts)
        self._cells = Table(strips.astype(float), np.concatenate(paid), attributes=attributes)
        self._data = DataModel(self._cells, best)

    def minimal(self, goal: Goal) -> Parts:
        return self._as_boxes(self._connected_parts() or self._data.minimal(goal))

    def general(self, deadline: Deadline) -> Parts:
        return self._as_boxes(self._connected_parts() or self._data.general(deadline))

    def _connected_parts(self) -> Parts | None:
        from scipy import ndimage

        parts = []
        for group in self._data.groups:
            numbered = ndimage.label(group.needed.reshape(self._shape))[0]
            slices = ndimage.find_objects(numbered)
            boxes = np.array([[(s.start, s.stop - 1) for s in box] for box in slices], float)
            filled = (np.diff(boxes) + 1).prod(axis=1).sum() == group.needed.sum()
            paid = self._cells.payoffs[group.needed][:, group.actions]
            if not filled or group.allowed.shape[1] > 1 or np.ptp(paid, axis=0).any():
                return None
            conditions = self._cells.box_space.conditions(boxes)
            part = Part(conditions, [True] * len(boxes), Outcome.only(np.arange(len(boxes))))
            for action, payoff in zip(group.actions, paid[0].tolist(), strict=True):
                parts.append((part.rules(action, [payoff] * len(boxes)), part))
        return iter(parts)

    def _as_boxes(self, parts: Parts) -> Parts:
        """From conditions on the strips' numbers to conditions on the inputs."""
        for rules, part in parts:
            over_strips = self._cells.box_space.boxes(part.conditions)
            firsts = np.ceil(over_strips[..., 0].clip(0)).astype(int).T
            lasts = over_strips[..., 1].clip(0, np.array(self._shape) - 1).astype(int).T
            boxes = np.full((len(rules), self._regions.length, 2), OPEN)
            for (at, cuts), first, last in zip(self._cuts.items(), firsts, lasts, strict=True):
                boxes[:, at] = [_strips(cuts, *pair) for pair in zip(first, last, strict=True)]
            texts = self._regions.box_space.conditions(boxes)
            yield _respelled(rules, part, texts)
