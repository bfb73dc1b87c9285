"""MONK-1 (Thrun et al. 1991), from its rule: head and body are alike, or the jacket is red."""

from itertools import product

import pandas as pd

SHAPES = ("round", "square", "octagon")
ATTRIBUTES = {
    "head": SHAPES,
    "body": SHAPES,
    "smiles": ("yes", "no"),
    "holds": ("sword", "balloon", "flag"),
    "jacket": ("red", "yellow", "green", "blue"),
    "tie": ("yes", "no"),
}


def monk_1():
    """All 432 robots, and their classes."""
    robots = pd.DataFrame(product(*ATTRIBUTES.values()), columns=list(ATTRIBUTES))
    holds = (robots["head"] == robots.body) | (robots.jacket == "red")
    return robots, holds.map({True: "yes", False: "no"})
