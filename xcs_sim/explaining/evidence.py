"""Watched runs, summed up as the few figures from which the cause of a failure is told."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.explaining.niches import niches_of
from xcs_sim.explaining.probe import Probe
from xcs_sim.explaining.watching import Look, Watched, watch

_RATES = ("coverings", "ga_calls", "new_offspring")


class Evidence(NamedTuple):
    """Means over the watched runs. A figure is NaN where it does not apply or was not measured.

    Those that share a name with a field of `Look` are its mean over the second half of a run.

    Attributes:
        coverings: The rules that covering made for each explore step, in the second half.
        ga_calls: The GA's calls for each explore step, in the second half.
        new_offspring: Its new rules for each explore step, in the second half.
        wrong_earlier: `wrong`, in the second quarter of a run.
        wrong_at_end: `wrong`, in the last quarter.
        supported_earlier: `supported`, in the second quarter.
        niches: How many niches there are.
        held: How many optimal rules are present at the end.
        found_and_lost: How many were present at some look, and are not at the end.
        never_found: How many were present at no look.
        median_ga_calls: How often the GA ran in the median niche, during the whole run.
        least_ga_calls: The same for the niche in which it ran least.
        noise: The error that chance alone gives a rule which matches one input.
    """

    coverings: float
    ga_calls: float
    new_offspring: float
    wrong: float
    supported: float
    lost: float
    full: float
    experienced: float
    breadth: float
    unmatched: float
    unsupported: float
    overgeneral: float
    passing: float
    misjudged: float
    accurate_error: float
    wrong_earlier: float
    wrong_at_end: float
    supported_earlier: float
    niches: float
    held: float
    found_and_lost: float
    never_found: float
    median_ga_calls: float
    least_ga_calls: float
    noise: float

    @classmethod
    def of(cls, runs: Sequence[Watched]) -> "Evidence":
        return cls(*map(_mean, zip(*map(_of_one_run, runs), strict=True)))

    def to_dict(self) -> dict[str, Any]:
        return {k: None if math.isnan(v) else v for k, v in self._asdict().items()}


def _mean(values: Sequence[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return math.fsum(known) / len(known) if known else math.nan


def _mean_look(looks: Sequence[Look]) -> Look:
    return Look(*map(_mean, zip(*looks, strict=True)))


def _of_one_run(run: Watched) -> Evidence:
    looks, half, quarter = run.looks, len(run.looks) // 2, len(run.looks) // 4
    late, at_end = _mean_look(looks[half:]), _mean_look(looks[-1 - quarter :])
    earlier = _mean_look(looks[quarter:half] or [Look(*[math.nan] * len(late))])
    counted = Look(*np.subtract(looks[-1], looks[half - 1] if half else 0).tolist())
    rates = {name: getattr(counted, name) / counted.steps for name in _RATES}
    optimal, fates = run.niches.kind == "optimal rule", run.fates
    followed = optimal and len(looks) > 1
    return Evidence(
        **{name: value for name, value in late._asdict().items() if name in Evidence._fields}
        | rates,
        wrong_earlier=earlier.wrong,
        wrong_at_end=at_end.wrong,
        supported_earlier=earlier.supported,
        niches=len(fates),
        held=fates.count("held") if optimal else math.nan,
        found_and_lost=fates.count("lost") if followed else math.nan,
        never_found=fates.count("never found") if followed else math.nan,
        median_ga_calls=float(np.median(run.ga_calls)),
        least_ga_calls=float(run.ga_calls.min()),
        noise=run.niches.probe.noise,
    )


def measure(experiment: Experiment) -> tuple[Evidence, list[Watched]]:
    """Watch every run of an experiment, one after another, whether it fails or not."""
    niches = niches_of(experiment, Probe.of(experiment.problem, experiment.parameters))
    runs = [watch(experiment, niches, number) for number in experiment.numbers]
    return Evidence.of(runs), runs
