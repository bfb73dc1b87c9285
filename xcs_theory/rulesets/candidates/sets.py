"""Candidate rules as sets of points. From here on, a minimiser needs to know nothing of cubes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from xcs_theory.problems.table import Floats

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


@dataclass(frozen=True, eq=False)
class Sets:
    """Non-empty subsets of range(points). `members` lists them one after another."""

    points: int
    sizes: Indices
    members: Indices

    @classmethod
    def of(cls, points: int, sets: Sequence[Indices]) -> "Sets":
        sizes = np.array(list(map(len, sets)), dtype=np.intp)
        return cls(points, sizes, np.concatenate([*sets, sizes[:0]]))

    @classmethod
    def joined(cls, parts: Sequence["Sets"]) -> "Sets":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(parts[0].points, sizes, np.concatenate([part.members for part in parts]))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Indices:
        starts: Indices = self.sizes.cumsum() - self.sizes
        return starts

    def __getitem__(self, index: int) -> Indices:
        start = self.starts[index]
        return self.members[start : start + self.sizes[index]]

    def owners(self) -> Indices:
        """The set that each of `members` is in."""
        return np.arange(len(self)).repeat(self.sizes)

    def only(self, kept: Flags) -> "Sets":
        """With only those of `members` that are `kept`, and each set's first."""
        kept[self.starts] = True
        return Sets(self.points, np.add.reduceat(kept, self.starts), self.members[kept])

    def over_sets(self, operation: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Fold one value a point into one value a set."""
        folded: NDArray[Any] = operation.reduceat(values[self.members], self.starts)
        return folded

    def greatest(self, values: NDArray[Any], least: float) -> Floats:
        """For each point, the greatest value among the sets that hold it."""
        greatest = np.full(self.points, float(least))
        np.maximum.at(greatest, self.members, values.astype(float).repeat(self.sizes))
        return greatest

    def take(self, indices: Indices) -> "Sets":
        sizes = self.sizes[indices]
        shifts = (self.starts[indices] - (sizes.cumsum() - sizes)).repeat(sizes)
        return Sets(self.points, sizes, self.members[shifts + np.arange(len(shifts))])

    def depth(self) -> Indices:
        """How many sets hold each point."""
        return np.bincount(self.members, minlength=self.points)

    def within(self, kept: Flags, *, trim: bool) -> tuple[Indices, "Sets"]:
        """The sets inside the kept points, renumbered; with `trim`, what each set has there."""
        inside = self.over_sets(np.add, kept.astype(np.intp))
        indices = np.flatnonzero(inside > 0 if trim else inside == self.sizes)
        members = self.take(indices).members
        numbers = kept.cumsum() - 1
        return indices, Sets(int(kept.sum()), inside[indices], numbers[members[kept[members]]])

    def labels(self) -> Indices:
        """For each point, the lowest point that a chain of sets joins it to."""
        labels = np.arange(self.points)
        while len(self):
            least = self.over_sets(np.minimum, labels)
            joined = labels.copy()
            np.minimum.at(joined, labels[self.members], least.repeat(self.sizes))
            while (joined != (jumped := joined[joined])).any():
                joined = jumped
            if (joined == labels).all():
                break
            labels = joined
        return labels

    def components(self, labels: Indices, kept: Flags) -> Iterator[tuple[Indices, Indices, "Sets"]]:
        """The kept groups of `labels`, smallest first: (points, indices, renumbered sets)."""
        least = labels[self.members[self.starts]]
        points, indices = np.argsort(labels, kind="stable"), np.argsort(least, kind="stable")
        roots = np.flatnonzero(kept & (labels == np.arange(self.points)))
        spans = np.column_stack(
            [
                np.searchsorted(ordered, roots, side)
                for ordered in (labels[points], least[indices])
                for side in _SIDES
            ]
        )
        numbers = np.argsort(points)
        for low, high, first, last in sorted(spans.tolist(), key=lambda span: span[1] - span[0]):
            own = self.take(indices[first:last])
            renumbered = Sets(high - low, own.sizes, numbers[own.members] - low)
            yield points[low:high], indices[first:last], renumbered
