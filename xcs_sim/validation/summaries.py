"""An experiment's runs in a few numbers, and as tidy rows."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from xcs_sim.experiments.experiment import Experiment, Results
from xcs_sim.kernel.state import CURVES
from xcs_sim.results import MEASURES, TIMES
from xcs_sim.validation.claims import finite
from xcs_sim.validation.statistics import (
    Interval,
    Range,
    Sample,
    bootstrap,
    coincide,
    mean_interval,
    median,
    superiority,
)

BAND = (10, 90)
CURVE_HEADER = ("trial", "curve", "mean", f"percentile_{BAND[0]}", f"percentile_{BAND[1]}")


class Summary(NamedTuple):
    """Times are summarised by their median, which censoring leaves true; the rest by their mean."""

    measure: str
    centre: Interval
    censored: int


def _centre(measure: str, values: Sample) -> Sample:
    centre: Sample = median(values) if measure in TIMES else values.mean(axis=-1)
    return centre


def measured(results: Results) -> list[str]:
    absent = {*results.reasons, *["test_accuracy"] * (results.experiment.holdout is None)}
    shown = dict.fromkeys((*TIMES, *MEASURES, *results.class_measures))
    return [measure for measure in shown if measure not in absent]


def range_of(measure: str, experiment: Experiment, near: float = 0) -> Range:
    """The values that a measure can take, with a time's grid as it is `near` some trial."""
    declared = experiment.measure(measure)
    steps = {
        "solved_at": 1,
        "mastered_at": max(10, near // 100),
        "lasting_at": experiment.record_every,
    }
    return Range(declared.least, declared.most, steps.get(measure, 0))


def centre_interval(
    values: Sample, measure: str, experiment: Experiment, confidence: float = 0.95
) -> Interval:
    """The bootstrap's interval or, for the mean of equal values, what their range allows."""
    within = range_of(measure, experiment, values[np.isfinite(values)].max(initial=0))
    if measure not in TIMES and coincide(values.min(), values.max()):
        return mean_interval(values, confidence, within)
    return bootstrap(partial(_centre, measure), values, confidence=confidence, within=within)


def summarise(results: Results) -> list[Summary]:
    samples = {measure: results.values(measure) for measure in measured(results)}
    return [
        Summary(
            name, centre_interval(values, name, results.experiment), int(np.isinf(values).sum())
        )
        for name, values in samples.items()
    ]


def comparable(arms: Sequence[Results], measure: str) -> list[Sample]:
    """Each arm's values. Times and `mean_loss` are taken up to the end of the shortest arm, since
    a longer run has more time to arrive, and more trials to spread its early errors over."""
    end = min(arm.experiment.horizon for arm in arms)

    def cut(arm: Results) -> Sample:
        values = arm.values(measure)
        if measure in TIMES:
            return np.where(values > end, np.inf, values)
        if measure == "mean_loss" and measure not in arm.reasons and arm.experiment.horizon > end:
            return np.array([arm.experiment.scale.mean_loss(run, end) for run in arm.runs])
        return values

    return list(map(cut, arms))


def compare(results: Results, baseline: Results, measure: str) -> tuple[Interval, float]:
    """The difference of the centres with its bootstrap interval, and the effect size A."""
    first, second = comparable([results, baseline], measure)
    difference = bootstrap(lambda a, b: _centre(measure, a) - _centre(measure, b), first, second)
    if all(coincide(values.min(), values.max()) for values in (first, second)):
        # No resample differs, so each arm's own interval takes half of the 5%.
        a = centre_interval(first, measure, results.experiment, 0.975)
        b = centre_interval(second, measure, baseline.experiment, 0.975)
        difference = Interval(difference.estimate, a.low - b.high, a.high - b.low)
    return difference, superiority(first, second)


def band(curves: Sample) -> Sample:
    """Curves (runs, points) to their mean and the BAND's percentiles: shape (3, points)."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.vstack([curves.mean(axis=0), np.percentile(curves, BAND, axis=0)])


def curve_rows(results: Results) -> Iterator[tuple[object, ...]]:
    """The rows under CURVE_HEADER. They end with the shortest run, as only the slow are left."""
    trials = results.recorded_trials
    shared = trials <= min(run.trials for run in results.runs)
    for name in CURVES[1:]:
        for trial, point in zip(trials[shared], band(results.curves(name)).T[shared], strict=True):
            yield int(trial), name, *map(finite, point)
