"""From valid boxes to fewer: free the rows of a few neighbouring boxes, and grow boxes anew."""

import numpy as np

from xcs_theory.rulesets.boxes.sides import Scores, Task, held_by
from xcs_theory.rulesets.candidates.sets import Flags, Indices
from xcs_theory.rulesets.effort import Deadline

_MOST_FREED = 5
# How much more even a change may leave the boxes, and how far from greedy a box grows.
_TEMPERATURE, _NOISE = 0.3, 3.0
# A box chooses its next row among so many, and fewer if their bitsets are long.
_CANDIDATES, _WORDS_AT_ONCE = 96, 2**17
_STEPS_A_CALL = 20_000


class Regrower:
    """`boxes` has the rows of each box. It never gets longer, and every choice is seeded."""

    def __init__(self, task: Task, boxes: list[Indices]) -> None:
        self._task, self._random = task, np.random.default_rng(0)
        self.boxes, self._steps = boxes, 0.0
        self._limits = self._limits_of(boxes)
        self._depth = np.bincount(np.concatenate(boxes), minlength=len(task.rows))
        words = task.scores.shape[1] * (len(task.rows) // 64 + 1)
        self._candidates = min(_CANDIDATES, 8 + _WORDS_AT_ONCE // words)

    def _limits_of(self, boxes: list[Indices]) -> Scores:
        scores = self._task.scores
        return np.array([scores[rows].max(axis=0) for rows in boxes]).reshape(-1, scores.shape[1])

    def improve(self, steps: float, enough: int, deadline: Deadline) -> None:
        """A step is about one operation on a word."""
        self._steps += steps
        while self._steps > 0 and len(self.boxes) > enough and not deadline.passed():
            self._steps -= 10 * _STEPS_A_CALL + 10 * (self._limits.size + len(self._depth))
            self._try(self._neighbours())

    def _neighbours(self) -> list[int]:
        """A box, more likely a small one, and some that could take in one of its rows."""
        task, random = self._task, self._random
        sizes = np.array(list(map(len, self.boxes)))
        first = int((random.exponential(size=len(sizes)) * sizes**0.5).argmin())
        centre = task.scores[random.choice(self.boxes[first])]
        weights = random.random(len(centre)) / (self._limits.max(axis=0) + 1)
        distances = (centre - self._limits).clip(0) @ weights * random.exponential(size=len(sizes))
        distances[first] = -1
        return list(distances.argsort(kind="stable")[: random.integers(2, _MOST_FREED + 1)])

    def _try(self, freed: list[int]) -> None:
        """Equally many boxes are kept if their sizes are about as uneven, since a box must become
        small before it can go."""
        old, depth = [self.boxes[at] for at in freed], self._depth.copy()
        for rows in old:
            depth[rows] -= 1
        new: list[Indices] = []
        while len(free := np.flatnonzero(self._task.needed & (depth == 0))):
            if len(new) == len(old):
                return
            if (box := self.grown(self._random.choice(free, 1), depth == 0)) is None:
                return
            new.append(box)
            depth[box] += 1
        if len(new) == len(old):
            before = sum((self._depth[rows] == 1).sum() ** 0.5 for rows in old)
            after = sum((depth[rows] == 1).sum() ** 0.5 for rows in new)
            if after > before + self._random.exponential(_TEMPERATURE):
                return
        self.boxes = [rows for at, rows in enumerate(self.boxes) if at not in freed] + new
        self._limits = np.vstack([np.delete(self._limits, freed, axis=0), self._limits_of(new)])
        self._depth = depth

    def grown(self, seed: Indices, free: Flags) -> Indices | None:
        """The rows of a box around the `seed` that can take in no further `free` row, or None if
        the box around the seed is not valid."""
        task, bitsets, random = self._task, self._task.bitsets, self._random
        allowed = task.allowed[:, random.choice(np.flatnonzero(task.allowed[seed].all(axis=0)))]
        barred = bitsets.packed(~(allowed if task.overlap else allowed & free))
        wanted = allowed & free & task.needed
        sides, prize = bitsets.admitted_around(seed), bitsets.packed(wanted)
        held = held_by(sides)
        if (held & barred).any():
            return None
        waiting = random.permutation(np.flatnonzero(wanted))
        while len(waiting := waiting[~bitsets.unpacked(held)[waiting]]):
            tried, waiting = waiting[: self._candidates], waiting[self._candidates :]
            wider = bitsets.admitted_by(tried) | sides
            holding = held_by(wider)
            self._steps -= _STEPS_A_CALL + wider.size
            if len(fitting := np.flatnonzero(~(holding & barred).any(axis=1))):
                gains = np.bitwise_count(holding[fitting] & prize).sum(axis=1)
                best = fitting[(gains + _NOISE * gains.std() * random.random(len(gains))).argmax()]
                sides, held = wider[best], holding[best]
                waiting = np.concatenate([tried[fitting], waiting])
        return np.flatnonzero(bitsets.unpacked(held))
