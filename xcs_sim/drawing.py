"""The look that all figures share: labelled axes, bands, and colours that the colour-blind can
tell apart (Okabe and Ito's), each with its own dash."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import EngFormatter, NullLocator

from xcs_sim.experiments.experiment import Results
from xcs_sim.kernel.state import CURVES
from xcs_sim.learners import RULE_SETS
from xcs_sim.results import MEASURES
from xcs_sim.validation.statistics import ANY, Range, Sample, mean_interval
from xcs_sim.validation.summaries import BAND, arrived, band

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
MARKERS = "os^Dv<>p"
MEANS_CAPTION = "Points are means over runs, and bands their 95% intervals."
BAND_CAPTION = f"Lines are means over runs; bands hold the middle {BAND[1] - BAND[0]}% of runs."
"""The caption for a figure of `learning_curves`."""
ARRIVAL_CAPTION = "A line that ends below 1 has runs that did not reach the goal."
_OTHER_CURVES = {
    "system_error": "System error (payoff)",
    "action_set_specificity": "Specificity of action sets",
    "gradient": "Mean gradient",
}
CURVE_LABELS = {name: _OTHER_CURVES.get(name) or MEASURES[name].label for name in CURVES[1:]}


def curve_label(name: str, measured: Iterable[Results]) -> str:
    """The label of a curve or a measure, which names the rule set that the runs were held to."""
    experiments = [results.experiment for results in measured]
    labels = {_OTHER_CURVES.get(name) or each.measure(name).label for each in experiments}
    label = labels.pop() if len(labels) == 1 else name.capitalize()
    kinds = {each.against for each in experiments} - {None}
    if kinds <= {"optimal"}:
        return label
    rule_set = RULE_SETS[str(*kinds)] if len(kinds) == 1 else "each arm's rule set"
    return label.replace("%[O]", f"% of {rule_set}")


def literal(text: str) -> str:
    """Text that Matplotlib will not read as mathematics, nor hide from a legend for its first _."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def panels(count: int, columns: int = 2, height: float = 2.7) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = -(-count // columns)
    size = 6.4 if count == 1 else 5 * columns, height * rows
    figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(wspace=0.05, hspace=0.04))
    all_axes = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e8e8e8", linewidth=0.7)
        axes.set_axisbelow(True)
    return figure, all_axes


def one_panel() -> tuple[Figure, Axes]:
    figure, (axes,) = panels(1, height=4)
    return figure, axes


def draw_curve(axes: Axes, results: Results, name: str, label: str, series: int = 0) -> None:
    """One experiment's curve with its band, in the look of the `series`-th line."""
    trials, (mean, low, high) = results.recorded_trials, band(results.curves(name))
    colour, dash = COLOURS[series % len(COLOURS)], DASHES[series % len(DASHES)]
    axes.fill_between(trials, low, high, color=colour, alpha=0.18, linewidth=0)
    axes.plot(trials, mean, color=colour, linestyle=dash, linewidth=1.5, label=literal(label))
    _label_trials(axes, curve_label(name, [results]))


def draw_arrivals(axes: Axes, results: Results, label: str, series: int, end: float) -> None:
    """The share of runs that had reached the goal of `until` by each trial, up to the `end`."""
    goal, end = results.experiment.until, min(end, results.experiment.trials)
    trials = np.unique(np.minimum([0, *results.values(f"{goal}_at"), end], end))
    look = {"color": COLOURS[series % len(COLOURS)], "ls": DASHES[series % len(DASHES)]}
    axes.step(trials, arrived(results, trials), where="post", label=literal(label))[0].set(**look)
    axes.set_ylim(-0.03, 1.03)
    _label_trials(axes, f"Share of runs that have {goal} it")


def _label_trials(axes: Axes, measure: str) -> None:
    axes.set(xlabel="Trials", ylabel=measure)
    axes.margins(x=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def draw_level(axes: Axes, level: float, label: str) -> None:
    axes.axhline(level, color="black", linestyle=(0, (4, 3)), linewidth=1, label=literal(label))


def draw_means(
    axes: Axes,
    places: Sequence[float],
    samples: Sequence[Sample],
    label: str,
    series: int = 0,
    within: Range = ANY,
) -> None:
    """A line through the samples' means, with their 95% intervals as its band."""
    mean, low, high = np.array([mean_interval(sample, within=within) for sample in samples]).T
    colour, dash = COLOURS[series], DASHES[series % len(DASHES)]
    axes.fill_between(places, low, high, color=colour, alpha=0.25, linewidth=0)
    axes.plot(places, mean, color=colour, ls=dash, marker=MARKERS[series], ms=4, label=label)


def log_ticks(axes: Axes, ticks: Sequence[float], label: str) -> None:
    axes.set(xscale="log", xlabel=label)
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def legend_above(figure: Figure, columns: int = 4) -> Figure:
    """One legend for all the panels, with each label once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside upper center", ncols=columns, frameon=False
    )
    return figure
