"""The model of a learning time. tools/README.md says how it is fitted.

    ln (median - lag) = base + exp(each further part) + scale x a standard logistic variable

Each part is a weighted sum of terms, which describe the problem and the settings. The further parts
grow without limit where runs start to fail. The scale is exp(spread), and grows with the problem's
novelty: how far its terms lie from those of the fitted problems.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from xcs_theory.problems.table import Floats

MODELS_FILE = "models.json"
# exp(exp(4)) trials is as good as never, and stops an overflow far outside the fitted range.
_MOST_GROWTH = 4

# By name, one problem's value or an array with a value for each problem.
Terms = Mapping[str, Any]
# By part and by term. The term "1" is a constant, and "a * b" is a product.
Weights = Mapping[str, Mapping[str, float]]


def value_of(term: str, terms: Terms) -> Any:
    if term in terms:
        return terms[term]
    return math.prod(terms[factor] for factor in term.split(" * "))


def parts_of(weights: Weights, terms: Terms) -> dict[str, Any]:
    """What each part adds to the logarithm; and for `spread`, the logistic scale."""
    sums = {
        part: sum(weight * value_of(term, terms) for term, weight in own.items())
        for part, own in weights.items()
    }
    return {
        part: total if part == "base" else np.exp(np.minimum(total, _MOST_GROWTH))
        for part, total in sums.items()
    }


@dataclass(frozen=True)
class TrainingRange:
    """The fitted problems' `terms`: their `mean`, and a matrix that takes a problem's difference
    from it to uncorrelated standard scores."""

    terms: list[str]
    mean: list[float]
    whitening: list[list[float]]

    def novelty(self, terms: Terms) -> Floats:
        """The root mean square of those scores: about 1 for a problem like the fitted ones."""
        apart = np.transpose([terms[name] for name in self.terms]) - np.array(self.mean)
        novelty: Floats = np.sqrt(((apart @ np.array(self.whitening)) ** 2).mean(axis=-1))
        return novelty


@dataclass(frozen=True)
class TimeModel:
    """For the median time of `runs` runs. No time is given if the probability that it lies past
    `horizon` is above `most_risk`.

    The logistic scale is the fitted spread x `margin` x novelty^`widening`, for a novelty above 1.
    Up to a novelty of `reach`, a problem is in range. `window` is the number of trials that the
    measure looks back over, if it does.
    """

    weights: Weights
    training: TrainingRange
    margin: float
    widening: float
    reach: float
    horizon: int
    window: int
    runs: int
    most_risk: float = 0.5

    def distribution(self, terms: Terms) -> tuple[Any, Any]:
        """The centre and the scale of ln (median - lag)."""
        parts = parts_of(self.weights, terms)
        spread, excess = parts.pop("spread"), np.maximum(self.training.novelty(terms), 1)
        return sum(parts.values()), spread * self.margin * excess**self.widening

    def risk(self, terms: Terms) -> Any:
        """The probability that most runs take longer than the horizon."""
        centre, scale = self.distribution(terms)
        past = (centre - math.log(self.horizon - lag_of(self.window))) / scale
        return (1 + np.tanh(past / 2)) / 2


def lag_of(window: int) -> int:
    """`solved_at` trails the learning by most of the trials that it looks back over."""
    return window * 9 // 10


def half_width(confidence: float) -> float:
    """Of the central interval of a standard logistic variable."""
    return math.log((1 + confidence) / (1 - confidence))


@cache
def shipped() -> dict[str, Any]:
    """What `make refit` wrote: the `models` by name, and the measured `bound_ratios`."""
    document: dict[str, Any] = json.loads(files(__package__).joinpath(MODELS_FILE).read_bytes())
    return document


def time_model(name: str) -> TimeModel:
    fields = shipped()["models"][name]
    return TimeModel(**fields | {"training": TrainingRange(**fields["training"])})
