"""The biased exploration of Butz & Wilson's algorithmic description of XCS.

xcslab run maze4 --set exploration=examples/biased_exploration.py:biased --set p_explore=0.3
"""

import numpy as np


def biased(predictions, rng, settings, p_explore=0.5):
    """A random action with chance `p_explore`, and otherwise one of those predicted best."""
    if rng.random() < p_explore:
        return rng.integers(len(predictions))
    best = np.flatnonzero(predictions == predictions.max())
    return best[rng.integers(len(best))]
