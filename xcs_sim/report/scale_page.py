"""The report of `scale`."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.learners.parameters import system_name
from xcs_sim.report.methods import methods, settings_table
from xcs_sim.report.pages import write_document
from xcs_sim.scaling.estimates import SHARE
from xcs_sim.scaling.members import RISK
from xcs_sim.scaling.scale import Growth, Scaling
from xcs_sim.scaling.search import arrivals, needed
from xcs_sim.scaling.verdicts import LABELS, RULES
from xcs_sim.validation.statistics import Interval
from xcs_theory.display import counted, write_csv, write_records
from xcs_theory.display.document import Block, Document, Grid, Text, paragraph
from xcs_theory.display.figures import (
    COLOURS,
    DASHES,
    MARKERS,
    legend_above,
    log_ticks,
    panels,
    publish,
)

_NAMES = {name: label.removeprefix("the ").capitalize() for name, label in LABELS.items()}


def _draw_points(
    axes: Axes, sizes: Sequence[int], values: Sequence[Interval], label: str, filled: bool = True
) -> None:
    """A censored value is an arrow from its lower end. An open interval is dotted to the edge."""
    face, (bottom, top) = "black" if filled else "white", axes.get_ylim()
    style: dict[str, Any] = {
        "color": "black",
        "markerfacecolor": face,
        "linestyle": "",
        "zorder": 4,
    }
    for size, (estimate, low, high) in zip(sizes, values, strict=True):
        if estimate == math.inf:
            axes.plot(size, max(low, bottom), marker="^", label="Not reached: above this", **style)
        elif not math.isnan(estimate):
            axes.plot(size, estimate, marker="o", markersize=5, label=label, **style)
            for end in (low, high):
                dash = "-" if 0 < end < math.inf else ":"
                axes.plot([size, size], [estimate, min(max(end, bottom), top)], "k", ls=dash, lw=1)


def _draw_fit(axes: Axes, values: dict[int, Interval], growth: Growth) -> None:
    if len(growth.sizes) > 1:
        sizes, logs = np.array(growth.sizes), np.log([values[n].estimate for n in growth.sizes])
        line = logs.mean() + growth.exponent.estimate * (np.log(sizes) - np.log(sizes).mean())
        axes.plot(sizes, np.exp(line), color="black", linewidth=0.8, label="Fitted power law")


def scaling_figure(scaling: Scaling) -> Figure:
    figure, (left, right) = panels(2, height=4.2)
    sizes = [size.member.size for size in scaling.sizes]
    populations = [size.population() for size in scaling.sizes]
    times, roomy = ([size.time(doubled) for size in scaling.sizes] for doubled in (False, True))
    for series, (name, label) in enumerate(_NAMES.items()):
        values = np.array([size.member.laws.get(name, math.nan) for size in scaling.sizes])
        look: dict[str, Any] = {
            "color": COLOURS[series],
            "ls": DASHES[series],
            "marker": MARKERS[series + 1],
        }
        left.plot(sizes, values, markersize=3, label=label, **look)
        ratios = np.array([time.estimate for time in roomy]) / values
        if name == "optimal_size" and np.isfinite(ratios).any():
            scaled = values * np.exp(np.log(ratios[np.isfinite(ratios)]).mean())
            right.plot(sizes, scaled, markersize=3, **look)
    limits = [size.member.experiment.trials for size in scaling.sizes]
    right.plot(sizes, limits, "_", color=COLOURS[-1], markersize=14, label="Trials allowed")

    for axes, shown in ((left, populations), (right, times + roomy)):
        ends = [end for value in shown for end in value if 0 < end < math.inf]
        axes.plot(sizes[:1] * len(ends), ends, linestyle="")
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.set_ylim(low / 1.3, high * 1.3)
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        axes.yaxis.set_major_formatter(EngFormatter(sep="") if low > 2 else "{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        log_ticks(axes, sizes, "Size")
    left.set_ylabel("Population size N")
    right.set_ylabel(f"Trials until {scaling.goal}")
    _draw_points(left, sizes, populations, "At the least N")
    _draw_points(right, sizes, times, "At the least N")
    _draw_points(right, sizes, roomy, "At twice that N", filled=False)
    fits = scaling.growth
    _draw_fit(left, dict(zip(sizes, populations, strict=True)), fits["population_size"])
    _draw_fit(right, dict(zip(sizes, roomy, strict=True)), fits["at_twice"])
    return legend_above(figure)


def _procedure(scaling: Scaling) -> str:
    runs = scaling.runs
    source = "xcslab's advice for that size" if scaling.advice else "the preset"
    return (
        f"At each size, the settings not given came from {source}, and only N varied. An N worked "
        f"if {needed(runs)} of {runs} runs {scaling.goal} the problem; it was abandoned if the "
        f"first {counted(runs - needed(runs) + 1, 'run')} failed. Starting from the advised "
        "value, N was doubled until it worked. It was then lowered by factors of 2^(1/4), until "
        "four values in a row below the least working N had failed. The least N's interval was "
        f"the profile-likelihood interval of the {SHARE:.0%} point of a logistic curve in ln N, "
        "widened to include the least working N and the next value tried below it. Times were "
        f"medians of {2 * runs} runs on fresh seeds, with intervals from order statistics; runs "
        "that never reached the goal were censored. Growth was fitted by least squares on "
        "logarithms. Its interval was the wider of Student's and the one implied by the points' "
        f"own intervals. Each bound was computed for a failure probability of {RISK}. {RULES}"
    )


def write_scale_report(scaling: Scaling, folder: Path | str) -> Path:
    """Write a `scale`'s index.html, figure and tables in `folder`, and return the page's path."""
    folder = Path(folder)
    done = [
        (stage, results)
        for size in scaling.sizes
        for stage, each in (("search", size.tried), ("fresh", size.fresh))
        for results in each
    ]
    experiments = [results.experiment for _, results in done]
    varying, rows = settings_table(experiments)
    listed = ([*row, stage, arrivals(r)] for row, (stage, r) in zip(rows, done, strict=True))
    write_csv(folder / "experiments.csv", [*varying, "stage", scaling.goal], listed)
    write_records(folder / "sizes.csv", list(scaling.records()))
    return write_document(folder, Document(_page(scaling, experiments, folder)))


def _page(scaling: Scaling, experiments: Sequence[Experiment], folder: Path) -> Iterator[Block]:
    yield Text("title", f"How {system_name(experiments[0].parameters)} scales on {scaling.family}")
    yield publish(
        scaling_figure(scaling),
        folder / "scaling",
        "The least population size and the trials needed, by size, beside the theoretical bounds",
        "Left: the smallest population size that learns the problem (black), beside the "
        "theoretical bounds. Right: the trials needed, beside the size of the optimal rule set, "
        "which is scaled to the average level of the open points. Bars are 95% intervals, dotted "
        "where an end is unknown. The numbers are in sizes.csv, beside this page.",
        keep_png=True,
        dpi=200,
    )
    yield from scaling.blocks()
    yield Text("heading", "The theoretical bounds")
    laws = [
        [size.spec, size.row()[2], *(_short(size.member.laws.get(law)) for law in LABELS)]
        for size in scaling.sizes
    ]
    yield Grid(["problem", "least N", *(name.lower() for name in _NAMES.values())], laws)
    yield Grid(("claim", "statement"), [(c.id, c.prediction.statement) for c in scaling.claims])
    yield Text("aside", "The bounds and the rules for each verdict were fixed before any run.")
    yield Text("heading", "Methods")
    yield paragraph(methods(experiments, _procedure(scaling)))
    names, settings = settings_table([size.member.experiment for size in scaling.sizes])
    if len(names) > 1:
        yield Text("subheading", "Settings that differ by size")
        yield Grid(["advised N" if n == "population_size" else n for n in names], settings)


def _short(value: float | None) -> float | None:
    return value and round(value, 0 if value >= 10 else 2)
