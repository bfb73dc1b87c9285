"""Sets of inputs as Boolean functions in one shared binary decision diagram.

A function's cubes are written over its own `support`, whose first position is the highest bit.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from xcs_theory.conditions.ternary import Cube
from xcs_theory.problems.builder import Builder
from xcs_theory.rulesets.candidates.sets import Flags
from xcs_theory.rulesets.effort import Budget, ExhaustedError

FALSE, TRUE = 0, 1


@contextmanager
def _any_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ExhaustedError("the decision diagram is too deep") from None


class Functions(Builder[tuple[bool]]):
    def __init__(self, length: int, positions: Sequence[int]) -> None:
        super().__init__(length, positions)
        for value in (False, True):
            self.leaf((value,))
        self._combined: tuple[dict[tuple[int, int], int], ...] = ({}, {})
        self._read: dict[int, dict[int, int]] = {}

    def _combine(self, first: int, second: int, absorbing: int, budget: Budget) -> int:
        """AND when FALSE is absorbing, OR when TRUE is."""
        known = self._combined[absorbing]

        def settle(one: int, other: int) -> int | None:
            if one > TRUE and other > TRUE and one != other:
                return known.get((other, one))
            return absorbing if absorbing in (one, other) else max(one, other)

        return self.apply(first, second, settle, known, budget.spend)

    def support(self, root: int) -> list[int]:
        """The positions that a function reads, from the root down."""
        return [self.positions[level] for level in self._bits(root)][::-1]

    def _bits(self, root: int) -> dict[int, int]:
        if root not in self._read:
            levels = {self.nodes[node][0] for node in self.below(root) if node > TRUE}
            self._read[root] = {at: 1 << bit for bit, at in enumerate(sorted(levels, reverse=True))}
        return self._read[root]

    def truth(self, root: int) -> Flags:
        """The value at each input of the support, in counting order."""
        return self.diagram(root).payoffs_over(self.support(root))[:, 0].astype(bool)

    def count_paths(self) -> list[int]:
        """For every function, the number of ways from its root to TRUE."""
        counts = [0, 1]
        for _, low, high in self.nodes[2:]:
            counts.append(counts[low] + counts[high])
        return counts

    def paths(self, root: int) -> list[Cube]:
        """A partition of the function: one cube for each way from the root to TRUE."""
        bits, cubes, pending = self._bits(root), [], [(root, 0, 0)]
        while pending:
            node, care, value = pending.pop()
            if node == TRUE:
                cubes.append(Cube(care, value))
            elif node != FALSE:
                level, low, high = self.nodes[node]
                bit = bits[level]
                pending += (high, care | bit, value | bit), (low, care | bit, value)
        return cubes

    def count_implicants(self, roots: Sequence[int], budget: Budget) -> int:
        """How many conditions match only inputs of a function, summed over the functions."""
        # A copy, so that how far this gets has no bearing on the steps that later work takes.
        own = Functions(self.length, self.positions)
        own.nodes, own._numbers = self.nodes.copy(), self._numbers.copy()
        known: dict[int, int] = {FALSE: 0, TRUE: 3**self.length}

        def count(node: int) -> int:
            if node not in known:
                budget.spend(1)
                _, low, high = own.nodes[node]
                both = own._combine(low, high, FALSE, budget)
                # The three parts ignore this level, so each counts its 0, 1 and # alike.
                known[node] = (count(low) + count(high) + count(both)) // 3
            return known[node]

        with _any_depth():
            return sum(map(count, roots))

    def primes(self, root: int, budget: Budget) -> list[Cube]:
        """The prime implicants: those of (low AND high), then what each half adds to them."""
        bits = self._bits(root)
        known: dict[int, list[tuple[int, int]]] = {FALSE: [], TRUE: [(0, 0)]}

        def of(node: int) -> list[tuple[int, int]]:
            if node not in known:
                level, low, high = self.nodes[node]
                bit, both = bits[level], of(self._combine(low, high, FALSE, budget))
                shared = set(both)
                known[node] = both + [
                    (cube[0] | bit, cube[1] | value)
                    for half, value in ((low, 0), (high, bit))
                    for cube in of(half)
                    if cube not in shared
                ]
                budget.spend(1 + len(known[node]) / 4)
            return known[node]

        with _any_depth():
            return [Cube(*cube) for cube in of(root)]

    def widener(self, root: int, budget: Budget) -> Callable[[Cube], tuple[Cube, bool]]:
        """A function from an implicant to a prime around it, and whether that is essential."""
        bits = self._bits(root)

        def restricted(node: int, care: int, value: int, known: dict[int, int]) -> int:
            while node > TRUE and (bit := bits[self.nodes[node][0]]) & care:
                node = self.nodes[node][2 if value & bit else 1]
            if node <= TRUE or not care & bit - 1:
                return node
            if node not in known:
                level, low, high = self.nodes[node]
                known[node] = self.node(
                    level, restricted(low, care, value, known), restricted(high, care, value, known)
                )
            return known[node]

        def beside(care: int, value: int, bit: int) -> int:
            known: dict[int, int] = {}
            node = restricted(root, care, value ^ bit, known)
            budget.spend(1 + len(known) + care.bit_count() / 8)
            return node

        def widen(cube: Cube) -> tuple[Cube, bool]:
            care, value = cube
            with _any_depth():
                for bit in [bit for bit in bits.values() if bit & care]:
                    if beside(care, value, bit) == TRUE:
                        care, value = care ^ bit, value & ~bit
                # Essential: it holds an input from which every step out of it leaves the function.
                escapes = FALSE
                for bit in [bit for bit in bits.values() if bit & care]:
                    escapes = self._combine(escapes, beside(care, value, bit), TRUE, budget)
            return Cube(care, value), escapes != TRUE

        return widen
