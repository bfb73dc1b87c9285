"""Observations from wherever they are: a file, a DataFrame, or `X` and `y`."""

from pathlib import Path
from typing import Any

import numpy as np

from xcs_theory.errors import InputError
from xcs_theory.formats.datasets import arff_grid, frame_grid, is_arff, paired_grid
from xcs_theory.formats.files import naming, read_text
from xcs_theory.formats.grid import read_grid
from xcs_theory.formats.observations import Observations, read_observations
from xcs_theory.formats.pla import is_pla
from xcs_theory.formats.problem_files import read_problem
from xcs_theory.formats.tables import observations_in
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.problem import Problem


def in_memory(data: Any, y: Any, options: ProblemOptions) -> Observations:
    """The rows of a DataFrame or, with `y`, of `X`."""
    import pandas as pd

    if y is None and isinstance(data, tuple) and len(data) == 2:
        data, y = data
    if y is None:
        if not isinstance(data, pd.DataFrame):
            raise InputError(
                f"a problem is a name, a path, a DataFrame, or X and y, not a {type(data).__name__}"
            )
        return observations_in(frame_grid(data), options)[0]
    if any(options.get(name) is not None for name in ("class_", "inputs", "output")):
        raise InputError("X and y need no choice of columns; leave out class_, inputs and output")
    return read_observations(*paired_grid(data, y))[0]


def in_file(path: Path, options: ProblemOptions) -> Observations:
    """The rows of a table or, in a file of another format, each input with its best action."""
    with naming(path):
        text = read_text(path)
        if is_arff(text):
            return observations_in(arff_grid(text), options)[0]
        if not (is_pla(text) or text.lstrip().startswith("{") or ".truth" in path.suffixes):
            return read_grid(text, lambda grid: observations_in(grid, options)[0])
    return of_problem(read_problem(path, {"output": options.get("output")}))


def of_problem(problem: Problem) -> Observations:
    """Each distinct observation of a problem that has a table, weighted by its chance."""
    table = problem.table
    rows, payoffs, chances = table.observed
    weights = None if np.ptp(chances) == 0 else chances
    labels = payoffs.argmax(axis=1)
    return Observations(
        table.inputs[rows], labels, weights, table.attributes, table.classes, problem.actions
    )
