"""Rule sets by brute force, straight from the definitions. It shares no code with the product.

A table maps each occurring input, a string of digits, to its payoff for each action. A rule is
(the set of inputs that it matches, its action), so two spellings of one rule are equal.
`weights`, if given, maps each input to how often it occurs.
"""

from fractions import Fraction
from functools import cache
from itertools import product
from math import prod


def matched(table, condition):
    return frozenset(
        x for x in table if all(c in ("#", bit) for c, bit in zip(condition, x, strict=True))
    )


@cache
def _spellings(inputs):
    found = {}
    for symbols in product(
        *([*sorted({"0", "1", *column}), "#"] for column in zip(*inputs, strict=True))
    ):
        if seen := matched(inputs, symbols):
            found.setdefault(seen, []).append("".join(symbols))
    return found


def spellings(table):
    """For each set of inputs that some condition matches, all the conditions that do."""
    return _spellings(tuple(table))


def _mean(values, weights):
    weight = {x: Fraction(weights[x]) if weights else 1 for x in values}
    return sum(Fraction(values[x]) * weight[x] for x in values) / sum(weight.values())


def mean_payoff(table, inputs, action, weights=None):
    return _mean({x: table[x][action] for x in inputs}, weights)


def is_accurate(table, inputs, action, tolerance=None, weights=None):
    if tolerance is None:
        return len({table[x][action] for x in inputs}) == 1
    mean = mean_payoff(table, inputs, action, weights)
    return _mean({x: abs(Fraction(table[x][action]) - mean) for x in inputs}, weights) < tolerance


def mhd(rules):
    """Of (condition, action) pairs."""
    strings = [(*condition, action) for condition, action in rules]
    total = sum(a != b for s in strings for t in strings for a, b in zip(s, t, strict=True))
    return total / len(strings) ** 2


def partitions(inputs, sets):
    """Every partition of `inputs` into the fewest of `sets`."""

    def steps(left):
        first = min(left)
        return [one for one in sets if first in one and one <= left]

    @cache
    def fewest(left):
        return 1 + min(fewest(left - one) for one in steps(left)) if left else 0

    @cache
    def every(left):
        if not left:
            return [frozenset()]
        best = [one for one in steps(left) if fewest(left - one) < fewest(left)]
        return [rest | {one} for one in best for rest in every(left - one)]

    return every(inputs)


def covers(inputs, sets):
    """Every cover of `inputs` by the fewest of `sets`."""
    holding = {x: [one for one in sets if x in one] for x in inputs}
    partial = {frozenset(): inputs}
    while all(partial.values()):
        partial = {
            chosen | {one}: left - one
            for chosen, left in partial.items()
            for one in holding[min(left, key=lambda x: (len(holding[x]), x))]
        }
    return [chosen for chosen, left in partial.items() if not left]


class BruteForce:
    """`groups` holds, for each independent group of inputs, every smallest choice of rules.

    The ties of a cover are those made of maximally general rules.
    """

    def __init__(self, table, kind="optimal", tolerance=None, weights=None):
        self.accurate, self.general, self.groups = set(), set(), []
        actions = range(len(next(iter(table.values()))))
        self.all_rules = len(spellings(table)) * len(actions)
        for action in actions:
            accurate = [
                s for s in spellings(table) if is_accurate(table, s, action, tolerance, weights)
            ]
            general = [s for s in accurate if not any(s < other for other in accurate)]
            self.accurate |= {(s, action) for s in accurate}
            self.general |= {(s, action) for s in general}
            # No exactly accurate rule spans two payoffs.
            levels = {}
            for x, payoffs in table.items():
                levels.setdefault(None if tolerance else payoffs[action], set()).add(x)
            for inputs in map(frozenset, levels.values()):
                sets = [s for s in (accurate if kind == "optimal" else general) if s <= inputs]
                if kind == "general":
                    choices = [sets]
                else:
                    choices = (partitions if kind == "optimal" else covers)(inputs, sets)
                self.groups.append([frozenset((s, action) for s in c) for c in choices])
        self.size = sum(len(group[0]) for group in self.groups)
        self.optima = prod(map(len, self.groups))
        self.attainable = all(any(c <= self.general for c in group) for group in self.groups)

    def __iter__(self):
        """Every tied optimum."""
        return (frozenset().union(*choices) for choices in product(*self.groups))

    def __contains__(self, rules):
        return len(rules) == self.size and all(any(c <= rules for c in g) for g in self.groups)

    def greatest(self, weight):
        """The greatest total weight of an optimum's rules."""
        return sum(max(sum(map(weight, choice)) for choice in group) for group in self.groups)
