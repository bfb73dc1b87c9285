"""XCSR and UCS over intervals in plain Python, after Wilson (2000) and Stone & Bull (2003).

An input is a tuple with a number from 0 to 1 for each ordered attribute, "?" for a missing number,
and a string for a nominal value. A condition has a pair of genes, "#" or one of those strings for
each. A world's `values(position)` lists an attribute's strings, and `ordered(position)` says
whether it has numbers.
"""

from tests.oracles.ucs import UCS
from tests.oracles.xcs import XCS, Classifier, Lookup


class Rows(Lookup):
    """Data, drawn with a `random` of its own."""

    def __init__(self, payoffs, random):
        super().__init__(payoffs)
        self.random = random

    def start(self, below):
        return int(self.random() * self.starts)

    def values(self, position):
        return sorted({row[position] for row in self.inputs if isinstance(row[position], str)})

    def ordered(self, position):
        return any(not isinstance(row[position], str) for row in self.inputs)


class RealMultiplexer:
    actions, reward_range = 2, 1000

    def __init__(self, address_bits, random):
        self.address_bits, self.random = address_bits, random

    def start(self, below):
        return tuple(self.random() for _ in range(self.address_bits + 2**self.address_bits))

    def sense(self, state):
        return state

    def values(self, position):
        return []

    def ordered(self, position):
        return True

    def feedback(self, state):
        bits = "".join("01"[x >= 0.5] for x in state)
        answer = bits[self.address_bits + int(bits[: self.address_bits], 2)]
        return (0, 1000) if answer == "1" else (1000, 0)

    def act(self, state, action):
        return self.feedback(state)[action], None

    def outcome(self, state, action, steps):
        return self.feedback(state)[action] == 1000


def clipped(number):
    return min(max(number, 0.0), 1.0)


class Condition(tuple):
    """Its `parts` are what it matches: "#", a string or a pair of bounds, for each attribute."""

    def __eq__(self, other):
        return self.parts == other.parts

    __hash__ = None


def holds(part, value):
    """`value` may be another condition's part."""
    if isinstance(part, str) or isinstance(value, str):
        return part in ("#", value)
    low, high = value if isinstance(value, tuple) else (value, value)
    return part[0] <= low and high <= part[1]


class Box(Classifier):
    def matches(self, other):
        return all(map(holds, self.condition.parts, getattr(other, "parts", other)))


class Intervals:
    rule = Box

    @property
    def whole_range(self):
        return (0.5, 0.5) if self.p.intervals == "centre-spread" else (0.0, 1.0)

    def condition(self, alleles):
        """Genes are clipped, and ordered bounds are put in order."""
        genes, parts = [], []
        for position, allele in enumerate(alleles):
            plain = self.world.ordered(position) and not self.world.values(position)
            part = allele = self.whole_range if plain and allele == "#" else allele
            if not isinstance(allele, str):
                first, second = allele = clipped(allele[0]), clipped(allele[1])
                if self.p.intervals == "centre-spread":
                    part = clipped(first - second), clipped(first + second)
                else:
                    part = tuple(sorted(allele))
                    allele = part if self.p.intervals == "ordered" else allele
            genes.append(allele)
            parts.append("#" if plain and part == (0, 1) else part)
        condition = Condition(genes)
        condition.parts = tuple(parts)
        return condition

    def around(self, value):
        if isinstance(value, str):
            return value
        if self.p.intervals == "centre-spread":
            return value, self.p.spread * self.random()
        pair = value - self.p.spread * self.random(), value + self.p.spread * self.random()
        return pair[::-1] if self.p.intervals == "unordered" and self.random() < 0.5 else pair

    def covering(self, values):
        return self.condition(
            "#" if self.random() < self.p.p_wildcard else self.around(value) for value in values
        )

    def specified(self, condition, values):
        return self.condition(
            self.around(value) if self.random() < 0.5 and part == "#" else own
            for own, part, value in zip(condition, condition.parts, values, strict=True)
        )

    def generality(self, condition):
        return sum(p == "#" if isinstance(p, str) else p[1] - p[0] for p in condition.parts)

    def crossed(self, first, second):
        swapped, a, b = self.swapped(2 * len(first)), list(first), list(second)
        for i, (x, y) in enumerate(zip(first, second, strict=True)):
            if isinstance(x, str) or isinstance(y, str):
                a[i], b[i] = (y, x) if 2 * i in swapped else (x, y)
            else:
                a[i] = tuple((y if 2 * i + k in swapped else x)[k] for k in (0, 1))
                b[i] = tuple((x if 2 * i + k in swapped else y)[k] for k in (0, 1))
        return self.condition(a), self.condition(b)

    def mutated(self, condition, values):
        for i, value in enumerate(values):
            if self.random() < self.p.mu:
                condition = self.mutated_at(condition, i, value)
        return condition

    def mutated_at(self, condition, i, value):
        def having(allele):
            return self.condition([*condition[:i], allele, *condition[i + 1 :]])

        own, niche = condition[i], self.p.mutation == "niche"
        if not self.world.ordered(i) and not niche:
            others = [symbol for symbol in (*self.world.values(i), "#") if symbol != own]
            return having(others[self.below(len(others))])
        if isinstance(own, str) and (own != "#" or isinstance(value, str)):
            return having(value if own == "#" else "#")
        genes = list(self.whole_range if own == "#" else own)
        genes[self.below(2)] += self.p.mutation_step * (2 * self.random() - 1)
        moved = having(tuple(genes))
        if niche and holds(condition.parts[i], value) and not holds(moved.parts[i], value):
            return condition
        return having("#") if moved.parts[i] == condition.parts[i] == (0, 1) else moved


class XCSR(Intervals, XCS):
    pass


class UCSR(Intervals, UCS):
    pass
