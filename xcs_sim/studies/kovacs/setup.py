"""What the paper's experiments have in common (section 2.5)."""

import math
from collections.abc import Mapping
from typing import Any

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.studies.contrasts import mean_cells, ratio
from xcs_sim.studies.robustness import one_at_a_time
from xcs_sim.studies.study import Sheet
from xcs_sim.validation.statistics import Interval, Sample, median
from xcs_theory.problems.problem import Problem
from xcs_theory.suites.members import Member
from xcs_theory.suites.suite import suite

# The paper's text gives no run length.
TRIALS = 20_000
SETUP = f"""The settings are the preset `kovacs2001`. Most are Wilson's standard ones, which the
paper cites without listing, and which we have at second hand. Its text gives no run length, so runs
have {TRIALS:,} trials. Regret is the mean share of [O] that is missing from the population over a
run, which is how the paper sums up a curve of %[O]."""
# The settings that the paper leaves open, each changed from the preset's choice.
OPEN_SETTINGS = one_at_a_time(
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


def regret_ratio(
    first: str, second: str, arms: Mapping[str, Results], confidence: float
) -> Interval:
    return ratio(regret(arms[first]), regret(arms[second]), confidence)


def suite_members() -> list[Member]:
    """The paper's seven 6-bit functions, by rising |[O]|."""
    return sorted(suite(length=6).problems, key=lambda member: member.size)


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
