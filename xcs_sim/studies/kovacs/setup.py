"""What the paper's experiments have in common (section 2.5)."""

import math
from collections.abc import Mapping
from typing import Any

from xcs_sim.experiments.experiment import Experiment, Results
from xcs_sim.studies.contrasts import mean_cells
from xcs_sim.studies.robustness import one_at_a_time
from xcs_sim.studies.study import Sheet
from xcs_sim.validation.statistics import Sample, median
from xcs_theory.problems.problem import Problem

# The paper's text gives no run length.
TRIALS = 20_000
SETUP = f"""The settings are the preset `kovacs2001`. Most are Wilson's standard ones, which the
paper cites without listing, and which we have at second hand. Its text gives no run length, so runs
have {TRIALS:,} trials. Regret is the mean share of [O] that is missing from the population over a
run, which is how the paper sums up a curve of %[O]."""
# What the paper leaves open, each the other way from the preset.
OPEN = one_at_a_time(
    update_order="prediction-first",
    exploit_updates=True,
    offspring_fitness="macro",
    averaging=False,
    mutation="free",
    ga_subsumption="niche",
    strict_subsumption=True,
)


def arm(
    problem: Problem | str, runs: int, points: int = 1, seed: int = 0, **settings: Any
) -> Experiment:
    """Regret and mastery are measured on their own grid, however few `points` the curves have."""
    return Experiment.of(
        problem,
        "kovacs2001",
        settings,
        runs=runs,
        trials=TRIALS,
        seed=seed,
        record_every=TRIALS // points,
    )


def regret(results: Results) -> Sample:
    return results.values("regret")


def summary(arms: Mapping[str, Results], name: str = "summary", title: str = "Summary") -> Sheet:
    header = "arm", "runs", "regret", "± (95%)", "final %[O]", "median trial of mastery"
    rows = []
    for label, results in arms.items():
        mastered = float(median(results.values("mastered_at")))
        rows.append(
            (
                *(label, len(results.runs), *mean_cells(regret(results))),
                round(float(results.values("percent_optimal").mean()), 1),
                "not reached" if mastered > TRIALS else None if math.isnan(mastered) else mastered,
            )
        )
    return Sheet(name, title, header, rows)
