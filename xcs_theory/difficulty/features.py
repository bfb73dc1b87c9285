"""Exact measures of a short Boolean function, on which the difficulty model rests.

A rule is "made from" an input by keeping each of its bits with some chance. tools/README.md says
what each measure means.
"""

import numpy as np

from xcs_theory.difficulty.lattice import Lattice, over_inputs
from xcs_theory.problems.table import Floats

# Near the specificity at which XCS's search rests, and that of a young population.
_GENERAL, _YOUNG = 0.2, 0.5
# The standard theta_sub: this many equal payoffs in a row let a rule subsume.
_STREAK = 20
# Odds below this are as good as none, and a constant function's are 0.
_LEAST_ODDS = 1e-3


def _ln_mean(values: Floats) -> float:
    return float(np.log(values.mean()))


def features(lattice: Lattice) -> dict[str, float]:
    chances = lattice.chances(_GENERAL)
    ones = over_inputs(chances * lattice.ones)
    right, wrong = lattice.streaks(_YOUNG, _STREAK)
    return {
        "length": lattice.length,
        "relevant": int(lattice.flips.any(axis=1).sum()),
        "accurate": float(np.log(lattice.accurate.mean())),
        "niches": _ln_mean(lattice.niche),
        "accurate rule rarity": _ln_mean(1 / over_inputs(chances * lattice.accurate)),
        "right streak rarity": _ln_mean(1 / lattice.streaks(_GENERAL, _STREAK)[0]),
        "disagreement": -float(np.log(np.where(lattice.outputs, ones, 1 - ones)).mean()),
        "class rarity": _ln_mean(lattice.rarity),
        "wrong streak odds": _ln_mean(wrong / right + _LEAST_ODDS),
        "worst wrong streak odds": float(np.log1p(wrong / right).max()),
    }
