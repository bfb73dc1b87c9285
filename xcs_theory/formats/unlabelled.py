"""Rows whose class is to be predicted."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.boxes import named_attributes
from xcs_theory.errors import InputError
from xcs_theory.formats import cells
from xcs_theory.formats.data_sources import in_file
from xcs_theory.formats.datasets import frame_grid
from xcs_theory.formats.files import naming, notify, quoted, silenced
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.named import place_of
from xcs_theory.formats.observations import Observations, note_cells, read_inputs, refuse_wildcards
from xcs_theory.problems.problem import Problem


def unlabelled_inputs(source: Any, problem: Problem) -> NDArray[Any]:
    """Every row of a file, a DataFrame or an array, in order and as the problem holds its inputs.
    Columns that are no attributes, such as the class, may be there and are not read."""
    options: Any = problem.read.options if problem.read else {}
    if isinstance(source, str | os.PathLike):
        name, rows = os.fspath(source), in_file(Path(source), {}, problem)
    else:
        import pandas as pd

        name, rows = "data", frame_grid(pd.DataFrame(source))
    with naming(name):
        if isinstance(rows, Grid):
            rows = _observations(replace(rows, letter_case=options.get("letter_case")), problem)
        unlabelled = replace(rows, labels=np.zeros_like(rows.labels), classes=problem.classes)
        inputs = unlabelled.under(problem, options.get("letter_case") or "keep").inputs
        names = [name for name, _ in named_attributes(problem.space)]
        note_cells(np.isnan(inputs), names, "a missing number")
    return inputs


def _observations(grid: Grid, problem: Problem) -> Observations:
    if not grid.lines:
        raise InputError("there is no row to predict")
    if grid.skipped:
        notify(
            "These lines are not rows of data, so they get no prediction: %s.",
            ", ".join(map(str, grid.skipped)),
        )
    wanted, labels = named_attributes(problem.space), np.zeros(len(grid.lines), np.intp)
    if not problem.inputs.attributes and len(grid.columns) <= 2 < problem.length:
        conditions = cells.conditions(grid, [0])
        refuse_wildcards(conditions, grid.lines)
        return Observations(cells.as_symbols(conditions), labels, None, None, None, 1)
    columns = _attribute_columns(grid, problem)
    ordered = [column for column, each in zip(columns, wanted, strict=True) if each.ordered]
    with silenced():  # The notes on reading were given for the problem's own table.
        inputs, attributes = read_inputs(grid, columns, ordered)
    renamed = attributes and tuple(
        own._replace(name=name) for own, (name, _) in zip(attributes, wanted, strict=True)
    )
    return Observations(inputs, labels, None, renamed, None, 1)


def _attribute_columns(grid: Grid, problem: Problem) -> Sequence[int]:
    """By name if both sides have names, and else where they stood in the problem's own table."""
    read, width = problem.read, len(grid.columns)
    names = read.attributes if read else [name for name, _ in named_attributes(problem.space)]
    found = [place_of(name, grid.names or ()) for name in names]
    if None not in found:
        return [column or 0 for column in found]
    if grid.names and read and any(read.names):
        absent = quoted(names[found.index(None)])
        raise InputError(f"no column is called {absent}; name both files' columns alike")
    if read and len(read.inputs) == problem.length and read.class_ is not None:
        if width == len(read.names):
            return read.inputs
        if width == len(read.names) - 1:
            return [column - (column > read.class_) for column in read.inputs]
    if width != problem.length:
        raise InputError(
            f"the rows have {width} columns, and the problem has {problem.space.extent}; give "
            "them the columns of its table, with or without the class"
        )
    return range(width)
