"""The report of `sweep`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from xcs_sim.drawing import ARRIVAL_CAPTION, BAND_CAPTION, COLOURS
from xcs_sim.experiments.sweep import Arm, by_problem
from xcs_sim.report import ranking_exhibits as exhibits
from xcs_sim.report.figures import learning_curves, publish
from xcs_sim.report.methods import methods, settings_table
from xcs_sim.report.pages import write_page
from xcs_sim.results import MEASURES, TIMES
from xcs_sim.validation.comparison import COMPARISON_HEADER, READABLE_HEADER
from xcs_sim.validation.ranking import LEVEL, PAIR_HEADER, Ranking
from xcs_sim.validation.summaries import CURVE_HEADER, INTERVAL_METHODS, curve_rows
from xcs_sim.validation.sweep import Sweep
from xcs_theory.atomic import write_file
from xcs_theory.display import write_csv
from xcs_theory.errors import InputError
from xcs_theory.rulesets.solve import solve

_CURVES = ("performance", "percent_optimal", "macroclassifiers", "specificity")
_MOST_FIGURES = 40


def write_sweep_report(sweep: Sweep, folder: Path | str) -> Path:
    """Write a `sweep`'s index.html, figures and tables in `folder`, and return the page's path."""
    folder, problems = Path(folder), by_problem(sweep.arms)
    _write_tables(sweep, folder)
    sections = []
    for group, members in groupby(sweep.comparisons, key=lambda row: row.arm.group):
        order = [*MEASURES, *problems[group][0].results.class_measures]
        order.insert(order.index("test_accuracy") + 1, "test_accuracy_unseen")
        ordered = sorted(members, key=lambda row: order.index(row.summary.measure))
        drawn = [(arm.label, arm.results) for arm in problems[group][: len(COLOURS)]]
        sections.append(
            {
                "arms": problems[group],
                "figure": group < _MOST_FIGURES
                and publish(learning_curves(drawn, _CURVES), folder / f"curves-{group + 1}"),
                "drawn": len(drawn),
                "rows": [(r.summary.measure, r.arm.label, *r.readable()) for r in ordered],
            }
        )
    return write_page(
        folder / "index.html",
        "sweep.html.j2",
        ranking=sweep.ranking,
        **_ranking_exhibits(problems, sweep.ranking, folder),
        methods=methods([arm.results.experiment for arm in sweep.arms], _tests(sweep.ranking)),
        sections=sections,
        header=("measure", "arm", *READABLE_HEADER),
        caption=ARRIVAL_CAPTION if sweep.arms[0].results.experiment.until else BAND_CAPTION,
    )


def _write_tables(sweep: Sweep, folder: Path) -> None:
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
    compared = (list(row.to_dict().values()) for row in sweep.comparisons)
    write_csv(folder / "comparisons.csv", COMPARISON_HEADER, compared)
    varying, rows = settings_table([arm.results.experiment for arm in sweep.arms])
    labelled = ((a.problem, a.label, *row[1:]) for a, row in zip(sweep.arms, rows, strict=True))
    write_csv(folder / "experiments.csv", ("problem", "arm", *varying[1:]), labelled)


def _optimal_size(arms: Sequence[Arm]) -> int | None:
    """|[O]|, whichever rule set the runs were measured against; None unless it is proved. A sweep
    that asks for no rule set is spared the solver."""
    for results in (arm.results for arm in arms):
        if results.experiment.against == "optimal" and results.ties:
            return len(next(iter(results.ties)))
    experiment = arms[0].results.experiment
    try:
        found = experiment.against and solve(
            experiment.problem, time_limit=experiment.time_limit, ties=False, patient=False
        )
    except InputError:  # too large, or with no table of payoffs
        return None
    return found.size if found and found.proved else None


def _ranking_exhibits(
    problems: Sequence[Sequence[Arm]], ranking: Ranking, folder: Path
) -> dict[str, Any]:
    ranked = {group: problems[group] for group in ranking.groups}
    sizes = {group: size for group, arms in ranked.items() if (size := _optimal_size(arms))}
    measure, runs = ranking.measure, len(problems[0][0].results.runs)
    caption = f"{'Median' if measure in TIMES else 'Mean'} {measure} over {runs} runs"
    caption += ", with the best of each row in bold." if ranking.pairs else "."
    caption += " In brackets: how many runs had not got there by the end." * (measure in TIMES)
    table, diagram, by_size = None, None, None
    if ranked:
        table = exhibits.main_table(ranked, sizes, ranking)
        write_file(folder / "ranking.tex", exhibits.latex_table(table, caption))
    if ranking.pairs:
        diagram = publish(exhibits.difference_diagram(ranking), folder / "ranking")
    if len(sizes) > 1:
        by_size = publish(exhibits.size_figure(ranked, sizes, measure), folder / "by-size")
    return {
        "main": table,
        "main_caption": caption,
        "diagram": diagram,
        "most_in_a_diagram": exhibits.MOST_IN_A_DIAGRAM,
        "by_size": by_size,
        "timed": measure in TIMES,
        "unsized": len(ranked) - len(sizes),
        "pair_header": PAIR_HEADER,
        "pairs": [pair.row() for pair in ranking.pairs],
    }


def _tests(ranking: Ranking) -> str:
    if not ranking.pairs:
        return INTERVAL_METHODS
    timed = ranking.measure in TIMES
    sentences = [
        f"On each problem the {len(ranking.ranks)} arms were ranked by their "
        f"{'median' if timed else 'mean'} {ranking.measure}, and the ranks were averaged over the "
        f"{len(ranking.groups)} problem{'s' * (len(ranking.groups) != 1)}.",
        "A run that never got there was censored, and ranked behind all that did." * timed,
        "For each pair of arms, their runs were ranked together within each problem, each run "
        "number's ranks were summed over the problems, and the arms' sums were compared by a "
        f"two-sided Mann-Whitney test, with Holm's correction over all pairs at the {LEVEL:.0%} "
        "level.",
    ]
    if ranking.friedman:
        form = "the exact sign test" if len(ranking.ranks) == 2 else "its chi-squared approximation"
        sentences.append(f"The problems' ranks were given Friedman's test, as {form}.")
    return " ".join([*filter(None, sentences), INTERVAL_METHODS])
