"""A sweep's arms, each set against the first arm on the same problem."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.sweep import Arm
from xcs_sim.runs.results import TIMES
from xcs_sim.validation.claims import finite, span
from xcs_sim.validation.statistics import Interval, rounded
from xcs_sim.validation.summaries import Summary, compare, summarise, with_interval
from xcs_theory.display import cell, counted

COMPARISON_HEADER = (
    "problem", "arm", "measure", "runs", "censored", "estimate", "low", "high",
    "difference", "difference_low", "difference_high", "effect_size_a",
)  # fmt: skip
READABLE_HEADER = ("value (95% interval)", "difference from the first arm", "A")
READING = (
    "Numbers of trials are medians over the runs, and other values are means. A is Vargha and "
    "Delaney's effect size: the probability that a run of this arm has a higher value than a run "
    "of the first arm, so 0.5 means no difference. For a number of trials, an A below 0.5 means "
    "that this arm is faster."
)


class Comparison(NamedTuple):
    """The first arm of a problem has no `difference` and no `effect_size`."""

    arm: Arm
    summary: Summary
    difference: Interval | None
    effect_size: float | None

    def to_dict(self) -> dict[str, Any]:
        arm, summary = self.arm, self.summary
        numbers = map(finite, (*summary.centre, *(self.difference or [None] * 3), self.effect_size))
        runs = int(np.count_nonzero(~np.isnan(arm.results.values(summary.measure))))
        values = arm.problem, arm.label, summary.measure, runs, summary.censored
        return dict(zip(COMPARISON_HEADER, (*values, *numbers), strict=True))

    def readable(self) -> tuple[object, ...]:
        """The cells under READABLE_HEADER."""
        value, censored = with_interval(self.summary.centre), self.summary.censored
        if censored:
            runs = f"{censored} of {counted(len(self.arm.results.runs), 'run')}"
            value += f" in {runs}" if value == "not reached" else f"; not reached in {runs}"
        if self.difference is None or self.effect_size is None:
            return value, "", ""
        # Where a median was not reached, only one end of the difference is known.
        estimate, low, high = rounded(self.difference)
        ends = span(low, high).replace("unknown", "no interval")
        change = span(low, high) if finite(estimate) is None else f"{cell(estimate)} ({ends})"
        if change == "unknown" and self.summary.measure in TIMES:
            change = "unknown: a median is missing"
        return value, change, f"{self.effect_size:.2f}"


def comparisons(arms: Iterable[Arm]) -> list[Comparison]:
    baselines: dict[int, Arm] = {}
    rows = []
    for arm in arms:
        baseline = baselines.setdefault(arm.group, arm).results
        for summary in summarise(arm.results):
            if arm.results is baseline or summary.measure in baseline.reasons:
                rows.append(Comparison(arm, summary, None, None))
            else:
                rows.append(
                    Comparison(arm, summary, *compare(arm.results, baseline, summary.measure))
                )
    return rows
