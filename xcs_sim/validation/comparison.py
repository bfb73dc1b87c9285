"""A sweep's arms, each set against the first arm on the same problem."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.sweep import Arm
from xcs_sim.validation.claims import finite, span
from xcs_sim.validation.statistics import Interval, rounded
from xcs_sim.validation.summaries import Summary, compare, summarise, summary_cells

COMPARISON_HEADER = (
    "problem", "arm", "measure", "runs", "censored", "estimate", "low", "high",
    "difference", "difference_low", "difference_high", "effect_size_a",
)  # fmt: skip
READABLE_HEADER = ("estimate", "95% interval", "censored", "difference", "95% interval", "A")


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
        change = self.difference and rounded(self.difference)
        difference = (finite(change.estimate), span(*change[1:])) if change else (None, None)
        return *summary_cells(self.summary), *difference, self.effect_size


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
