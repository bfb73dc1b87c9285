"""The fewest boxes for independent tasks, with a lower bound for each.

The tasks take turns, and each turn is a number of steps. So the clock only says where the work
stops, and an answer that meets its bound is the same on every machine.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.anytime.witnesses import IndependentSet
from xcs_theory.rulesets.boxes.regrowing import Regrower
from xcs_theory.rulesets.boxes.sat import Question
from xcs_theory.rulesets.boxes.sides import MAX_BITSET_BYTES, Bitsets, Sides, Task, held_by
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import Deadline

# The work of one turn.
_STEPS_A_BOX, _WITNESS_STEPS, _CONFLICTS = 1e7, 2e7, 10_000
# Further than this from the best answer, a bound that SAT raises by one is of little use.
_WIDE_GAP = 6
# A question about more boxes than this is not settled in any usual time.
_MOST_ASKED = 40
_NOMINAL_PATIENCE, _LAST_BOX_FACTOR = 3, 10
_WITNESS_WORDS = 2**20


def _sample_size(sides: int) -> int:
    """So many rows have exact bitsets within the limit on memory."""
    return int((4 * MAX_BITSET_BYTES / sides) ** 0.5)


class _Witnesses(IndependentSet):
    """Needed rows of which no two can share a box. Leaving rows out only weakens the bound."""

    def __init__(self, task: Task, boxes: Sequence[Indices]) -> None:
        sides = task.scores.shape[1]
        kept = np.arange(len(task.rows))
        if task.bitsets.step > 1:
            kept = np.random.default_rng(0).permutation(kept)[: _sample_size(sides)]
            ranks = [np.unique(column, return_inverse=True)[1] for column in task.scores[kept].T]
            self._bitsets = Bitsets(np.array(ranks, dtype=np.int32).T)
        else:
            self._bitsets = task.bitsets
        assert self._bitsets.step == 1
        room = np.zeros(len(task.rows))
        for rows in boxes:
            room[rows] = np.maximum(room[rows], len(rows))
        # The rows of small boxes are the likeliest.
        points = np.flatnonzero(task.needed[kept])
        points = points[np.argsort(room[kept[points]], kind="stable")]
        points = points[: 100 + _WITNESS_WORDS // (sides * (len(kept) // 64 + 1))]
        self._rows, self._sides = kept[points], self._bitsets.admitted_by(points)
        self._barred = [self._bitsets.packed(~allowed[kept]) for allowed in task.allowed.T]
        super().__init__(len(points))

    @property
    def rows(self) -> list[int]:
        return [int(self._rows[point]) for point in self.best]

    def _sharing(self, point: int) -> Flags:
        self._steps -= self._sides.size
        held = held_by(self._sides | self._sides[point])
        return np.asarray(np.any([~(held & barred).any(axis=1) for barred in self._barred], axis=0))


class Progress:
    """A task's best `boxes` so far, and a `bound` on their number."""

    def __init__(self, task: Task, start: list[Indices]) -> None:
        self.task, self.bound = task, 1
        everything = np.arange(len(task.rows))
        self._regrower = Regrower(task, [everything] if task.is_valid(everything) else start)
        self._witnesses: _Witnesses | None = None
        self._question: Question | None = None
        self.turns = self.idle_turns = 0

    @property
    def boxes(self) -> list[Indices]:
        return self._regrower.boxes

    @property
    def gap(self) -> int:
        return len(self.boxes) - self.bound

    def work(self, deadline: Deadline) -> None:
        before, self.turns = self.gap, self.turns + 1
        self._witnesses = self._witnesses or _Witnesses(self.task, self.boxes)
        self._witnesses.search(_WITNESS_STEPS / self.turns**0.5, len(self.boxes), deadline)
        self.bound = max(self.bound, self._witnesses.count)
        self._regrower.improve(_STEPS_A_BOX * min(len(self.boxes), 50), self.bound, deadline)
        conflicts = _CONFLICTS if self.gap <= _WIDE_GAP else _CONFLICTS // 4
        if self.gap and self.bound <= _MOST_ASKED and not deadline.passed():
            self._ask(self._witnesses.rows, conflicts, deadline)
        self.idle_turns = 0 if self.gap < before else self.idle_turns + 1

    def _ask(self, witnesses: list[int], conflicts: int, deadline: Deadline) -> None:
        if self._question is None or self._question.size < self.bound:
            start = self._question.rows if self._question else []
            self._question = Question(self.task, self.bound, witnesses, start)
        self._question.work(conflicts, deadline)
        if self._question.answer:
            self._regrower = Regrower(self.task, self._question.answer)
        elif self._question.answer is not None:
            self.bound += 1

    def finished(self, deadline: Deadline) -> tuple[list[Indices], list[bool] | None]:
        """The boxes, and whether each is maximally general, if that is known. Boxes that may
        overlap are made so."""
        task, boxes = self.task, self.boxes
        if len(boxes) == 1:
            return boxes, [True]
        if deadline.passed() or task.allowed.shape[1] > 1 or task.bitsets.step > 1:
            return boxes, None
        grower = Regrower(replace(task, overlap=True), boxes)
        grown = [grower.grown(rows, task.needed) for rows in boxes]
        widest = [old if new is None else new for old, new in zip(boxes, grown, strict=True)]
        boxes = widest if task.overlap else boxes
        return boxes, [len(box) == len(wide) for box, wide in zip(boxes, widest, strict=True)]


def minimise(tasks: Sequence[Progress], deadline: Deadline, patience: float) -> None:
    """Work on each task until it is proved, or has had `patience` turns in a row with no gain.
    One that is a single box from its proof gets many more."""
    while waiting := [
        task
        for task in tasks
        if task.gap and task.idle_turns < patience * (_LAST_BOX_FACTOR if task.gap == 1 else 1)
    ]:
        if deadline.passed():
            return
        min(waiting, key=lambda task: (task.turns, task.gap)).work(deadline)


def improved(
    inputs: NDArray[np.uint8],
    levels: Sequence[int],
    labels: Floats,
    start: Sets,
    overlap: bool,
    deadline: Deadline,
) -> tuple[Sets, int]:
    """For nominal rows, whose rules are boxes too: as few rules as in `start` or fewer, and a lower
    bound. It stops when its gains do, and leaves a label of many rules as it is."""
    scores, tasks, kept = Sides(inputs, levels).scores, [], []
    owners = labels[start.members[start.starts]]
    for label in np.unique(owners):
        own = [start[at] for at in np.flatnonzero(owners == label).tolist()]
        needed = labels == label
        if 1 < len(own) <= _MOST_ASKED:
            task = Task.of(scores, needed[:, None], needed, overlap)
            tasks.append(Progress(task, [np.searchsorted(task.rows, rows) for rows in own]))
        else:
            kept += own
    minimise(tasks, deadline, _NOMINAL_PATIENCE)
    boxes = kept + [found.task.rows[box] for found in tasks for box in found.boxes]
    bound = len(np.unique(owners)) + sum(found.bound - 1 for found in tasks)
    return Sets.of(len(inputs), boxes), bound
