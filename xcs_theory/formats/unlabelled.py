"""Rows whose class is to be predicted."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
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
from xcs_theory.formats.headers import CLASS_NAMES, INPUT_NAMES, plain
from xcs_theory.formats.named import place_of
from xcs_theory.formats.observations import Observations, note_cells, read_inputs, refuse_wildcards
from xcs_theory.problems.problem import Problem


@dataclass(frozen=True)
class Unlabelled:
    """`inputs` has every row, in order and as the problem holds its inputs. `others` has the name
    and the cells of each column that is neither an attribute nor the class, such as an ID."""

    inputs: NDArray[Any]
    others: Sequence[tuple[str, Sequence[object]]] = ()

    def records(self, answers: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Each row's number from 1, its cells in the other columns, and its answer."""
        columns: dict[str, Iterable[object]] = {"row": range(1, len(answers) + 1)}
        for name, cells_ in self.others:
            unused = name
            while unused in columns or unused in answers[0]:
                unused = f"given {unused}"
            columns[unused] = cells_
        return [
            dict(zip(columns, own, strict=True)) | dict(answer)
            for *own, answer in zip(*columns.values(), answers, strict=True)
        ]


def read_unlabelled(source: Any, problem: Problem) -> Unlabelled:
    """The rows of a file, a DataFrame or an array. A class column may be there, and is not read."""
    options: Any = problem.read.options if problem.read else {}
    frame, others = None, []
    if isinstance(source, str | os.PathLike):
        name, rows = os.fspath(source), in_file(Path(source), {}, problem)
    else:
        import pandas as pd

        frame = pd.DataFrame(source)
        name, rows = "data", frame_grid(frame)
    with naming(name):
        if isinstance(rows, Grid):
            grid = replace(rows, letter_case=options.get("letter_case"))
            rows, used = _observations(grid, problem)
            for column in _other_columns(grid, problem, used):
                own: Sequence[object] = grid.columns[column]
                if frame is not None and frame.dtypes.iloc[column] in (np.int32, np.int64):
                    own = frame.iloc[:, column].tolist()  # pandas cannot join numbers with text.
                others.append(((grid.names and grid.names[column]) or f"column {column}", own))
        unlabelled = replace(rows, labels=np.zeros_like(rows.labels), classes=problem.classes)
        inputs = unlabelled.under(problem, options.get("letter_case") or "keep").inputs
        names = [name for name, _ in named_attributes(problem.space)]
        note_cells(np.isnan(inputs), names, "a missing number")
    return Unlabelled(inputs, others)


def _observations(grid: Grid, problem: Problem) -> tuple[Observations, Sequence[int]]:
    """The rows, and the columns from which they were read."""
    if not grid.lines:
        raise InputError("there is no row to predict")
    if grid.skipped:
        notify(
            "These lines are not rows of data, so they get no prediction: %s.",
            ", ".join(map(str, grid.skipped)),
        )
    wanted, labels = named_attributes(problem.space), np.zeros(len(grid.lines), np.intp)
    if (whole := _bit_string_column(grid, problem)) is not None:
        conditions = cells.conditions(grid, [whole])
        refuse_wildcards(conditions, grid.lines)
        return Observations(cells.as_symbols(conditions), labels, None, None, None, 1), [whole]
    columns = _attribute_columns(grid, problem)
    ordered = [column for column, each in zip(columns, wanted, strict=True) if each.ordered]
    with silenced():  # The notes on reading were given for the problem's own table.
        inputs, attributes = read_inputs(grid, columns, ordered)
    renamed = attributes and tuple(
        own._replace(name=name) for own, (name, _) in zip(attributes, wanted, strict=True)
    )
    return Observations(inputs, labels, None, renamed, None, 1), columns


def _bit_string_column(grid: Grid, problem: Problem) -> int | None:
    """The column that holds whole inputs, such as 0110, if the rows are written so."""
    if problem.inputs.attributes or problem.length == 1:
        return None
    read = problem.read
    own = [plain(read.names[column]) for column in read.inputs] if read else []
    names = {*INPUT_NAMES, *own} - {""}
    named = [column for column, name in enumerate(grid.header) if name in names]
    if named and len(own) < 2:
        return named[0]
    return 0 if len(grid.columns) <= 2 < problem.length else None


def _other_columns(grid: Grid, problem: Problem, used: Sequence[int]) -> list[int]:
    """The columns that are neither attributes nor the class."""
    read, width = problem.read, len(grid.columns)
    others = [column for column in range(width) if column not in used]
    if read is None or read.class_ is None:
        return [column for column in others if grid.header[column] not in CLASS_NAMES]
    if grid.names and (class_name := plain(read.names[read.class_])):
        return [column for column in others if grid.header[column] != class_name]
    return [column for column in others if (column, width) != (read.class_, len(read.names))]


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
