"""Which sets of inputs make accurate rules. `weights`, if any, says how often each input occurs."""

import numpy as np

from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Flags, Sets

# An error equal to the tolerance is not below it, whichever way rounding has moved it.
_ROUNDING = 1e-12


def _average(sets: Sets, values: Floats, weights: Floats | None) -> Floats:
    """`values` has one entry for each of `sets.members`."""
    totals = sets.sizes if weights is None else sets.over_sets(np.add, weights)
    weighted = values if weights is None else values * weights[sets.members]
    average: Floats = np.add.reduceat(weighted, sets.starts) / totals
    return average


def _centred(sets: Sets, payoffs: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Each set's first payoff, every payoff less that, and their mean: 0 exactly if all agree."""
    values = payoffs[sets.members]
    first = values[sets.starts]
    values -= first.repeat(sets.sizes)
    return first, values, _average(sets, values, weights)


def means(sets: Sets, payoffs: Floats, weights: Floats | None = None) -> Floats:
    first, _, mean = _centred(sets, payoffs, weights)
    return first + mean


def accurate(
    sets: Sets, payoffs: Floats, tolerance: float | None, weights: Floats | None = None
) -> Flags:
    flags: Flags
    if tolerance is None:
        paid = payoffs[sets.members]
        flags = np.minimum.reduceat(paid, sets.starts) == np.maximum.reduceat(paid, sets.starts)
    else:
        _, values, mean = _centred(sets, payoffs, weights)
        values -= mean.repeat(sets.sizes)
        flags = _average(sets, np.abs(values, out=values), weights) < tolerance * (1 - _ROUNDING)
    return flags
