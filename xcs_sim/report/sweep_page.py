"""The report of `sweep`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from xcs_sim.drawing import BAND_CAPTION, COLOURS
from xcs_sim.experiments.sweep import Sweep
from xcs_sim.report.figures import data_uri, learning_curves
from xcs_sim.report.pages import write_page
from xcs_sim.results import MEASURES
from xcs_sim.validation.comparison import COMPARISON_HEADER, READABLE_HEADER, Comparison
from xcs_sim.validation.summaries import CURVE_HEADER, curve_rows
from xcs_theory.display import write_csv

_CURVES = ("performance", "percent_optimal", "macroclassifiers", "specificity")
_MOST_FIGURES = 40


def write_sweep_report(sweep: Sweep, rows: Sequence[Comparison], folder: Path | str) -> Path:
    """Write index.html, runs.csv, curves.csv and comparisons.csv, and return the page's path."""
    folder = Path(folder)
    write_csv(folder / "runs.csv", sweep.header, sweep.rows())
    write_csv(
        folder / "curves.csv",
        ("problem", *sweep.arms[0].choice, *CURVE_HEADER),
        (
            (a.problem, *a.choice.values(), *row)
            for a in sweep.arms
            for row in curve_rows(a.results)
        ),
    )
    compared = (list(row.to_dict().values()) for row in rows)
    write_csv(folder / "comparisons.csv", COMPARISON_HEADER, compared)

    sections = []
    for group, members in groupby(rows, key=lambda row: row.arm.group):
        ordered = sorted(members, key=lambda row: MEASURES.index(row.summary.measure))
        arms = [arm for arm in sweep.arms if arm.group == group]
        drawn = [(arm.label, arm.results) for arm in arms[: len(COLOURS)]]
        sections.append(
            {
                "arms": arms,
                "figure": data_uri(learning_curves(drawn, _CURVES))
                if group < _MOST_FIGURES
                else "",
                "drawn": len(drawn),
                "rows": [(r.summary.measure, r.arm.label, *r.readable()) for r in ordered],
            }
        )
    return write_page(
        folder / "index.html",
        "sweep.html.j2",
        sections=sections,
        header=("measure", "arm", *READABLE_HEADER),
        caption=BAND_CAPTION,
    )
