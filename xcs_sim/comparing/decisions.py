"""Deciding from few runs which problems tell two learners apart.

Screening only chooses what to confirm, so it needs no guarantee. A confirmation uses fresh runs,
and looks at most three times at an interval of CONFIDENCE. Each look has a chance of 0.05% to show
an effect in a direction in which there is none. A search makes at most MOST_CONFIRMATIONS, so its
chance of any false alarm is at most 4.5%, however many problems it screens. An effect that was
only just confirmed is overestimated by those runs, so the one that is reported is measured anew.
It is reported only if those further runs show it too.
"""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from xcs_sim.validation.statistics import ANY, Interval, Range, Sample, contrast_interval
from xcs_theory.problems.problem import Problem

CONFIDENCE, MOST_CONFIRMATIONS = 0.999, 30
REPORTED_CONFIDENCE, POWER = 0.95, 0.8
# Each round of a race: the runs of each learner so far, and how many problems go on after it.
_ROUNDS = ((1, 32), (3, 4), (8, 1))
# Each look: the runs of each learner so far, and the standard errors below which it gives up.
_LOOKS = ((16, 0.3), (40, 1.2), (100, 2.0), (250, math.inf))
_SIEVE = ((4, 0.5), (12, 1.2), (30, 2.0))
# Fewer runs can miss a rare bad one altogether, so they confirm nothing.
_FEWEST_TO_CONFIRM = 40
# A confirmed effect is measured on the runs that would make it this many standard errors.
_WELL_MEASURED, _MOST_TO_MEASURE = 5, 600
# The runner-up of a race is confirmed too, if its effect is this many standard errors.
_CLEAR = 2.5
# A variance with fewer degrees of freedom borrows the rest from the other problems.
_OWN_FREEDOM = 8
# For POWER: the effect that a confirmation needs, in standard deviations of a run, and the lead
# that a problem needs in each round of a race, in standard errors. Tests plant such effects.
_CONFIRMABLE, _LEAD = 0.75, 1.5

Purpose = Literal["screening", "confirming", "measuring"]


class Samples(NamedTuple):
    """Both learners' runs on one problem. Where less is better the values are negated."""

    variant: Sample
    base: Sample
    limits: tuple[Range, Range] = (ANY, ANY)

    @property
    def effect(self) -> float:
        """Above 0 where the variant is better."""
        return float(self.variant.mean() - self.base.mean())

    @property
    def variance(self) -> float:
        """Of one run. With one run each, that includes any real effect, and so errs high."""
        if len(self.base) == 1:
            return self.effect**2 / 2
        return float(self.variant.var(ddof=1) + self.base.var(ddof=1)) / 2

    def interval(self, confidence: float) -> Interval:
        return contrast_interval((1, -1), (self.variant, self.base), confidence, self.limits)

    def shows(self, direction: int, confidence: float) -> bool:
        """Whether the effect's whole interval lies in the `direction` (1 or -1)."""
        return all(direction * end > 0 for end in self.interval(confidence)[1:])


# The first so many runs of each learner on those of the problems that can be measured.
Sampler = Callable[[Sequence[Problem], int, Purpose], dict[Problem, Samples]]


def standard_scores(samples: dict[Problem, Samples], direction: int) -> dict[Problem, float]:
    """Each effect in standard errors, above 0 where it lies in the `direction` (1 or -1)."""
    pooled = sum(each.variance for each in samples.values()) / max(len(samples), 1)
    scores = {}
    for problem, each in samples.items():
        runs = len(each.base)
        own = min(1, 2 * (runs - 1) / _OWN_FREEDOM)
        error = math.sqrt(2 * (own * each.variance + (1 - own) * pooled) / runs)
        scores[problem] = direction * each.effect / max(error, 1e-12)
    return scores


class Race(NamedTuple):
    """The `leaders` deserve a confirmation. `first` has every problem's first runs."""

    leaders: list[Problem]
    first: dict[Problem, Samples]


def _rounds(count: int) -> list[tuple[int, int]]:
    """The rounds that would drop any of so many problems, and always the last."""
    return [each for each in _ROUNDS[:-1] if each[1] < count] + [_ROUNDS[-1]]


def race(sample: Sampler, problems: Sequence[Problem], direction: int) -> Race:
    """Give more runs to the problems with the clearest effects. `problems` has the simplest first.

    The simplest stays to the end. Its runs vary least, so it shows a slight fault best, but a
    variance that is borrowed from the other problems would hide that.
    """
    first: dict[Problem, Samples] = {}
    for runs, going_on in _rounds(len(problems)):
        samples = sample(problems, runs, "screening")
        first, scores = first or samples, standard_scores(samples, direction)
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        problems = list(dict.fromkeys([*list(samples)[:1], *ranked[:going_on]]))
    return Race(ranked[:1] + [each for each in ranked[1:2] if scores[each] >= _CLEAR], first)


def sieve(sample: Sampler, problems: Sequence[Problem], direction: int) -> list[Problem]:
    """Those of `problems`, in order, that deserve a confirmation each on its own merit."""
    # The first step only saves runs, and loses some weak effects. A few problems do without it.
    for runs, least in _SIEVE[len(problems) <= _SIEVE[0][0] :]:
        scores = standard_scores(sample(problems, runs, "screening"), direction)
        problems = [problem for problem, score in scores.items() if score >= least]
    return list(problems)


def confirm(sample: Sampler, problem: Problem, direction: int) -> tuple[bool, Samples | None]:
    """Whether fresh runs show an effect in the `direction`, and those runs."""
    for runs, least in _LOOKS:
        if not (samples := sample([problem], runs, "confirming")):
            return False, None
        if runs >= _FEWEST_TO_CONFIRM and samples[problem].shows(direction, CONFIDENCE):
            return True, samples[problem]
        if standard_scores(samples, direction)[problem] < least:
            break
    return False, samples[problem]


def runs_to_measure(confirmed: Samples) -> int:
    """Enough even if the confirming runs overestimated the effect by two standard errors."""
    error = math.sqrt(2 * confirmed.variance / len(confirmed.base))
    least = max(abs(confirmed.effect) - 2 * error, error)
    wanted = math.ceil(2 * confirmed.variance * (_WELL_MEASURED / least) ** 2)
    return min(max(wanted, _FEWEST_TO_CONFIRM), _MOST_TO_MEASURE)


def detectable(samples: Sequence[Samples]) -> tuple[float, float] | None:
    """The effects that a race of these problems and its confirmation find with a chance of POWER:
    one that all the problems have, and one that a single problem has. The latter takes the
    variance that only one problem in ten exceeds.

    None if all the runs were alike, which says nothing of how runs with an effect would vary.
    """
    if not (variances := [each.variance for each in samples if each.variance > 1e-24]):
        return None
    count, deviation = len(samples), math.sqrt(np.mean(variances))
    to_lead = [
        (special.ndtri(1 - going_on / (count + 1)) + _LEAD) * math.sqrt(2 / runs)
        for runs, going_on in _rounds(count)
        if going_on < count
    ]
    high = max(deviation, math.sqrt(np.quantile(variances, 0.9)))
    return _CONFIRMABLE * deviation, float(max([_CONFIRMABLE, *to_lead])) * high
