"""What the paper's experiments have in common, and the claims that it makes of several."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.learners.parameters import choices
from xcs_sim.studies.contrasts import difference, final_mean, ratio, share_true, time_ratio
from xcs_sim.studies.criteria import (
    FOLLOW_UP,
    Accepted,
    Criterion,
    at_least,
    at_most,
    readings,
    within,
    within_factor,
)
from xcs_sim.studies.robustness import Robustness, all_combinations, one_at_a_time
from xcs_sim.studies.study import Lab, Sheet, curves_table
from xcs_sim.validation.claims import Verdict
from xcs_sim.validation.drawing import draw_curve, draw_level
from xcs_sim.validation.statistics import Interval, median, median_interval
from xcs_theory.display.figures import legend_above, panels

ORDERS = choices("update_order")
# The arms by label, under each update order.
Arms = Mapping[str, Results]
Runs = dict[str, dict[str, Results]]
Measure = Callable[[Arms, float], Interval]

SETUP = """The settings are the preset `lanzi2007`. XCSG is XCS with the gradient term in its
prediction update. The paper says that a rule's prediction is updated before its error, while its
first author's library, xcslib, updates the error first. So every claim is judged under both
orders. "At the end" means over the last tenth of a run."""
LIMITED = 'XCSG takes at most twice as long. The paper says only that the slowdown is "limited".'
SOLVED = "A run is solved once 990 of its last 1,000 answers were right."
# The settings that the paper leaves open, each changed from the preset's choice.
OPEN_SETTINGS = one_at_a_time(
    p_wildcard=0.5,
    crossover="uniform",
    mutation="free",
    exploit_updates=False,
    averaging=False,
    ga_subsumption="parents",
    strict_subsumption=True,
)
_CURVES = ("performance", "macroclassifiers", "action_set_specificity", "gradient")


def arm(
    problem: str, every: int, trials: int, runs: int, against: str | None = None, **settings: Any
) -> Experiment:
    return Experiment.of(
        problem,
        "lanzi2007",
        settings,
        runs=runs,
        trials=trials,
        record_every=every,
        against=against,
    )


def run_both_orders(arms: Callable[..., Mapping[str, Experiment]], lab: Lab) -> Runs:
    """`arms` takes the lab, and settings that all its experiments get."""
    groups = lab.run_groups(*(arms(lab, update_order=order) for order in ORDERS))
    return dict(zip(ORDERS, groups, strict=True))


def claim(
    name: str,
    source: str,
    statement: str,
    statistic: str,
    rule: Accepted,
    measure: Measure,
    reading_of: str = "",
) -> list[Criterion[Runs]]:
    """A criterion for each update order."""

    def measured(order: str, runs: Runs, confidence: float) -> Interval:
        return measure(runs[order], confidence)

    return readings(name, source, statement, statistic, rule, measured, ORDERS, reading_of)


def by_order(*verdicts: Verdict | None, of: str) -> dict[str, Verdict]:
    """A claim's verdicts by id, for a Remark: one for each of ORDERS, or None for any."""
    return {f"{of}/{o}": verdict for o, verdict in zip(ORDERS, verdicts, strict=True) if verdict}


def runs_solved(results: Results) -> str:
    """Such as "29 of 30"."""
    times = results.values("solved_at")
    return f"{(times <= results.experiment.horizon).sum()} of {len(times)}"


def claim_ids(*names: str) -> list[str]:
    return [f"{name}/{order}" for name in names for order in ORDERS]


def stall_claim(name: str, trials: int) -> list[Criterion[Runs]]:
    def unsolved(arms: Arms, confidence: float) -> Interval:
        return share_true(arms["XCSG"].values("solved_at") > trials, confidence)

    statement = f"Most runs of XCSG are still unsolved after {trials:,} trials."
    return claim(name, FOLLOW_UP, statement, "share of runs unsolved", at_least(0.5), unsolved)


def stall_table(name: str, problem: str, trials: int, runs: int) -> Robustness[Runs]:
    """The `stall_claim` under every combination of the settings that may decide it."""

    def arms(_: Lab, **settings: Any) -> dict[str, Experiment]:
        experiment = arm(problem, trials, trials, runs, gradient=True, **settings)
        return {"XCSG": replace(experiment, until="solved")}

    settings = all_combinations(
        p_wildcard=(0.3, 0.6),
        theta_ga=(0, 25),
        exploit_updates=(True, False),
        averaging=(True, False),
        strict_subsumption=(False, True),
    )
    return Robustness(claim_ids(name), settings, 1, partial(run_both_orders, arms))


def run_some(
    labels: Sequence[str], arms: Callable[..., Mapping[str, Experiment]], lab: Lab
) -> Runs:
    """As `run_both_orders`, for some of the arms."""
    return run_both_orders(lambda *a, **k: {label: arms(*a, **k)[label] for label in labels}, lab)


def solved_within(
    name: str, source: str, statement: str, trials: float, label: str = "XCSG"
) -> list[Criterion[Runs]]:
    """That the median run of one arm solves the problem within so many `trials`."""

    def median_time(arms: Arms, confidence: float) -> Interval:
        return median_interval(arms[label].values("solved_at"), confidence)

    return claim(name, source, statement, "median trials to solve", at_most(trials), median_time)


def speed_claim(
    name: str, source: str, statement: str, rule: Accepted, slow: str = "XCSG", fast: str = "XCS"
) -> list[Criterion[Runs]]:
    statistic = f"trials to solve: {slow} over {fast}"
    return claim(
        name, source, statement, statistic, rule, lambda a, c: time_ratio(a[slow], a[fast], c)
    )


def equal_generalisation(
    name: str, sources: tuple[str, str], labels: tuple[str, str] = ("XCSG", "XCS")
) -> list[Criterion[Runs]]:
    """That XCSG ends with as many classifiers as XCS, and as specific ones."""

    def ends(curve: str, compare: Callable[..., Interval], arms: Arms, c: float) -> Interval:
        return compare(*(final_mean(arms[label], curve) for label in labels), c)

    return [
        *claim(
            f"{name}-size",
            sources[0],
            "XCSG ends with a population of about the same size as XCS's.",
            f"macro-classifiers at the end: {labels[0]} over {labels[1]}",
            within_factor(1.1),
            partial(ends, "macroclassifiers", ratio),
        ),
        *claim(
            f"{name}-specificity",
            sources[1],
            "XCSG ends with rules as general as XCS's.",
            f"specificity of action sets at the end: {labels[0]} less {labels[1]}",
            within(0.02, of=0),
            partial(ends, "action_set_specificity", difference),
        ),
    ]


def side_by_side(
    runs: Runs,
    labels: Sequence[str],
    curves: Sequence[str],
    level: tuple[float, str] | None = None,
    **first_row: Any,
) -> Figure:
    """A column for each update order and a row for each curve. The first row gets the `level`
    and any axis settings."""
    figure, all_axes = panels(len(ORDERS) * len(curves), height=3.2 if len(curves) == 1 else 2.7)
    for row, curve in enumerate(curves):
        pair = all_axes[2 * row : 2 * row + 2]
        pair[1].sharey(pair[0])
        for axes, order in zip(pair, ORDERS, strict=True):
            for series, label in enumerate(labels):
                draw_curve(axes, runs[order][label], curve, label, series)
    for axes, order in zip(all_axes, ORDERS, strict=False):
        axes.set(title=f"{order.replace('-', ' updated ').capitalize()}", **first_row)
        if level:
            draw_level(axes, *level)
    return legend_above(figure, 5)


def tables(runs: Runs, plotted: Sequence[str]) -> list[Sheet]:
    """A summary of every arm, and the curves of those that are `plotted`."""
    rows = []
    for label in runs[ORDERS[0]]:
        for order in ORDERS:
            results = runs[order][label]
            middle = float(median(results.values("solved_at")))
            ends = (float(f"{final_mean(results, curve).mean():.3g}") for curve in _CURVES[:3])
            when = round(middle) if middle <= results.experiment.horizon else "not reached"
            rows.append(
                (label, order, results.experiment.trials, runs_solved(results), when, *ends)
            )
    header = (
        "arm", "update order", "trials", "runs solved", "median trials to solve", "performance",
        "macro-classifiers", "specificity of action sets",
    )  # fmt: skip
    return [
        Sheet("summary", "Summary", header, rows, "The last three columns are means at the end."),
        curves_table({f"{k}, {o}": runs[o][k] for o in ORDERS for k in plotted}, _CURVES),
    ]
