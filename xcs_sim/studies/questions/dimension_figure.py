"""The figure of the study `dimensions`: a panel a dimension, all on the scale of the first."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D

from xcs_sim.drawing import COLOURS
from xcs_sim.studies.questions.dimension_problems import (
    BASE,
    LEVELS,
    REWARD,
    Case,
    changes,
    optimal_rules,
)
from xcs_sim.validation.statistics import Sample, mean_interval

_INK, _GREY = "#222222", "#6b6b6b"
# Each panel's title, the label of its axis, and its colour.
_PANELS = {
    "size": ("Rules to find", "|[O]|, the fewest rules", _INK),
    "noise": ("Noise", "SD over the reward", COLOURS[1]),
    "imbalance": ("Imbalance", "Common class over rare class", COLOURS[0]),
    "chain": ("Chain length", "Steps to the reward", COLOURS[2]),
}
_STYLES: dict[str, dict[str, Any]] = {
    "fixed": {"ls": "-", "lw": 2.4, "ms": 6.5},
    "advised": {"ls": (0, (2, 1.6)), "lw": 1.4, "ms": 5},
}
_MARKERS = {"fixed": "o", "advised": "D"}
_PLAIN = Case("size", BASE)


def _ticks(dimension: str) -> list[str]:
    levels = LEVELS[dimension]
    if dimension == "noise":
        return ["0", *(f"1/{REWARD // sd}".removesuffix("/1") for sd in levels)]
    return list(map(str, levels if dimension == "size" else (1, *levels)))


def _line(axes: Axes, cases: Sequence[Case], regrets: Mapping[Case, Sample], first: int) -> None:
    dimension, _, policy = cases[-1]
    colour, style = _PANELS[dimension][2], _STYLES[policy]
    mean, low, high = np.array([mean_interval(regrets[case]) for case in cases]).T
    places = np.arange(first, first + len(cases))
    axes.vlines(places, low, high, color=colour, linewidth=1)
    axes.plot(places, mean, color=colour, linestyle=style["ls"], linewidth=style["lw"])
    for place, value, case in zip(places, mean, cases, strict=True):
        held = case.dimension == "size" or len(optimal_rules(*case[:2])) == BASE
        if case.policy == policy:
            face = colour if held else "white"
            axes.plot(
                place,
                value,
                _MARKERS[policy],
                ms=style["ms"],
                color=colour,
                mfc=face,
                mew=1.4,
                clip_on=False,
            )
        if not held and policy == "fixed":
            note = f"needs {len(optimal_rules(*case[:2]))} rules"
            axes.annotate(
                note,
                (place, value),
                (2, 9),
                textcoords="offset points",
                ha="right",
                color=colour,
                size=9,
            )


def _label_marks(axes: Axes, marks: Sequence[float]) -> None:
    for size, mark in zip(LEVELS["size"], marks, strict=True):
        steps = size.bit_length() - BASE.bit_length()
        cost = f"{steps:+} doubling{'s' * (abs(steps) > 1)}".replace("-", "\N{MINUS SIGN}")
        if steps >= 0:
            at = partial(axes.text, 1.05, mark, transform=axes.get_yaxis_transform())
            at(cost if steps else "plain", va="bottom", size=10.5, weight="bold", color=_INK)
            at(f"{'as hard as ' * bool(steps)}{size} rules", va="top", size=9, color=_GREY)


def draw(regrets: Mapping[Case, Sample], heading: str, measure: str) -> Figure:
    layout = ConstrainedLayoutEngine(wspace=0.04, rect=(0.006, 0.005, 0.988, 0.84))
    figure = Figure(figsize=(11, 5.4), layout=layout)
    widths = [len(_ticks(dimension)) for dimension in _PANELS]
    all_axes = figure.subplots(1, len(_PANELS), sharey=True, width_ratios=widths)
    marks = [float(regrets[Case("size", size)].mean()) for size in LEVELS["size"]]
    plain = marks[LEVELS["size"].index(BASE)]
    for axes, (dimension, (title, label, colour)) in zip(all_axes, _PANELS.items(), strict=True):
        for low, high, depth in zip(marks, [*marks[1:], 1], np.log2(LEVELS["size"]), strict=True):
            axes.axhspan(low, high, color="#5b6b7c", alpha=0.035 * max(0, depth - 3), linewidth=0)
            axes.axhline(low, color=_GREY if low == plain else "#d5d9de", linewidth=0.9, zorder=1)
        start = [] if dimension == "size" else [_PLAIN]
        _line(axes, [*start, *(Case(dimension, level) for level in LEVELS[dimension])], regrets, 0)
        advised = [Case(dimension, level, "advised") for level in LEVELS[dimension]]
        if changed := [case for case in advised if changes(case)]:
            # The dashes part from the last level at which the advice changes nothing.
            fork = advised.index(changed[0])
            last = advised[fork - 1]._replace(policy="fixed") if fork else _PLAIN
            _line(axes, [last, *advised[fork:]], regrets, fork)
        ticks = _ticks(dimension)
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set(
            xlabel=label, xlim=(-0.45, len(ticks) - 0.55), yscale="log", ylim=(0.8 * marks[0], 1)
        )
        axes.set_title(title, loc="left", color=colour, weight="bold", size=13)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(_GREY)
        axes.tick_params(axis="y", which="both", length=0)
    all_axes[0].set_yticks(marks, [f"{mark:.0%}" for mark in marks])
    all_axes[0].set_ylabel(measure)
    all_axes[0].minorticks_off()
    _label_marks(all_axes[-1], marks)
    names = {
        "fixed": "Kovacs & Kerber's settings",
        "advised": r"the same, with the advised $ε_0$, $β$ and $θ_\mathrm{sub}$",
    }
    keys = [Line2D([], [], color=_GREY, marker=_MARKERS[p], **_STYLES[p]) for p in names]
    figure.legend(
        keys, names.values(), loc="outside lower center", ncols=2, frameon=False, handlelength=3.2
    )
    figure.text(0.01, 0.945, heading, size=17, weight="bold", color=_INK)
    reading = "Higher is harder. Each step to the right doubles one thing. "
    reading += f"Every filled, coloured point has the same {BASE} rules."
    figure.text(0.01, 0.895, reading, size=11, color=_GREY)
    return figure
