"""Learning curves."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from xcs_sim.experiments.batch import Results
from xcs_sim.validation.drawing import BAND_CAPTION as BAND_CAPTION
from xcs_sim.validation.drawing import (
    CURVE_LABELS,
    curve_label,
    draw_arrivals,
    draw_curve,
    draw_level,
)
from xcs_theory.display.figures import legend_above, one_panel, panels
from xcs_theory.errors import InputError


def learning_curves(
    arms: Sequence[tuple[str, Results]],
    names: Sequence[str] = tuple(CURVE_LABELS),
    levels: Mapping[str, float] | None = None,
) -> Figure:
    """A panel for each of the curves `names` that was measured. `arms` pairs a line's label with
    its results, and `levels` gives, by curve, a predicted value to draw in.

    Runs that `until` ended have no common length to take means over. For those, the figure shows
    the share of runs that had reached the goal by each trial."""
    columns = 2 if max(len(label) for label, _ in arms) > 24 else 4
    if all(results.experiment.until for _, results in arms):
        figure, axes = one_panel()
        end = 1.05 * max(run.trials for _, results in arms for run in results.runs)
        for series, (label, results) in enumerate(arms):
            draw_arrivals(axes, results, label, series, end)
        return legend_above(figure, columns)
    arms = [(label, results) for label, results in arms if results.runs[0].trials]
    if not arms:
        raise InputError(
            "a classifier that is fitted to all the rows at once has no learning curve"
        )
    shown = [name for name in names if any(np.isfinite(r.curves(name)).any() for _, r in arms)]
    figure, all_axes = panels(len(shown))
    for axes, name in zip(all_axes, shown, strict=True):
        for series, (label, results) in enumerate(arms):
            draw_curve(axes, results, name, label, series)
        if name.startswith("percent"):
            axes.set_ylabel(textwrap.fill(curve_label(name, (r for _, r in arms)), 26))
        if levels and name in levels:
            draw_level(axes, levels[name], "predicted")
    return legend_above(figure, columns)
