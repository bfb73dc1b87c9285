"""Learning curves, and figures as files."""

import base64
import io
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from xcs_sim.drawing import BAND_CAPTION as BAND_CAPTION
from xcs_sim.drawing import (
    CURVE_LABELS,
    curve_label,
    draw_arrivals,
    draw_curve,
    draw_level,
    legend_above,
    one_panel,
    panels,
)
from xcs_sim.experiments.experiment import Results
from xcs_theory.atomic import replacing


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


def png(figure: Figure, dpi: int = 130) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def save_vectors(figure: Figure, stem: Path) -> list[Path]:
    """Write `stem`.pdf and `stem`.svg, the same bytes each time, and return their paths. They keep
    the layout that `png` gave the figure, as finding it again doubles the time."""
    paths, engine = [], figure.get_layout_engine()
    figure.set_layout_engine(None)
    # Publishers refuse Matplotlib's usual Type 3 fonts.
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "xcslab"}):
        for kind, date in (("pdf", "CreationDate"), ("svg", "Date")):
            paths.append(stem.with_name(f"{stem.name}.{kind}"))
            with replacing(paths[-1]) as draft, draft.open("wb") as file:
                figure.savefig(file, format=kind, metadata={date: None})
    figure.set_layout_engine(engine)
    return paths


class Published(NamedTuple):
    """A figure for a page: a PNG as a data `uri`, and the names of its `files` beside the page."""

    uri: str
    files: list[str]


def publish(figure: Figure, stem: Path) -> Published:
    uri = "data:image/png;base64," + base64.b64encode(png(figure)).decode()
    return Published(uri, [path.name for path in save_vectors(figure, stem)])
