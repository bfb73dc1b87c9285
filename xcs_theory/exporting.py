"""`export`: a problem or its rule set, for other tools."""

import os
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, combinations
from operator import itemgetter
from pathlib import Path
from typing import cast

from xcs_theory.analysis import Analysis, analyze
from xcs_theory.atomic import write_file
from xcs_theory.conditions import Attribute
from xcs_theory.display import cell, counted
from xcs_theory.display.document import Block, Result, Text, notes
from xcs_theory.errors import InputError, unknown
from xcs_theory.formats.cells import bit
from xcs_theory.formats.files import naming, silenced
from xcs_theory.formats.grid import read_grid
from xcs_theory.formats.latex import write_latex
from xcs_theory.formats.maps import write_map
from xcs_theory.formats.named import input_names, write_rules, write_table
from xcs_theory.formats.pla import require_pla, write_pla
from xcs_theory.formats.tables import read_table
from xcs_theory.formats.transition_tables import write_transitions
from xcs_theory.formats.writing import require_readable
from xcs_theory.loading import load_problem
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.names import refuse_option
from xcs_theory.problems.problem import REWARDS, Problem
from xcs_theory.problems.table import Table
from xcs_theory.problems.transitions import GAMMA, AliasedMazeError

FORMATS = ("csv", "pla", "json", "latex", "map", "transitions")
_RULE_SET_KEYS = ("kind", "tolerance", "size", "lower_bound", "proved", "rules")
_SHOWN = 10_000


@dataclass(frozen=True, repr=False)
class Export(Result):
    """A file's `text`. `warnings` says what the file itself does not."""

    problem: Problem
    format: str
    rules: str | None
    text: str
    warnings: tuple[str, ...] = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the text to the file at `path`, whole or not at all."""
        write_file(path, self.text)

    def __repr__(self) -> str:
        return f"Export({self.problem.name!r}, {self.format}, {len(self.text):,} characters)"

    def records(self) -> list[dict[str, str]]:
        """A row a line of the file."""
        return [{"line": line} for line in self.text.splitlines()]

    def blocks(self) -> list[Block]:
        more = "\n..." * (len(self.text) > _SHOWN)
        return [*notes(self.warnings), Text("verbatim", self.text[:_SHOWN] + more)]


def format_of(path: Path | None) -> str:
    """The format that a file's name asks for: CSV, unless its ending names another."""
    ending = path.suffix.lower().lstrip(".") if path else ""
    return "latex" if ending == "tex" else ending if ending in FORMATS else "csv"


def export(
    problem: Problem | str,
    format: str = "csv",
    *,
    rules: str | None = None,
    tolerance: float | None = None,
    time_limit: float = 60.0,
) -> Export:
    """Write a problem in a `format` or, with `rules`, its `optimal`, `cover`, `general` or `best`
    rule set. `tolerance` and `time_limit` are as in `analyze`.

    A JSON file has these keys from version 2: `noise`; a table's or diagram's `weights`; a maze's
    `slip`; a table's `attributes`, `classes`, `outcomes` (conflicting observations) and `repeats`
    (the rows of data behind each); and `process`, whose `outcomes` are the rows of a transition
    table, with -1 for an end.

    From version 3, an ordered attribute lists no values, and its table's `inputs` are lists of
    numbers, with null for a missing one. `regions` is a decision diagram over `tests`, where
    `[first, stop, t]` asks whether the sum of `x[first:stop]` is at least t.

    A CSV file does not list the attributes' values, so those that no row holds are lost, and the
    rest are numbered in the usual order. It also merges repeated rows, so use JSON to keep the same
    folds.
    """
    if (format := format.lower()) not in FORMATS:
        raise unknown("format", format, FORMATS)
    if rules is None:
        refuse_option("tolerance", tolerance, "a rule set (--rules)")
    problem = load_problem(problem)
    with naming(problem.name[:60]):
        _require_fit(problem, format, rules, tolerance)
        analysis = None
        if rules is not None:
            analysis = analyze(problem, rules=rules, tolerance=tolerance, time_limit=time_limit)
            if not analysis.rules:
                raise InputError(f"there are no rules to write: {analysis.reasons['size']}")
        text = _text(problem, format, analysis)
        require_readable(len(text))
    warnings = _warnings(analysis, format) if analysis else ()
    warnings += tuple(_losses(problem, format, rules))
    if format == "csv" and rules is None and (problem.inputs.attributes or problem.classes):
        warnings += _options_to_read(problem, text)
    return Export(problem, format, rules, text, warnings)


def _require_fit(problem: Problem, format: str, rules: str | None, tolerance: float | None) -> None:
    """The refusals that need no solving."""
    if problem.transitions and problem.transitions.aliased:
        if rules is not None:
            problem.transitions.tabulate()
        if format not in ("json", "map", "transitions"):
            raise AliasedMazeError(
                "some states give the same input but have different payoffs (aliasing), so there "
                "is no table of payoffs; use --format transitions or json"
            )
    if format == "pla":
        require_pla(problem)
        if tolerance is not None:
            raise InputError("a PLA cannot hold mean payoffs; leave out --tolerance, or use csv")
    elif format == "map":
        if problem.maze is None or rules is not None:
            raise InputError("a map holds only a maze's cells; use --format csv or json")
        if problem.maze.slip:
            raise InputError(
                "a map cannot hold slip; leave out --slip here and give it when you read the map, "
                "or use --format json"
            )
    elif format == "transitions" and (problem.transitions is None or rules is not None):
        raise InputError("a transition table holds only a sequential problem; use --format csv")
    if format in ("map", "transitions") and problem.transitions:
        what = "a map" if format == "map" else "a transition table"
        if problem.transitions.gamma != GAMMA:
            raise InputError(
                f"{what} cannot hold gamma; leave out --gamma here and give it when you read the "
                "file, or use --format json"
            )


def _text(problem: Problem, format: str, analysis: Analysis | None) -> str:
    rules = analysis.rules if analysis else None
    if format == "csv":
        return write_rules(problem, rules) if rules else write_table(problem)
    if format == "json":
        from xcs_theory.formats.documents import write_document

        found = analysis.to_dict() if analysis else {}
        return write_document(problem, {key: found[key] for key in _RULE_SET_KEYS if found})
    if format == "map" and problem.maze:
        return write_map(problem.maze)
    if format == "transitions" and problem.transitions:
        return write_transitions(problem.transitions)
    write = write_pla if format == "pla" else write_latex
    return write(problem, rules, _caption(problem, analysis))


def _caption(problem: Problem, analysis: Analysis | None) -> str:
    name = problem.name if len(problem.name) <= 200 else problem.name[:197] + "..."
    if analysis is None:
        return f"The problem {name}."
    within = f" within a tolerance of {cell(analysis.tolerance)}" if analysis.tolerance else ""
    proof = (
        ""
        if analysis.proved
        else f" Not proved minimal: the minimum is at least {analysis.lower_bound}."
    )
    return (
        f"The {analysis.kind} rule set of {name}{within}: {counted(analysis.size, 'rule')}.{proof}"
    )


def _conflicts(problem: Problem) -> bool:
    return isinstance(problem.source, Table) and problem.source.outcomes is not None


def _losses(problem: Problem, format: str, rules: str | None) -> Iterator[str]:
    """What a file of payoffs leaves out of the problem."""
    if format not in ("csv", "pla", "latex"):
        if problem.noise and format != "json":
            yield f"The file does not hold the noise, so read it with --noise {problem.noise}."
        return
    whole = format == "csv" and rules is None
    if whole and _conflicts(problem):
        low, high = problem.paid_bounds
        rewards = f" --rewards {high:g},{low:g}" * ((high, low) != REWARDS)
        noise = f" --noise {problem.noise}" * bool(problem.noise)
        yield f"Some of these rows conflict, so read the file with --data{rewards}{noise}."
    elif problem.noisy:
        yield "The file holds expected payoffs, and not the noise; --format json holds both."
    if problem.payoffs.weights is not None and not whole:
        yield "The file does not say how often each input occurs; --format json does."


def _options_to_read(problem: Problem, text: str) -> tuple[str, ...]:
    """Names are the user's, and some have a meaning in a table, so the file is read back."""
    wanted, tried = _by_names(problem.table), ProblemOptions()
    if _conflicts(problem):
        tried = {"data": True, "rewards": problem.paid_bounds[::-1]}
    cures: dict[str, ProblemOptions] = {
        "--letter-case keep": {"letter_case": "keep"},
        "--header": {"header": True},
        "--data": {"data": True},
        f"--class {problem.length}": {"class_": problem.length},
    }
    with_order = ",".join(str(at) for at, level in enumerate(problem.inputs.levels) if not level)
    if with_order:
        cures[f"--nominal all --ordered {with_order}"] = {"nominal": "all", "ordered": with_order}
    elif problem.inputs.attributes:
        cures["--nominal all"] = {"nominal": "all"}
    for flags in chain.from_iterable(combinations(cures, n) for n in range(len(cures) + 1)):
        options = cast(
            ProblemOptions, dict(ChainMap(*(dict(cures[f]) for f in flags), dict(tried)))
        )
        with suppress(InputError), silenced():
            again = read_table("", read_grid(text, options.get("header")), options)
            same_order = [not n for n in again.inputs.levels] == [
                not n for n in problem.inputs.levels
            ]
            if same_order and _by_names(again.table) == wanted:
                needed = f"To get the same problem, read the file with {' '.join(flags)}."
                return (needed,) if flags else ()
    return (
        "Reading this file back will not give the same names and values; --format json keeps them.",
    )


def _by_names(table: Table) -> list[tuple[list[str], str, dict[str, str]]]:
    """Each input's values, chance and payoffs, in whatever order the names are numbered."""
    actions = table.classes or list(map(str, range(table.payoffs.shape[1])))
    # A truth table reads named bits, such as n and y, as 0 and 1.
    names = [values for _, values in table.attributes or ()] or [("0", "1")] * table.length
    names = [("0", "1") if tuple(map(bit, own)) == ("0", "1") else own for own in names]
    attributes = [Attribute("", own) for own in names]
    rows = zip(table.inputs.tolist(), table.chances, table.payoffs.tolist(), strict=True)
    listed = (
        (
            input_names(attributes, x),
            f"{chance:.9g}",
            dict(zip(actions, map("{:.9g}".format, paid), strict=True)),
        )
        for x, chance, paid in rows
    )
    return sorted(listed, key=itemgetter(0))


def _warnings(analysis: Analysis, format: str) -> tuple[str, ...]:
    warnings = []
    if not analysis.proved:
        warnings.append(
            f"Not proved minimal: the smallest rule set has between {analysis.lower_bound} and "
            f"{analysis.size} rules."
        )
    partial = analysis.dont_cares or analysis.problem.space.ordered
    if format == "csv" and (partial or analysis.tolerance):
        lost = "which inputs occur" if partial else "the exact payoffs"
        warnings.append(
            f"These rules do not record {lost}. The file can be scored as a population, but "
            "reading it as a problem gives a different one; --format json holds both the rules "
            "and the problem."
        )
    return tuple(warnings)
