"""A sweep's figures: the critical-difference diagram, the measure against |[O]|, and the curves."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import accumulate

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogLocator, NullFormatter

from xcs_sim.experiments.sweep import Arm
from xcs_sim.report.figures import learning_curves
from xcs_sim.runs.results import TIMES
from xcs_sim.validation.drawing import curve_label
from xcs_sim.validation.ranking import Ranking, samples
from xcs_sim.validation.statistics import Sample
from xcs_sim.validation.summaries import centre_interval
from xcs_theory.display.figures import (
    COLOURS,
    DASHES,
    MARKERS,
    legend_above,
    literal,
    log_ticks,
    panels,
)

MOST_IN_A_DIAGRAM = 12
_MOST_NAMED, _ARROW_POINTS = 36, 10
_INCHES_AN_ARM, _INCHES_A_NAME, _INCHES_A_LETTER, _MARGINS, _WIDEST = 0.085, 0.25, 0.085, 1.0, 12.0
# Each problem's arms, by its number in the sweep.
Problems = Mapping[int, Sequence[Arm]]


def _wrapped(label: str) -> str:
    return literal(textwrap.fill(label, 26))


def difference_diagram(ranking: Ranking) -> Figure:
    """Demšar's diagram of the best arms. The tests are not on the mean ranks, so a bar may pass an
    arm that it does not hold; dots mark those that it does."""
    ranks = dict(ranking.ranks[:MOST_IN_A_DIAGRAM])
    alike: nx.Graph[str] = nx.Graph()
    alike.add_edges_from(p.arms for p in ranking.pairs if not p.better and {*p.arms} <= {*ranks})
    worst = min(len(ranking.ranks), max(len(ranks), math.ceil(max(ranks.values()))))
    # Arms of nearly one rank fan out below the axis, so that each dot is on one arm's line.
    margin = 0.035 * (worst - 1)
    lines = accumulate(ranks.values(), lambda before, rank: max(rank, before + margin))
    across = dict(zip(ranks, lines, strict=True))
    bars = sorted(sorted(across[arm] for arm in clique) for clique in nx.find_cliques(alike))
    left, top = -(-len(ranks) // 2), 0.9 + 0.4 * len(bars)

    texts = [_wrapped(arm).split("\n") for arm in ranks]
    width = 4.8 + 0.16 * max(len(line) for text in texts for line in text)
    height = 0.8 + 0.18 * (1 + max(map(len, texts))) * (top + left)
    figure = Figure(figsize=(width, height), layout=ConstrainedLayoutEngine(w_pad=0.2))
    axes = figure.add_subplot()
    for place, (arm, rank) in enumerate(ranks.items()):
        on_left = place < left
        depth = top + (place if on_left else len(ranks) - 1 - place)
        edge = 1 - margin if on_left else max(worst, *across.values()) + margin
        path = [rank, across[arm], across[arm], edge], [0, 0.35, depth, depth]
        axes.plot(*path, color="black", lw=0.9, clip_on=False)
        axes.annotate(
            f"{_wrapped(arm)} ({rank:.2f})",
            (edge, depth),
            (-4 if on_left else 4, 0),
            textcoords="offset points",
            ha="right" if on_left else "left",
            va="center",
            annotation_clip=False,
        )
    for row, bar in enumerate(bars, 1):
        axes.plot(bar, [0.2 + 0.4 * row] * len(bar), "o-", c=COLOURS[0], lw=3, clip_on=False)
    axes.set(xlim=(1, worst), ylim=(top + left - 0.6, 0), yticks=[])
    axes.set_xticks(range(1, worst + 1, -(-worst // MOST_IN_A_DIAGRAM)))
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    axes.xaxis.tick_top()
    axes.set_title(f"Mean rank on {ranking.measure} (1 is best)", size=10)
    return figure


def names_fit(problems: int, arms: int) -> bool:
    """Whether `size_figure` has room to give each problem a place of its own, with its name."""
    return problems <= _MOST_NAMED and _named_width(problems, min(arms, len(COLOURS))) <= _WIDEST


def _named_width(problems: int, arms: int) -> float:
    return _MARGINS + problems * max(_INCHES_A_NAME, _INCHES_AN_ARM * (arms + 1))


def size_figure(problems: Problems, sizes: Mapping[int, int], measure: str) -> Figure:
    """A point for each problem and arm. The problems stand side by side under their names, in the
    order of |[O]|. If they are too many for that, the horizontal axis is |[O]| itself."""
    groups = sorted(sizes, key=sizes.__getitem__)
    ordered = np.array([sizes[group] for group in groups])
    values = np.array([samples(problems[group], measure) for group in groups])
    horizons = np.array([min(a.results.experiment.horizon for a in problems[g]) for g in groups])
    lengths = {problems[group][0].results.experiment.problem.length for group in groups}
    arms = problems[groups[0]][: len(COLOURS)]
    named = names_fit(len(groups), len(arms))
    # Problems of one length and distinct |[O]| are taken to be a series.
    joined = len(lengths) == 1 and len(set(ordered)) == len(ordered)
    figure, (axes,) = panels(1, height=4 + 0.1 * sum(_wrapped(a.label).count("\n") for a in arms))
    for series, arm in enumerate(arms):
        intervals = [
            centre_interval(v, measure, problems[g][series].results.experiment)
            for g, v in zip(groups, values[:, series], strict=True)
        ]
        centre, low, high = np.array(intervals).T
        colour, reached, shift = COLOURS[series], np.isfinite(centre), series - (len(arms) - 1) / 2
        x = np.arange(len(groups)) + shift / (len(arms) + 1) if named else ordered * 1.025**shift
        if measure in TIMES:
            low, high = np.clip([low, high], 1, horizons)
        axes.vlines(x, low, high, color=colour, lw=1)
        look = {"ls": DASHES[series % len(DASHES)] if joined else "", "marker": MARKERS[series]}
        shown = np.where(reached, centre, np.nan)
        axes.plot(x, shown, color=colour, ms=4, label=_wrapped(arm.label))[0].set(**look)
        if named:
            _draw_arrows(axes, x[~reached], horizons[~reached], colour, row=0)
        else:  # A row for each arm, since the arms stand too close together.
            across = np.unique(ordered[~reached])
            _draw_arrows(axes, across, np.full(len(across), horizons.max()), colour, row=series)
    if named:
        figure.set_figwidth(max(figure.get_figwidth(), _named_width(len(groups), len(arms))))
        _name_problems(figure, [problems[g][0].short_problem for g in groups], ordered.tolist())
    else:
        doublings = 2 ** np.arange(int(np.log2(ordered[0])), math.ceil(np.log2(ordered[-1])) + 1)
        ticks = doublings[:: -(-len(doublings) // 9)].tolist()
        log_ticks(axes, ticks, "|[O]|, the number of optimal rules")
    label = curve_label(measure, (arm.results for group in groups for arm in problems[group]))
    label += " (median)" * (measure in TIMES)
    axes.set(ylabel=label, yscale="log" if measure in TIMES else "linear")
    if measure in TIMES:
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_minor_formatter("{x:,.0f}" if high < 3 * low else NullFormatter())
    return legend_above(figure, 4 if max(len(arm.label) for arm in arms) <= 12 else 2)


def _draw_arrows(axes: Axes, x: Sample, y: Sample, colour: str, row: int) -> None:
    """Upward arrows that start `row` arrows' heights above these points."""
    for point in zip(x, y, strict=True):
        axes.plot(*point, ls="")  # so that the axes reach this far
        axes.annotate(
            "\N{UPWARDS ARROW}",
            point,
            (0, _ARROW_POINTS * row),
            textcoords="offset points",
            ha="center",
            va="baseline",
            color=colour,
            size=_ARROW_POINTS,
            weight="bold",
        )


def _name_problems(figure: Figure, names: Sequence[str], sizes: Sequence[int]) -> None:
    """Names that are too long to stand side by side are slanted."""
    (axes,), longest = figure.axes, _INCHES_A_LETTER * max(map(len, names))
    slanted = longest > (figure.get_figwidth() - _MARGINS) / len(names)
    between = " " if slanted else "\n"
    labels = [
        f"{literal(name)}{between}({size:,})" for name, size in zip(names, sizes, strict=True)
    ]
    axes.set_xticks(range(len(names)), labels)
    if slanted:
        for label in axes.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")
        figure.set_figheight(figure.get_figheight() + 0.7 * longest)
    axes.set(xlim=(-0.5, len(names) - 0.5), xlabel="Problem (|[O]|, its number of optimal rules)")
    axes.xaxis.grid(False)
    for place in range(1, len(names), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="#f4f4f4", linewidth=0, zorder=0)


def curves_figure(arms: Sequence[Arm]) -> Figure:
    """The learning curves of one problem's first arms."""
    curves = "performance", "percent_optimal", "macroclassifiers", "specificity"
    return learning_curves([(arm.label, arm.results) for arm in arms[: len(COLOURS)]], curves)
