"""A sweep's main table, the measure by problem and arm, for the page and for a paper."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from xcs_sim.experiments.sweep import Arm
from xcs_sim.runs.results import TIMES
from xcs_sim.validation.ranking import Ranking, centres, samples
from xcs_theory.display.document import Grid, Styled
from xcs_theory.formats.latex import escaped


def main_table(
    problems: Mapping[int, Sequence[Arm]], sizes: Mapping[int, int], ranking: Ranking
) -> Grid:
    """A row a problem and one of mean ranks, with a column an arm from best to worst."""
    measure, labels = ranking.measure, [rank.arm for rank in ranking.ranks]
    rows: list[Sequence[object]] = []
    for group, arms in problems.items():
        values = samples(arms, measure)
        middles, horizon = centres(values, measure), min(a.results.experiment.horizon for a in arms)
        lower_is_better = arms[0].results.experiment.measure(measure).lower_is_better
        best = middles.min() if lower_is_better else middles.max()
        cells = {}
        for arm, middle, censored in zip(arms, middles, np.isinf(values).sum(axis=1), strict=True):
            text = f"{middle:,.0f}" if measure in TIMES or middle >= 999.5 else f"{middle:#.3g}"
            text = f"> {horizon:,}" if math.isinf(middle) else text.rstrip(".")
            text += f" ({censored})" * bool(censored)
            is_best = len(arms) > 1 and middle == best < math.inf
            cells[arm.label] = Styled(text, "strong") if is_best else text
        rows.append((arms[0].short_problem, sizes.get(group, "unknown"), *map(cells.get, labels)))
    rows.append(("mean rank", "", *(f"{rank.mean_rank:.2f}" for rank in ranking.ranks)))
    return Grid(("problem", "|[O]|", *labels), rows, "numbers")


def _latex_cell(value: object) -> str:
    """A grid's label gets a line a setting. The braces guard a row that starts with [ or *."""
    lines = [f"{{{escaped(line)}}}" for line in str(value).split(", ")]
    stacked = r"\shortstack[r]{" + r"\\".join(lines) + "}"
    return r"\textbf" * isinstance(value, Styled) + (stacked if lines[1:] else lines[0])


def latex_table(table: Grid, caption: str) -> str:
    """It needs no package."""
    rows = table.header or (), *table.rows
    header, *body, last = (" & ".join(map(_latex_cell, row)) + r" \\" for row in rows)
    lines = (
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        *(r"\hline", header, r"\hline", *body, r"\hline", last, r"\hline"),
        r"\end{tabular}",
        "\\end{table}\n",
    )
    return "\n".join(lines)
