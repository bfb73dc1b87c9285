"""The look that all figures share, and figures as files.

The colours are Okabe and Ito's, which the colour-blind can tell apart. Each has its own dash.
"""

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import NullLocator

from xcs_theory.atomic import replacing, write_file
from xcs_theory.display.document import Image

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
MARKERS = "os^Dv<>p"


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


def publish(
    figure: Figure,
    stem: Path,
    description: str,
    caption: str = "",
    *,
    narrow: bool = False,
    keep_png: bool = False,
    dpi: int = 130,
) -> Image:
    """Write `stem`.pdf and `stem`.svg, the same bytes each time, and return the figure for a page.
    With `keep_png`, write `stem`.png too."""
    # Laying a figure out takes as long as drawing it, so it is done once for all the files.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    if keep_png:
        write_file(stem.with_name(f"{stem.name}.png"), buffer.getvalue())
    # Publishers refuse Matplotlib's usual Type 3 fonts.
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "xcslab"}):
        for kind, date in (("pdf", "CreationDate"), ("svg", "Date")):
            with (
                replacing(stem.with_name(f"{stem.name}.{kind}")) as draft,
                draft.open("wb") as file,
            ):
                figure.savefig(file, format=kind, metadata={date: None})
    return Image(stem.name, description, buffer.getvalue(), caption, narrow)
