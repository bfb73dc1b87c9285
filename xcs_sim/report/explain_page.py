"""The page of `explain`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from xcs_sim.experiments.sweep import as_typed
from xcs_sim.explaining.explanation import Explanation
from xcs_sim.explaining.watching import Watched
from xcs_sim.learners.parameters import system_name
from xcs_sim.report.methods import settings_blocks
from xcs_sim.report.pages import write_document
from xcs_theory.display import write_csv, write_records
from xcs_theory.display.document import (
    Block,
    Details,
    Document,
    Grid,
    Link,
    Links,
    Text,
    paragraph,
)
from xcs_theory.display.figures import COLOURS, DASHES, legend_above, literal, panels, publish

_MOST_LABELS, _LONGEST_LABEL, _MOST_ROWS, _RULES_ON_A_PAGE = 40, 80, 200, 10
# A niche that has any support is drawn with at least this much.
_LEAST_SUPPORT = 0.1
_INCHES_A_LETTER = 0.06


def write_explain_report(explanation: Explanation, folder: Path | str) -> Path:
    """Write a page about an explanation, with its figures and tables, and return its path."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    return write_document(folder, Document(_page(explanation, folder)))


def support_figure(run: Watched) -> Figure:
    """A row a niche and a column a look, with the best supported niches at the top."""
    order = np.argsort(-run.support.mean(axis=0), kind="stable")
    support, labelled = run.support[:, order].T, len(order) <= _MOST_LABELS
    height = 1.4 + 0.15 * len(order) if labelled else 4.2
    names = [_cut(run.niches.name(place)) for place in run.places[order]] if labelled else []
    width = max(8, 6 + _INCHES_A_LETTER * max(map(len, names), default=0))
    figure = Figure(figsize=(width, max(height, 2.4)), layout="constrained")
    axes = figure.add_subplot()
    mesh = axes.pcolormesh(
        [0, *(look.trial for look in run.looks)],
        np.arange(len(order) + 1),
        np.ma.masked_array(support.clip(_LEAST_SUPPORT), support == 0),
        cmap=colormaps["viridis_r"].with_extremes(bad="white"),
        norm=LogNorm(_LEAST_SUPPORT, max(10, support.max(initial=0))),
        rasterized=True,
    )
    axes.set(xlabel="Trials", ylim=(max(len(order), 1), 0))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.locator_params("x", nbins=5)
    if len(run.looks) == 1:
        axes.set(xlabel="At the end of the run", xticks=[])
    if labelled:
        labels = list(map(literal, names))
        axes.set_yticks(np.arange(len(order)) + 0.5, labels, family="monospace", size=7)
    else:
        axes.set_ylabel(f"{len(order):,} niches, best supported first")
    bar = figure.colorbar(mesh, label="Accurate micro-classifiers\n(white: none)", format="{x:g}")
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    return figure


def _cut(name: str) -> str:
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[1 - half :]}"


def history_figure(runs: tuple[Watched, ...]) -> Figure:
    """A line a watched run."""
    figure, all_axes = panels(4)
    for series, run in enumerate(runs):
        looks = {
            name: np.array(v) for name, *v in zip(run.looks[0]._fields, *run.looks, strict=True)
        }
        steps = np.diff(looks["steps"], prepend=0)
        curves = {
            "Wrong answers (%)": looks["wrong"],
            "Wrong votes from rules that\npass for accurate (%)": looks["passing"],
            "Rules made by covering\nin 100 steps": np.diff(looks["coverings"], prepend=0) / steps,
            "New rules made by the GA\nin 100 steps": np.diff(looks["new_offspring"], prepend=0)
            / steps,
        }
        style: dict[str, Any] = {"color": COLOURS[series], "linestyle": DASHES[series]}
        for axes, (label, values) in zip(all_axes, curves.items(), strict=True):
            axes.plot(looks["trial"], 100 * values, label=f"run {run.result.run}", **style)
            axes.set(xlabel="Trials", ylabel=label)
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    for axes in all_axes:
        axes.locator_params("x", nbins=5)
        top = 100 if axes is all_axes[1] else max(1, axes.get_ylim()[1])
        axes.set(xlim=(0, max(run.result.trials for run in runs)), ylim=(-0.03 * top, 1.03 * top))
    return legend_above(figure, len(runs))


def _page(explanation: Explanation, folder: Path) -> Iterator[Block]:
    experiment, watched = explanation.experiment, explanation.watched
    yield Text("title", f"{system_name(experiment.parameters)} on {experiment.problem.name}")
    yield Text("answer", explanation.answer)
    yield from explanation.cause_blocks()
    yield from explanation.cure_blocks()
    yield from (Text("note", note) for note in explanation.notes())
    if watched:
        yield Text("heading", "The answers and the rules")
        yield from explanation.wrong_blocks(_RULES_ON_A_PAGE)
        yield Text("heading", "The niches")
        yield paragraph(explanation.history())
        yield from _niche_blocks(watched[0], folder)
    if watched and len(watched[0].looks) > 1:
        yield publish(history_figure(watched), folder / "history", "The watched runs over time")
    if explanation.tried:
        yield Text("heading", "The changes that were tried")
        yield _tried(explanation)
    yield Text("heading", "Methods")
    yield paragraph(_methods(explanation))
    yield Details("Every setting", settings_blocks(experiment))
    if watched:
        yield Links("Data", [Link(name, name) for name in _write_tables(explanation, folder)])


def _niche_blocks(run: Watched, folder: Path) -> Iterator[Block]:
    yield publish(
        support_figure(run),
        folder / "support",
        "Each niche's support over time",
        f"Run {run.result.run}. The niches are the {run.niches.noun}. A niche's support is the "
        "number of truly accurate micro-classifiers that match one of its inputs and have its "
        "action, as a mean over its inputs.",
    )
    records = sorted(run.niche_records(), key=lambda niche: (-niche["wrong"], niche["support"]))
    header = "niche", "inputs wrong", "final support", "its rule", "times lost", "GA calls"
    rows = [
        (name, f"{wrong:.0%}", round(support, 1), *rest)
        for name, wrong, support, *rest in (record.values() for record in records[:_MOST_ROWS])
    ]
    which = "Each niche" if len(records) <= _MOST_ROWS else f"The {_MOST_ROWS} worst niches"
    yield Details(which, [Grid(header, rows, "rules")])


def _tried(explanation: Explanation) -> Grid:
    rows = [
        (
            ", ".join(f"{name} = {as_typed(value)}" for name, value in settings.items()) or "none",
            f"succeeded at trial {time:,}" if time else f"loss {loss:.2g} after {trials:,} trials",
        )
        for settings, _, (time, trials, loss, _) in explanation.tried
    ]
    return Grid(("change", "its screening run"), rows)


def _methods(explanation: Explanation) -> str:
    text = "The runs are those that xcslab run makes from the same options."
    if not explanation.watched:
        return text
    run = explanation.watched[0]
    probe, sample = run.niches.probe, f"a sample of {len(run.niches.probe.inputs):,} inputs"
    text += f" Populations were examined on {'every input' if probe.complete else sample}, "
    if len(run.looks) == 1:
        text += "at the end of a run."
    else:
        text += (
            f"{len(run.looks)} times in a run, which does not change the run. A rule that came and "
            "went between two looks is not seen. Coverings and GA calls are counted, and each "
            "niche's part of the calls is taken from a sample of them."
        )
    loose = " or is right on 95% of its inputs" * (probe.slack > 1e-6)
    text += (
        f" A rule is truly accurate if it mixes no payoff levels{loose}, whatever its own estimate "
        "says. An optimal rule is held if an accurate rule contains it. An overgeneral rule passes "
        "for accurate if it is experienced, and its own estimate of its error is within the "
        "learner's threshold."
    )
    if probe.supervised:
        text += " Under UCS, a rule's error is the share of its inputs on which it is wrong."
    if explanation.cure:
        text += " The cure was confirmed on runs that had no part in choosing it."
    return text


def _write_tables(explanation: Explanation, folder: Path) -> tuple[str, ...]:
    first = explanation.watched[0]
    looks = [
        {"run": run.result.run}
        | {n: None if math.isnan(v) else v for n, v in look._asdict().items()}
        for run in explanation.watched
        for look in run.looks
    ]
    write_records(folder / "looks.csv", looks)
    records = explanation.records()
    header = [*records[0], *(f"support_at_{look.trial:.0f}" for look in first.looks)]
    rows = zip(records, first.support.T.tolist(), strict=True)
    write_csv(folder / "niches.csv", header, ([*r.values(), *support] for r, support in rows))
    return "niches.csv", "looks.csv"
