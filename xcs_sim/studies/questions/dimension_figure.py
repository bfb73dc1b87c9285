"""The figure of the study `dimensions`: one panel for each dimension, on a common time axis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D

from xcs_sim.experiments.batch import Results
from xcs_sim.studies.questions.dimension_problems import (
    BASE,
    EXPLORE_STEPS,
    LEVELS,
    REWARD,
    Case,
    learning_time,
    optimal_rules,
)
from xcs_sim.validation.statistics import median, median_interval
from xcs_theory.display.figures import COLOURS

_INK, _GREY = "#222222", "#6b6b6b"
# Each panel's title, the label of its axis, and its colour.
_PANELS = {
    "size": ("Rules to find", "Size of the optimal population", _INK),
    "noise": ("Noise", "SD over the reward", COLOURS[1]),
    "imbalance": ("Class imbalance", "Common inputs for each rare one", COLOURS[0]),
    "chain": ("Delayed reward", "Steps to the reward", COLOURS[2]),
}
_LEARNT, _RELAPSED = "learnt", "learnt, but errors return"
_NOT_LEARNT = f"not learnt in {EXPLORE_STEPS:,} steps"
_MARKERS: dict[str, dict[str, Any]] = {
    _LEARNT: {"marker": "o"},
    _RELAPSED: {"marker": "o", "markerfacecolor": "white"},
    _NOT_LEARNT: {"marker": "X", "markersize": 11},
}
# Unsolved problems have no time, so they are drawn in a band above the end of the runs.
_BOTTOM, _UNSOLVED, _TOP = 100, 1.6 * EXPLORE_STEPS, 2.56 * EXPLORE_STEPS


def outcome(results: Results) -> str:
    """What became of the median run, as the figure's legend says it."""
    first, lasting = (median(results.values(time)) for time in ("mastered_at", "lasting_at"))
    if np.isinf(first):
        return _NOT_LEARNT
    return _RELAPSED if lasting > 2 * first else _LEARNT


def _draw_panel(axes: Axes, dimension: str, runs: Mapping[Case, Results]) -> None:
    title, label, colour = _PANELS[dimension]
    levels = LEVELS[dimension]
    cases, ticks = [Case(dimension, level) for level in levels], list(map(str, levels))
    if dimension == "noise":
        ticks = [f"1/{REWARD // sd}".removesuffix("/1") for sd in levels]
    if dimension != "size":
        cases, ticks = [Case("size", BASE), *cases], ["0" if dimension == "noise" else "1", *ticks]

    times = np.array([median_interval(learning_time(runs[case])) for case in cases])
    middle, low, high = times.clip(_BOTTOM, _UNSOLVED).T
    axes.plot(middle, color=colour, linewidth=1.2, linestyle=":")
    axes.plot(np.where(middle < _UNSOLVED, middle, np.nan), color=colour, linewidth=2.4)
    axes.vlines(range(len(cases)), low, high, color=colour, linewidth=1)
    for place, (case, time) in enumerate(zip(cases, middle, strict=True)):
        axes.add_line(Line2D([place], [time], color=colour, **_style(outcome(runs[case]))))
        if dimension != "size" and (rules := len(optimal_rules(*case[:2]))) != BASE:
            note = f"needs {rules} rules"
            axes.text(place - 0.4, time, note, ha="right", va="center", color=colour, size=9)

    axes.axhspan(EXPLORE_STEPS, _TOP, color="#eceef1", linewidth=0, zorder=0)
    axes.set_xticks(range(len(ticks)), ticks)
    axes.set(xlabel=label, xlim=(-0.45, len(ticks) - 0.55), yscale="log", ylim=(_BOTTOM, _TOP))
    axes.set_title(title, loc="left", color=colour, weight="bold", size=13)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", which="both", length=0)


def _style(name: str) -> dict[str, Any]:
    return {"linestyle": "", "markersize": 7, "markeredgewidth": 1.4, **_MARKERS[name]}


def draw(runs: Mapping[Case, Results]) -> Figure:
    layout = ConstrainedLayoutEngine(wspace=0.04, rect=(0.006, 0.005, 0.988, 0.84))
    figure = Figure(figsize=(11, 5.4), layout=layout)
    all_axes = figure.subplots(1, len(_PANELS), sharey=True, width_ratios=(6, 5, 7, 5))
    for axes, dimension in zip(all_axes, _PANELS, strict=True):
        _draw_panel(axes, dimension, runs)
    first, last = all_axes[0], all_axes[-1]
    for size in LEVELS["size"][LEVELS["size"].index(BASE) :]:
        time = min(float(median(learning_time(runs[Case("size", size)]))), _UNSOLVED)
        for axes in all_axes:
            axes.axhline(time, color=_GREY if size == BASE else "#d5d9de", linewidth=0.9, zorder=1)
        last.text(1.04, time, f"{size} rules", transform=last.get_yaxis_transform(), va="center")
    ticks = (100, 300, 1000, 3000, 10_000, 30_000)
    first.set_yticks([*ticks, _UNSOLVED], [*(f"{tick:,}" for tick in ticks), "not learnt"])
    first.set_ylabel("Learning steps until every input\nis answered correctly (median run)")
    first.minorticks_off()

    shown = {outcome(results) for case, results in runs.items() if case.as_published}
    keys = [Line2D([], [], color=_GREY, label=n, **_style(n)) for n in _MARKERS if n in shown]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    heading = "What makes a problem hard for XCS?"
    figure.text(0.01, 0.945, heading, size=17, weight="bold", color=_INK)
    reading = "6-bit functions, under Kovacs & Kerber's settings. "
    reading += f"The coloured panels start from the function of {BASE} rules."
    figure.text(0.01, 0.895, reading, size=11, color=_GREY)
    return figure
