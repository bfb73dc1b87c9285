"""Measures of one rule set."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import Rule
from xcs_theory.conditions.ternary import ANY, as_cubes


def symbols(rules: Sequence[Rule]) -> NDArray[np.bool_]:
    """One row a rule: whether each position holds 0, then whether 1, and so on, then whether #.
    A symbol that no rule has at a position is left out."""
    cubes = as_cubes([rule.condition for rule in rules])
    marks = (cubes == symbol for symbol in np.unique(cubes))
    return np.hstack([mark[:, mark.any(axis=0)] for mark in marks])


def mean_hamming_distance(rules: Sequence[Rule]) -> float:
    """Kovacs & Kerber's MHD: over all ordered pairs, a rule with itself too; an action is a symbol.

    A symbol that c rules have at one position makes c^2 pairs agree there.
    """
    cubes = as_cubes([rule.condition for rule in rules])
    agreements = sum(int((np.bincount(column) ** 2).sum()) for column in cubes.T)
    agreements += sum(count * count for count in Counter(r.action for r in rules).values())
    pairs = len(rules) ** 2
    return ((len(rules[0].condition) + 1) * pairs - agreements) / pairs


def specificity(rules: Sequence[Rule]) -> float:
    """The share of all the rules' positions that are not #."""
    return float((as_cubes([rule.condition for rule in rules]) != ANY).mean())
