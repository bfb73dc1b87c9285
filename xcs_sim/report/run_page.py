"""The page of a run on a data set."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from xcs_sim.experiments.batch import Results
from xcs_sim.learners.parameters import system_name
from xcs_sim.report.figures import BAND_CAPTION, learning_curves
from xcs_sim.report.methods import methods, settings_blocks
from xcs_sim.report.pages import write_document
from xcs_sim.report.tables import write_tables
from xcs_sim.runs.results import COMPACT_MEASURES
from xcs_sim.validation.summaries import (
    BAND,
    INTERVAL_METHODS,
    band,
    data_blocks,
    list_blocks,
    summary_blocks,
)
from xcs_theory.display import counted, write_csv
from xcs_theory.display.document import Block, Details, Document, Link, Links, Text, paragraph
from xcs_theory.display.figures import COLOURS, legend_above, one_panel, publish
from xcs_theory.errors import LimitError
from xcs_theory.rulesets.solve import RuleSet, solve

# Noisy data is seldom proved, and the page should not take longer than the runs.
_SOLVER_SHARE = 0.2


def write_run_report(results: Results, folder: Path | str) -> Path:
    """Write the runs' tables and a page about them, and return the page's path.

    On a data set, the page has the compact list, the confusion matrix and the attributes in use. It
    plots test accuracy against the number of rules, beside the whole population and the best action
    map, which fits every row. If the solver does not prove that map's size within a fifth of the
    time limit, the figure shows its bounds.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_tables(results, folder)
    return write_document(folder, Document(_page(results, folder)))


def _exact_minimum(results: Results) -> RuleSet | None:
    """The best action map, as `analyze --rules best` finds it."""
    problem, seconds = results.experiment.problem, results.experiment.time_limit * _SOLVER_SHARE
    try:
        return solve(problem, "best", time_limit=seconds, ties=False, patient=False)
    except LimitError:
        return None


def _by_size(results: Results) -> np.ndarray:
    """Shape (3, sizes): the mean and the band over runs. A short list stays as it is."""
    curves = [run.accuracy_by_size or () for run in results.runs]
    longest = max(map(len, curves))
    return band(np.array([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves]))


def size_figure(results: Results, minimum: RuleSet | None) -> Figure:
    """Accuracy against the number of rules, beside the whole population and the exact minimum."""
    figure, axes = one_panel()
    mean, low, high = _by_size(results)
    sizes, tested = np.arange(1, len(mean) + 1), results.experiment.holdout is not None
    axes.fill_between(sizes, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    axes.plot(sizes, mean, ".-", color=COLOURS[0], label="lists up to this length")
    size, whole = (results.values(name).mean() for name in ("compact_rules", "macroclassifiers"))
    if tested:
        chosen, voted = (results.values(f"{p}test_accuracy").mean() for p in ("compact_", ""))
    else:
        own = [(r.accuracy_by_size or ())[int(r.compact_rules or 1) - 1] for r in results.runs]
        chosen, voted = np.mean(own), results.confusion.accuracy if results.confusion else np.nan
    axes.plot(size, chosen, "*", color=COLOURS[1], markersize=14, label="the compact list")
    axes.axhline(voted, color=COLOURS[2], linestyle=":", linewidth=1)
    axes.plot(whole, voted, "s", color=COLOURS[2], label="the whole population")
    if minimum and minimum.proved:
        label = "the exact minimum to fit all rows"
        axes.axvline(minimum.size, color=COLOURS[6], linestyle="--", label=label)
    elif minimum:
        ends, label = (minimum.lower_bound, minimum.size), "bounds on the minimum to fit all rows"
        axes.axvspan(*ends, color=COLOURS[7], alpha=0.2, linewidth=0, label=label)
    axes.set(xscale="log", xlabel="Rules", ylabel=f"{'Test' if tested else 'Training'} accuracy")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return legend_above(figure, 2)


def _size_blocks(results: Results, folder: Path) -> Iterator[Block]:
    yield Text("heading", "Accuracy against the number of rules")
    if not results.experiment.compact:
        yield paragraph("Add --compact to get a short list of rules, and this figure.")
        return
    header = "rules", "accuracy", *(f"percentile_{end}" for end in BAND)
    points = ((size, *point) for size, point in enumerate(_by_size(results).T.tolist(), 1))
    write_csv(folder / "accuracy_by_size.csv", header, points)
    if (minimum := _exact_minimum(results)) is None:
        found = "It could not be computed for this problem, which is past the solver's limits."
    elif minimum.proved:
        found = f"Here it is {minimum.size:,} (proved)."
    else:
        found = f"Here it lies between {minimum.lower_bound:,} and {minimum.size:,} (not proved); "
        found += "a longer --time-limit may narrow that."
    yield publish(
        size_figure(results, minimum),
        folder / "accuracy_by_size",
        "Accuracy against the number of rules",
        "Each list, and the length of the compact list, is chosen using only the training rows. "
        f"The line is the mean over the runs, and the band spans their {BAND[0]}th to {BAND[1]}th "
        "percentile. The exact minimum is the fewest unordered rules, with no default rule, that "
        "give every input of the problem its best class, as analyze --rules best finds it. "
        f"{found}",
        narrow=True,
    )


def _answer(results: Results) -> str:
    if not results.experiment.holdout:
        return (
            "These results are for the training rows. Add --folds or --test to measure accuracy "
            "on rows that were not trained on."
        )
    whole, voted, size, listed = (
        results.values(name).mean()
        for name in ("macroclassifiers", "test_accuracy", *COMPACT_MEASURES)
    )
    learner = system_name(results.experiment.parameters)
    who = learner if np.isnan(whole) else f"A population of about {whole:,.0f} rules"
    answer = f"{who} is right on {voted:.1%} of the test rows"
    if results.experiment.compact:
        answer += f", and a list of about {counted(round(size), 'rule')} on {listed:.1%}"
    return f"{answer}."


def _page(results: Results, folder: Path) -> Iterator[Block]:
    experiment = results.experiment
    system = system_name(experiment.parameters)
    yield Text("title", f"{system} on {experiment.problem.name}")
    yield Text("answer", _answer(results))
    yield from list_blocks(results)
    if results.runs[0].macroclassifiers is not None:
        yield from _size_blocks(results, folder)
    yield from data_blocks(results)
    yield Text("heading", "Every measure")
    yield from summary_blocks(results)
    if results.runs[0].trials:
        yield Text("heading", "Learning curves")
        yield publish(
            learning_curves([(system, results)], ("performance", "macroclassifiers")),
            folder / "curves",
            "Learning curves",
            f"These runs learned from all the rows. {BAND_CAPTION}",
        )
    yield Text("heading", "Methods")
    yield paragraph(methods([experiment], INTERVAL_METHODS))
    yield Details("Every setting", settings_blocks(experiment))
    tables = ["runs.csv", "curves.csv"]
    tables += ["population.csv"] * (results.runs[0].classifiers is not None)
    tables += ["compact.csv", "accuracy_by_size.csv"] * experiment.compact
    yield Links("Data", [Link(name, name) for name in tables])
