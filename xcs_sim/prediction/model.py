"""The distribution of a short function's median mastered_at under the standard preset.

    ln median = base + exp(crowding) + exp(search) + exp(spread) x a standard logistic variable

Each of the four parts is a weighted sum of a few terms. A model may lack the middle two.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_sim.parameters import Parameters
from xcs_theory.difficulty.features import features
from xcs_theory.difficulty.lattice import Lattice

FORMAT_VERSION = 1
MODEL_FILE = f"model-v{FORMAT_VERSION}.json"
CONFIDENCE = 0.8
GROWING = ("crowding", "search")
# exp(exp(4)) trials is as good as never, and stops an overflow far outside the fitted range.
_MOST_GROWTH = 4

Floats = NDArray[np.float64]
# By name, one problem's value or an array with a value a problem.
Terms = Mapping[str, Any]
# The terms of each part, besides its constant. "a * b" is a product.
Form = Mapping[str, Sequence[str]]
# Chosen stepwise, by the likelihood of the training functions.
FORMS: Mapping[str, Form] = {
    "standard": {
        "base": (
            *("length", "niches", "scarcity", "rarity", "worst deceit"),
            *("scarcity * scarcity", "dissent * dissent", "dissent * rarity", "length * rarity"),
            *("doubt * length", "accurate * worst deceit"),
            *("doubt * ln N", "deceit * ln N", "rarity * ln N"),
        ),
        "crowding": ("ln N", "dissent", "scarcity", "doubt", "length", "relevant"),
        "search": ("accurate", "doubt"),
        "spread": ("dissent", "deceit", "length"),
    },
}


def with_products(plain: dict[str, float], forms: Mapping[str, Form]) -> dict[str, float]:
    named = {term for form in forms.values() for terms in form.values() for term in terms}
    return plain | {term: math.prod(map(plain.__getitem__, term.split(" * "))) for term in named}


def terms_of(lattice: Lattice, parameters: Parameters) -> dict[str, float]:
    plain = {
        "1": 1.0,
        **features(lattice),
        "ln N": math.log(parameters.population_size),
    }
    return with_products(plain, FORMS)


@dataclass(frozen=True)
class Model:
    """`weights[part][term]` is the weight of a term in a part."""

    weights: Mapping[str, Mapping[str, float]]

    def parts(self, terms: Terms) -> dict[str, Any]:
        """What each part adds to the logarithm; and for `spread`, its logistic scale."""
        sums = {
            part: sum(weight * terms[term] for term, weight in weights.items())
            for part, weights in self.weights.items()
        }
        return {
            part: total if part == "base" else np.exp(np.minimum(total, _MOST_GROWTH))
            for part, total in sums.items()
        }

    def distribution(self, terms: Terms) -> tuple[Any, Any]:
        """The centre and the scale of ln median."""
        parts = self.parts(terms)
        scale = parts.pop("spread")
        return sum(parts.values()), scale


def half_width(confidence: float) -> float:
    """Of the central interval of a standard logistic variable."""
    return math.log((1 + confidence) / (1 - confidence))


@cache
def shipped(file: str = MODEL_FILE) -> dict[str, Any]:
    """A document that `refit` writes: `models`, `range`, `evaluation` and `provenance`."""
    document: dict[str, Any] = json.loads(files(__package__).joinpath(file).read_bytes())
    return document
