"""Learning curves, and figures as files."""

import base64
import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from xcs_sim.drawing import BAND_CAPTION as BAND_CAPTION
from xcs_sim.drawing import CURVE_LABELS, draw_curve, draw_level, legend_above, panels
from xcs_sim.experiments.experiment import Results


def learning_curves(
    arms: Sequence[tuple[str, Results]],
    names: Sequence[str] = tuple(CURVE_LABELS),
    levels: Mapping[str, float] | None = None,
) -> Figure:
    """A panel for each of the curves `names` that was measured. `arms` pairs a line's label with
    its results, and `levels` gives, by curve, a predicted value to draw in."""
    shown = [name for name in names if any(np.isfinite(r.curves(name)).any() for _, r in arms)]
    figure, all_axes = panels(len(shown))
    for axes, name in zip(all_axes, shown, strict=True):
        for series, (label, results) in enumerate(arms):
            draw_curve(axes, results, name, label, series)
        if levels and name in levels:
            draw_level(axes, levels[name], "predicted")
    return legend_above(figure, 2 if max(len(label) for label, _ in arms) > 24 else 4)


def png(figure: Figure, dpi: int = 130) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def data_uri(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(png(figure)).decode()
