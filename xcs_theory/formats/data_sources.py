"""Observations from wherever they are: a file, a name, a DataFrame, or `X` and `y`."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import SYMBOLS
from xcs_theory.errors import InputError
from xcs_theory.formats.arff import arff_grid, is_arff
from xcs_theory.formats.cells import as_values
from xcs_theory.formats.datasets import frame_grid, paired_grid
from xcs_theory.formats.files import is_json, naming, read_text
from xcs_theory.formats.grid import Grid, read_grid
from xcs_theory.formats.observations import Observations
from xcs_theory.formats.pla import is_pla
from xcs_theory.formats.problem_files import read_problem
from xcs_theory.formats.roles import Roles, dropped_columns
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.inputs import Attribute
from xcs_theory.problems.problem import Problem


def in_memory(data: Any, y: Any, options: ProblemOptions) -> tuple[Grid, Roles | None]:
    """The grid of a DataFrame or, with `y`, of `X`, in which case the roles are known."""
    import pandas as pd

    if y is None and isinstance(data, tuple) and len(data) == 2:
        data, y = data
    if y is None:
        if not isinstance(data, pd.DataFrame):
            raise InputError(
                "a problem must be a name, a path, a DataFrame, or X and y, not a "
                f"{type(data).__name__}"
            )
        return frame_grid(data), None
    if any(options.get(name) is not None for name in ("class_", "inputs", "output")):
        raise InputError(
            "X and y already say which columns are inputs and class; leave out class_, inputs and "
            "output"
        )
    grid = paired_grid(data, y)
    last, dropped = len(grid.columns) - 1, dropped_columns(grid, options)
    return grid, Roles([column for column in range(last) if column not in dropped], last)


def in_file(path: Path, options: ProblemOptions, under: Problem | None) -> Grid | Observations:
    """A table's grid or, from a file of another format, each input with its best action."""
    with naming(path):
        text = read_text(path)
        if is_arff(text):
            return arff_grid(text)
        if not (is_pla(text) or is_json(text) or ".truth" in path.suffixes):
            known = dict(under.inputs.attributes or ()) if under else {}
            values = set((under and under.classes) or ()).union(*known.values())
            return read_grid(text, options.get("header"), known, values)
    return of_problem(read_problem(path, {"output": options.get("output")}))


def in_name(text: str) -> Observations:
    """Rows such as 02=1,10=0: a symbol an attribute, and the class's number. Ordered attributes
    have numbers or ? with slashes between, as in 0.5/2=1,1.5/?=0."""
    real = bool(re.search("[./?]", text))
    value = r"(?:-?[0-9]{1,18}(?:\.[0-9]+)?|\?)"
    pattern = f"({value}(?:/{value})*)" if real else "([0-9a-zA-Z]+)"
    rows = [re.fullmatch(pattern + "=([0-9]{1,3})", row.strip()) for row in text.split(",")]
    found = [row for row in rows if row]
    values = [row[1].replace("?", "nan").split("/") if real else row[1] for row in found]
    if len(found) < len(rows) or len(set(map(len, values))) > 1:
        raise InputError("data: takes equally long inputs with their classes, as in data:02=1,10=0")
    labels = np.array([int(row[2]) for row in found])
    inputs: NDArray[Any] = np.array(values, float) if real else as_values([r[1] for r in found])
    levels = [0] * len(values[0]) if real else np.maximum(inputs.max(axis=0) + 1, 2).tolist()
    named = tuple(Attribute(f"x{at}", tuple(SYMBOLS[:level])) for at, level in enumerate(levels))
    attributes = None if set(levels) == {2} else named
    return Observations(inputs, labels, None, attributes, None, max(2, int(labels.max()) + 1))


def of_problem(problem: Problem) -> Observations:
    """Each distinct observation of a problem that has a table, weighted by its chance."""
    table = problem.table
    rows, payoffs, chances = table.observed
    weights = None if np.ptp(chances) == 0 else chances
    labels = payoffs.argmax(axis=1)
    return Observations(
        table.inputs[rows], labels, weights, table.attributes, table.classes, problem.actions
    )
