"""Every smallest partition or cover, by branching on points and remembering what is left.

Prices prune it. When no set costs more than 1, a solution of k sets has k >= (the sum of all
prices) + (the sum of its sets' losses), where a set's loss is 1 less its price. So a limit on k
leaves a slack, and only sets whose loss fits in the slack can appear. What is left then falls into
independent pieces, whose counts multiply.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Indices, Sets
from xcs_theory.rulesets.effort import Budget, ExhaustedError

# Far above the rounding error of a sum of prices, and always applied so as to prune less.
MARGIN = 1e-6
_MAX_DEPTH = 200


@dataclass(eq=False)
class Optima:
    """Each option is a set, and the independent pieces that are left once it is taken."""

    size: int
    count: int
    options: list[tuple[int, list["Optima"]]]


@dataclass
class _Piece:
    points: int
    alive: int
    price: float
    branches: int
    floor: int = 1


def _ones(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def _bit_rows(rows: NDArray[np.intp], columns: NDArray[np.intp], count: int) -> list[int]:
    packed = np.zeros((count, int(columns.max(initial=0)) // 8 + 1), dtype=np.uint8)
    np.bitwise_or.at(packed, (rows, columns >> 3), (1 << (columns & 7)).astype(np.uint8))
    return [int.from_bytes(row, "little") for row in packed]


def usable(sets: Sets, prices: Floats, limit: int) -> Indices:
    """The sets whose loss fits in the slack that a solution of at most `limit` sets leaves."""
    return np.flatnonzero(1 - sets.over_sets(np.add, prices) <= limit - prices.sum() + MARGIN)


class Search:
    """Finds the solutions of at most `limit` sets. Points and sets are bits of integers."""

    def __init__(
        self, sets: Sets, prices: Floats, limit: int, overlap: bool, budget: Budget
    ) -> None:
        losses, names = 1 - sets.over_sets(np.add, prices), usable(sets, prices, limit)
        # Sorted by loss, the sets that fit in a slack are the lowest bits.
        names = names[np.argsort(losses[names], kind="stable")]
        self._step = 1 + len(names) / 2000
        budget.spend(sets.sizes[names].sum() / 10 + sets.points * len(names) / 200)
        sets = sets.take(names)
        owners = sets.owners()
        self._limit, self._overlap, self._budget = limit, overlap, budget
        self._names: list[int] = names.tolist()
        self._losses: list[float] = losses[names].tolist()
        self._prices: list[float] = prices.tolist()
        self._points = _bit_rows(owners, sets.members, len(sets))
        self._through = _bit_rows(sets.members, owners, sets.points)
        self._clashes: dict[int, int] = {}
        self._solved: dict[tuple[int, int], Optima] = {}
        self._floors: dict[tuple[int, int], int] = {}

    def run(self) -> list[Optima] | None:
        """The smallest solutions as independent pieces, or None if they exceed the limit."""
        points, alive = (1 << len(self._through)) - 1, (1 << len(self._names)) - 1
        return self._all(points, alive, self._limit, 0)

    def _key(self, piece: _Piece) -> tuple[int, int]:
        # In a partition, the points that are left decide which sets are.
        return piece.points, piece.alive if self._overlap else 0

    def _pieces(self, points: int, alive: int) -> list[_Piece] | None:
        pieces: list[_Piece] = []
        through, prices, seen = self._through, self._prices, 0
        while points:
            bit = points & -points
            points ^= bit
            point = bit.bit_length() - 1
            own = through[point] & alive
            if not own:
                return None
            if not own & seen:
                pieces.append(_Piece(bit, own, prices[point], own))
                seen |= own
                continue
            home, *others = [piece for piece in pieces if piece.alive & own]
            home.points |= bit
            home.alive |= own
            home.price += prices[point]
            seen |= own
            if own.bit_count() < home.branches.bit_count():
                home.branches = own
            for other in others:
                pieces.remove(other)
                home.points |= other.points
                home.alive |= other.alive
                home.price += other.price
                home.branches = min(home.branches, other.branches, key=int.bit_count)
        return pieces

    def _all(self, points: int, alive: int, limit: int, depth: int) -> list[Optima] | None:
        self._budget.spend((8 + points.bit_count()) * self._step)
        pieces = self._pieces(points, alive)
        if pieces is None:
            return None
        for piece in pieces:
            known = self._floors.get(self._key(piece), 1)
            piece.floor = max(known, math.ceil(piece.price - MARGIN))
        spare = limit - sum(piece.floor for piece in pieces)
        found = []
        for piece in sorted(pieces, key=lambda piece: piece.alive.bit_count()):
            optima = self._one(piece, piece.floor + spare, depth + 1) if spare >= 0 else None
            if optima is None:
                return None
            spare -= optima.size - piece.floor
            found.append(optima)
        return found if spare >= 0 else None

    def _one(self, piece: _Piece, limit: int, depth: int) -> Optima | None:
        key = self._key(piece)
        if key in self._solved:
            return self._solved[key]
        if depth > _MAX_DEPTH:
            self._budget.spend(math.inf)
        best, alive = None, piece.alive
        for index in _ones(piece.branches):
            # Later branches go without this set, so that no cover is counted twice.
            alive ^= 1 << index
            left = piece.points & ~self._points[index]
            slack = limit - piece.price - self._losses[index] + MARGIN
            if slack < 0:
                break
            rest: list[Optima] | None = []
            if left:
                fitting = alive & (1 << bisect_right(self._losses, slack)) - 1
                if not self._overlap:
                    fitting &= ~self._clashing(index)
                rest = self._all(left, fitting, limit - 1, depth) if limit > 1 else None
            if rest is None:
                continue
            limit = 1 + sum(part.size for part in rest)
            if best is None or limit < best.size:
                best = Optima(limit, 0, [])
            best.count += math.prod(part.count for part in rest)
            best.options.append((self._names[index], rest))
        self._floors[key] = best.size if best else limit + 1
        if best:
            self._solved[key] = best
        return best

    def _clashing(self, index: int) -> int:
        if index not in self._clashes:
            clashes = 0
            for point in _ones(self._points[index]):
                clashes |= self._through[point]
            self._clashes[index] = clashes
        return self._clashes[index]


def first_of(pieces: list[Optima]) -> list[int]:
    """One of the solutions."""
    chosen, pending = [], list(pieces)
    while pending:
        index, rest = pending.pop().options[0]
        chosen.append(index)
        pending += rest
    return chosen


def edges_of(pieces: list[Optima], most: int) -> NDArray[np.int32]:
    """The solutions as the paths of a graph, in the form of `Ties.edges`."""
    nodes: dict[tuple[tuple[int, int], ...], int] = {(): 0}
    built: dict[tuple[Optima, int], int] = {}
    edges: list[tuple[int, int, int]] = []

    def before(parts: list[Optima], end: int) -> int:
        for part in reversed(parts):
            if (part, end) not in built:
                exits = tuple(sorted((index, before(rest, end)) for index, rest in part.options))
                if exits not in nodes:
                    edges.extend((len(nodes), target, index) for index, target in exits)
                    nodes[exits] = len(nodes)
                built[part, end] = nodes[exits]
                if len(edges) > most or len(built) > 4 * most:
                    raise ExhaustedError
            end = built[part, end]
        return end

    root = before(pieces, 0)
    array = np.array(edges[::-1], dtype=np.int32)
    array[:, :2] = root - array[:, :2]
    return array
