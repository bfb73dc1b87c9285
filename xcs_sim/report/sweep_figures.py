"""A sweep's figures: the critical-difference diagram, the measure against |[O]|, and the curves."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import accumulate

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from xcs_sim.experiments.sweep import Arm
from xcs_sim.report.figures import learning_curves
from xcs_sim.runs.results import TIMES
from xcs_sim.validation.drawing import curve_label
from xcs_sim.validation.ranking import Ranking, samples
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


def size_figure(problems: Problems, sizes: Mapping[int, int], measure: str) -> Figure:
    """A point for each problem and arm. Lines join problems of one length and distinct |[O]|."""
    groups = sorted(sizes, key=sizes.__getitem__)
    places = np.array([sizes[group] for group in groups])
    values = np.array([samples(problems[group], measure) for group in groups])
    horizons = np.array([min(a.results.experiment.horizon for a in problems[g]) for g in groups])
    lengths = {problems[group][0].results.experiment.problem.length for group in groups}
    joined = len(lengths) == 1 and len(set(places)) == len(places)
    arms = problems[groups[0]][: len(COLOURS)]
    figure, (axes,) = panels(1, height=4 + 0.1 * sum(_wrapped(a.label).count("\n") for a in arms))
    for series, arm in enumerate(arms):
        intervals = [
            centre_interval(v, measure, problems[g][series].results.experiment)
            for g, v in zip(groups, values[:, series], strict=True)
        ]
        centre, low, high = np.array(intervals).T
        colour, reached = COLOURS[series], np.isfinite(centre)
        x = places * 1.025 ** (series - (len(arms) - 1) / 2)
        if measure in TIMES:
            low, high = np.clip([low, high], 1, horizons)
        axes.vlines(x, low, high, color=colour, lw=1)
        look = {"ls": DASHES[series % len(DASHES)] if joined else "", "marker": MARKERS[series]}
        shown = np.where(reached, centre, np.nan)
        axes.plot(x, shown, color=colour, ms=4, label=_wrapped(arm.label))[0].set(**look)
        axes.plot(x[~reached], horizons[~reached], ls="", marker=r"$\uparrow$", ms=9, color=colour)
    doublings = 2 ** np.arange(int(np.log2(places[0])), math.ceil(np.log2(places[-1])) + 1)
    log_ticks(axes, doublings[:: -(-len(doublings) // 9)].tolist(), "|[O]|")
    label = curve_label(measure, (arm.results for group in groups for arm in problems[group]))
    label += " (median)" * (measure in TIMES)
    axes.set(ylabel=label, yscale="log" if measure in TIMES else "linear")
    return legend_above(figure, 4 if max(len(arm.label) for arm in arms) <= 12 else 2)


def curves_figure(arms: Sequence[Arm]) -> Figure:
    """The learning curves of one problem's first arms."""
    curves = "performance", "percent_optimal", "macroclassifiers", "specificity"
    return learning_curves([(arm.label, arm.results) for arm in arms[: len(COLOURS)]], curves)
