"""The report of `sweep`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from xcs_sim.experiments.sweep import Arm, by_problem
from xcs_sim.report import sweep_figures as figures
from xcs_sim.report.methods import methods, settings_blocks, settings_table
from xcs_sim.report.pages import write_document
from xcs_sim.report.sweep_table import latex_table, main_table
from xcs_sim.runs.results import MEASURES, TIMES
from xcs_sim.validation.comparison import COMPARISON_HEADER, READABLE_HEADER, READING
from xcs_sim.validation.drawing import ARRIVAL_CAPTION, BAND_CAPTION
from xcs_sim.validation.ranking import LEVEL, PAIR_HEADER, READING_PAIRS, Ranking
from xcs_sim.validation.summaries import (
    CURVE_HEADER,
    INTERVAL_METHODS,
    absences,
    curve_rows,
    meaning,
)
from xcs_sim.validation.sweep import Sweep
from xcs_theory.atomic import write_file
from xcs_theory.display import counted, write_csv
from xcs_theory.display.document import (
    Block,
    Details,
    Document,
    Grid,
    Link,
    Links,
    Text,
    notes,
    paragraph,
)
from xcs_theory.display.figures import COLOURS, publish
from xcs_theory.errors import InputError
from xcs_theory.rulesets.solve import solve

_MOST_FIGURES = 40


def write_sweep_report(sweep: Sweep, folder: Path | str) -> Path:
    """Write a `sweep`'s index.html, figures and tables in `folder`, and return the page's path.

    `ranking.pdf` shows the best 12 arms. `by-size.pdf` and `curves-N.pdf` show the first 8 arms,
    and there are curves for the first 40 problems. Each figure is also written as SVG. Figures that
    only an earlier sweep in this folder had are removed.
    """
    folder, ranking = Path(folder), sweep.ranking
    _write_tables(sweep, folder)
    experiments = [arm.results.experiment for arm in sweep.arms]
    blocks = [
        Text("title", "Comparison of learners and settings"),
        Text("answer", ranking.answer),
        Text("aside", f"{sweep.measure}: {meaning(sweep.measure, experiments)}."),
        *([paragraph(ranking.scope)] if ranking.pairs else []),
        *notes(ranking.notes),
        *_ranking_blocks(by_problem(sweep.arms), ranking, folder),
        Text("heading", "Methods"),
        paragraph(methods(experiments, _tests(ranking))),
        *_problem_blocks(sweep, folder),
    ]
    return write_document(folder, Document(blocks))


def _only_first(arms: Sequence[Arm]) -> str:
    return f" Only the first {len(COLOURS)} arms are drawn." * (len(arms) > len(COLOURS))


def _problem_blocks(sweep: Sweep, folder: Path) -> Iterator[Block]:
    yield Text("heading", "Each problem")
    yield paragraph(
        f"Each arm is compared with the first arm on the same problem. {READING} The intervals are "
        "not corrected for the number of comparisons. A run that never reached a goal counts as "
        "slower than every run that did."
    )
    experiments = [arm.results.experiment for arm in sweep.arms]
    measures = dict.fromkeys(row.summary.measure for row in sweep.comparisons)
    yield Grid(("measure", "meaning"), [(name, meaning(name, experiments)) for name in measures])
    problems = by_problem(sweep.arms)
    for group, compared in groupby(sweep.comparisons, key=lambda row: row.arm.group):
        arms, first = problems[group], problems[group][0].results
        yield Text("subheading", arms[0].short_problem)
        if group < _MOST_FIGURES and any(a.results.runs[0].trials for a in arms[: len(COLOURS)]):
            caption = (ARRIVAL_CAPTION if first.experiment.until else BAND_CAPTION) + _only_first(
                arms
            )
            stem = folder / f"curves-{group + 1}"
            yield publish(
                figures.curves_figure(arms),
                stem,
                "Each arm's curves",
                caption,
                narrow=bool(first.experiment.until),
            )
        order = [*MEASURES, *first.class_measures]
        ordered = sorted(compared, key=lambda row: order.index(row.summary.measure))
        rows = [(row.summary.measure, row.arm.label, *row.readable()) for row in ordered]
        yield Grid(("measure", "arm", *READABLE_HEADER), rows, "numbers")
        notes = dict.fromkeys(note for arm in arms for note in absences(arm.results))
        yield from (Text("aside", note) for note in notes)
        for arm in arms:
            yield Details(f"Settings of {arm.label}", settings_blocks(arm.results.experiment))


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


def _ranking_blocks(
    problems: Sequence[Sequence[Arm]], ranking: Ranking, folder: Path
) -> Iterator[Block]:
    ranked = {group: problems[group] for group in ranking.groups}
    sizes = {group: size for group, arms in ranked.items() if (size := _optimal_size(arms))}
    measure, timed, most = ranking.measure, ranking.measure in TIMES, figures.MOST_IN_A_DIAGRAM
    if ranking.pairs:
        caption = (
            "A blue bar joins arms that do not differ significantly; its dots mark those arms. "
            "That is not evidence that they are equal."
        ) + f" Only the best {most} arms are drawn." * (len(ranking.ranks) > most)
        diagram = figures.difference_diagram(ranking)
        yield publish(diagram, folder / "ranking", "Mean ranks", caption, narrow=True)
    if len(sizes) > 1:
        caption = "A point is one arm on one problem, with its 95% interval."
        caption += " An arrow means that the median lies beyond the end of the runs." * timed
        caption += " Problems with no proved |[O]| are not drawn." * (len(sizes) < len(ranked))
        caption += _only_first(problems[0])
        if not figures.names_fit(len(sizes), len(problems[0])):
            caption += " There is no room for the problems' names; the table below gives them."
        by_size = figures.size_figure(ranked, sizes, measure)
        narrow = by_size.get_figwidth() < 8
        yield publish(by_size, folder / "by-size", f"{measure} by |[O]|", caption, narrow=narrow)
    if ranked:
        runs, table = len(problems[0][0].results.runs), main_table(ranked, sizes, ranking)
        caption = f"The {'median' if timed else 'mean'} of {measure} over {counted(runs, 'run')}"
        caption += ", with the best of each row in bold." if ranking.pairs else "."
        caption += " A number in brackets counts the runs that ended without reaching it." * timed
        write_file(folder / "ranking.tex", latex_table(table, caption))
        yield from (Text("heading", f"{measure} by problem"), table, Text("aside", caption))
        yield Links("For a paper", [Link("ranking.tex", "ranking.tex")])
    if ranking.pairs:
        yield Text("heading", "Pairs of arms")
        yield Grid(PAIR_HEADER, [pair.row() for pair in ranking.pairs])
        yield Text("aside", READING_PAIRS)


def _tests(ranking: Ranking) -> str:
    if not ranking.pairs:
        return INTERVAL_METHODS
    timed = ranking.measure in TIMES
    sentences = [
        f"On each problem the {len(ranking.ranks)} arms were ranked by the "
        f"{'median' if timed else 'mean'} of {ranking.measure}, and the ranks were averaged "
        f"over the {len(ranking.groups)} problem{'s' * (len(ranking.groups) != 1)}.",
        "A run that never reached the goal was censored, and ranked behind all runs that did."
        * timed,
        "For each pair of arms, their runs were ranked together within each problem, each run "
        "number's ranks were summed over the problems, and the arms' sums were compared by a "
        f"two-sided Mann-Whitney test, with Holm's correction over all pairs at the {LEVEL:.0%} "
        "level.",
    ]
    if ranking.friedman:
        form = "the exact sign test" if len(ranking.ranks) == 2 else "its chi-squared approximation"
        sentences.append(
            f"Friedman's test was applied to the arms' ranks on the problems, as {form}."
        )
    return " ".join([*filter(None, sentences), INTERVAL_METHODS])
