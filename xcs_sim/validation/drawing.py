"""Runs drawn as curves, with the labels and captions that all figures share."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from xcs_sim.experiments.batch import Results
from xcs_sim.kernel.state import CURVES
from xcs_sim.learners import RULE_SETS
from xcs_sim.runs.results import MEASURES
from xcs_sim.validation.statistics import ANY, Range, Sample, mean_interval
from xcs_sim.validation.summaries import BAND, arrived, band
from xcs_theory.display.figures import COLOURS, DASHES, MARKERS, literal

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
