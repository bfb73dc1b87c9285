"""Which sets of inputs make accurate rules."""

import numpy as np

from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Flags, Sets

# An error equal to the tolerance is not below it, whichever way rounding has moved it.
_ROUNDING = 1e-12


def _centred(sets: Sets, payoffs: Floats) -> tuple[Floats, Floats, Floats]:
    """Each set's first payoff, every payoff less that, and their mean: 0 exactly if all agree."""
    values = payoffs[sets.members]
    first = values[sets.starts]
    values -= first.repeat(sets.sizes)
    return first, values, np.add.reduceat(values, sets.starts) / sets.sizes


def means(sets: Sets, payoffs: Floats) -> Floats:
    first, _, mean = _centred(sets, payoffs)
    return first + mean


def accurate(sets: Sets, payoffs: Floats, tolerance: float | None) -> Flags:
    flags: Flags
    if tolerance is None:
        flags = sets.over_sets(np.minimum, payoffs) == sets.over_sets(np.maximum, payoffs)
    else:
        _, values, mean = _centred(sets, payoffs)
        values -= mean.repeat(sets.sizes)
        errors = np.add.reduceat(np.abs(values, out=values), sets.starts) / sets.sizes
        flags = errors < tolerance * (1 - _ROUNDING)
    return flags
