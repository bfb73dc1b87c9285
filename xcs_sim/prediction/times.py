"""The models of learning times, and the terms of a single-step problem of any length.

    ln (median - lag) = the sum of the model's parts + scale x a standard logistic variable

The scale grows with a problem's novelty: how far its terms lie from those that were fitted.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from xcs_sim.layout import WINDOW
from xcs_sim.parameters import Parameters
from xcs_sim.prediction.model import Floats, Form, Model, Terms, shipped, with_products
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.survey import Survey
from xcs_theory.problems.problem import Problem

TIMES_FORMAT = 1
# Past this many times a model's reach, it was never tested.
FARTHEST = 4
# Shares below these are as good as none.
_LEAST_SIGNAL, _LEAST_MISSES = 0.01, 0.005

# By settings and goal. Chosen by the error on generators that were left out, and on no benchmark.
FORMS: Mapping[str, Form] = {
    "advised solved": {
        "base": (
            *("ln period", "ln streak", "ln period * overlap", "ln actions", "graded"),
            *("usual spare * dissent", "usual spare * ln signal", "spare", "needed spare"),
            *("rarity", "rarity * rarity", "slack * blur", "noise", "noisy"),
        ),
        "spread": ("ln misses", "spare", "ln streak", "noisy", "tail"),
    },
    "advised mastered": {
        "base": (
            *("rarity", "ln beta", "ln actions", "graded", "usual spare", "ln period", "spare"),
            *("imbalanced", "ln signal", "ln streak", "overlap", "needed spare", "noise"),
        ),
        "spread": ("spare", "ln streak"),
    },
    "standard solved": {
        "base": (
            *("rarity", "ln N", "needed order", "ln signal", "ln actions", "noise", "ln streak"),
            *("ln misses", "needed spare", "ln length", "graded", "order"),
        ),
        "crowding": ("ln N", "rarity", "needed order", "ln actions"),
        "spread": ("needed order",),
    },
}


def terms_of(
    problem: Problem, niches: Niches, survey: Survey, parameters: Parameters
) -> dict[str, float]:
    none, _, young = survey.dissents
    specificity, length = 1 - parameters.p_wildcard, problem.length
    plain = {
        "1": 1.0,
        "ln length": math.log(length),
        "ln actions": math.log(problem.actions),
        "ln period": math.log(niches.period),
        "ln streak": -math.log(1 - (niches.accuracy or 0) + 1e-9),
        "order": survey.order,
        "needed order": survey.needed_order,
        "needed spare": math.log1p(length - survey.needed_order),
        "tail": survey.needed_order - survey.order,
        "slack": survey.order - survey.sensitivity,
        "spare": math.log1p(length - survey.solving_order),
        "usual spare": math.log1p(length - survey.order),
        "overlap": math.log(niches.count / problem.actions / survey.niche),
        "dissent": none,
        "ln signal": math.log(_LEAST_SIGNAL + (1 - young / none if none else 1)),
        "ln misses": math.log(_LEAST_MISSES + 1 - survey.guess),
        "graded": float(not problem.two_level),
        "noise": niches.floor / (problem.reward_range or 1),
        "blur": min(1, niches.floor / niches.error) if niches.error else 0.0,
        "noisy": float(problem.noisy),
        "imbalanced": float(problem.weighted),
        "ln N": math.log(parameters.population_size),
        "rarity": -length * math.log(1 - specificity / 2),
        "ln beta": math.log(parameters.beta),
    }
    return with_products(plain, FORMS)


@dataclass(frozen=True)
class Familiar:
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
    """The logistic scale is the fitted spread x `margin` x novelty^`widening`, for a novelty above
    1. Up to a novelty of `reach`, a problem is in range. No time past `horizon` is given."""

    weights: Mapping[str, Mapping[str, float]]
    familiar: Familiar
    margin: float
    widening: float
    reach: float
    horizon: int

    def distribution(self, terms: Terms) -> tuple[Any, Any]:
        """The centre and the scale of ln (median - lag)."""
        centre, spread = Model(self.weights).distribution(terms)
        excess = np.maximum(self.familiar.novelty(terms), 1)
        return centre, spread * self.margin * excess**self.widening


@dataclass(frozen=True)
class Times:
    """The models of one kind of problem, whose `solved_at` looks back over `window` trials."""

    file: str
    forms: Mapping[str, Form]
    window: int

    def lag(self, goal: str) -> int:
        return lag_of(self.window) if goal == "solved" else 0

    def model(self, name: str) -> TimeModel:
        fields = shipped(self.file)["models"][name]
        return TimeModel(**fields | {"familiar": Familiar(**fields["familiar"])})


def lag_of(window: int) -> int:
    """`solved_at` trails the learning by most of the trials that it looks back over."""
    return window * 9 // 10


SINGLE_STEP = Times(f"times-v{TIMES_FORMAT}.json", FORMS, WINDOW)
