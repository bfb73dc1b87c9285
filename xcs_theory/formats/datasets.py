"""Data sets whose columns have types, as grids: ARFF files, DataFrames and arrays."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from xcs_theory.errors import InputError
from xcs_theory.formats import nominal
from xcs_theory.formats.files import HEAD, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.roles import Roles
from xcs_theory.problems.inputs import MISSING

if TYPE_CHECKING:
    import pandas as pd

_ARFF_FAULTS = {
    "BadNominalValue": "holds a value that its @attribute does not list; add it there",
    "BadNumericalValue": "holds no number where its @attribute asks for one; mend it",
    "BadDataFormat": "needs one value for each @attribute, with commas between; mend it",
    "BadAttributeType": "declares a type that is not read; list its values, as in {red,blue}",
    "BadAttributeName": "repeats an attribute's name; give each a name of its own",
}


def is_arff(text: str) -> bool:
    return bool(re.search(r"(?im)^[ \t]*@(relation|attribute)\s", text[:HEAD]))


def arff_grid(text: str) -> Grid:
    import arff

    lines = text.replace("\t", " ").split("\n")
    at = 0

    def counted() -> Any:
        nonlocal at
        for at, line in enumerate(lines, 1):  # noqa: B007
            yield line

    try:
        content = arff.ArffDecoder().decode(counted(), True, arff.DENSE_GEN)
        rows = [(np.array(row, dtype=object), at) for row in content["data"]]
    except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
        layout = "is out of place; an ARFF file has @relation, each @attribute, @data and the rows"
        cause = _ARFF_FAULTS.get(type(error).__name__, layout)
        raise InputError(f"line {at}: {quoted(lines[at - 1].strip())} {cause}") from None
    if not rows:
        raise InputError("there is no row under @data")
    table = np.stack([row for row, _ in rows])
    columns, declared = [], {}
    for place, (_, kind) in enumerate(content["attributes"]):
        held = table[:, place].tolist()
        if isinstance(kind, str):
            names = {value: _text(value) for value in set(held)}
        else:
            declared[place] = tuple(value for value in kind if value not in (None, MISSING))
            names = dict(enumerate(map(_text, kind))) | {None: MISSING}
        columns.append(list(map(names.__getitem__, held)))
    header, kinds = zip(*content["attributes"], strict=True)
    grid = Grid(header, tuple(columns), [line for _, line in rows], ",", declared=declared)
    return replace(
        grid, measured=[c for c, kind in enumerate(kinds) if kind in ("NUMERIC", "REAL")]
    )


def _text(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return MISSING if value is None else str(value)


def frame_grid(frame: "pd.DataFrame") -> Grid:
    """A column of numbers is read as a file's is. Any other keeps its values as they are."""
    import pandas as pd

    if not frame.size:
        raise InputError("the data has no rows or no columns")
    columns, declared = [], {}
    for place, (name, series) in enumerate(frame.items()):
        try:
            codes, uniques = pd.factorize(series)
        except TypeError:
            raise InputError(f"the column {name!r} must hold strings or numbers") from None
        texts = [*map(_text, uniques.tolist()), MISSING]
        columns.append(np.array(texts, dtype=object)[codes].tolist())
        if isinstance(series.dtype, pd.CategoricalDtype):
            declared[place] = tuple(t for t in map(_text, series.cat.categories) if t != MISSING)
        elif not any(isinstance(value, float) for value in uniques.tolist()) and any(
            isinstance(value, str | bytes) for value in uniques.tolist()
        ):
            declared[place] = tuple(nominal.in_order(set(texts) - {MISSING}))
    labels: Sequence[Hashable] = frame.columns.tolist()
    names = None if labels == list(range(len(labels))) else tuple(map(str, labels))
    return Grid(names, tuple(columns), list(range(len(frame))), ",", "row", declared=declared)


def paired_grid(inputs: Any, classes: Any) -> tuple[Grid, Roles]:
    """`X` and `y`, as scikit-learn has them. Every column of `X` is an input."""
    import pandas as pd

    if not isinstance(inputs, pd.DataFrame):
        inputs = inputs if isinstance(inputs, np.ndarray) else np.array(inputs, dtype=object)
        if inputs.ndim != 2:
            raise InputError("X needs one row an observation and one column an attribute")
    labels = classes if isinstance(classes, pd.Series) else np.array(classes, dtype=object)
    if labels.shape not in ((len(inputs),), (len(inputs), 1)):
        raise InputError(f"y needs one class for each of the {len(inputs):,} rows of X")
    grid = frame_grid(pd.DataFrame(inputs))
    last, width = frame_grid(pd.DataFrame(labels)), len(grid.columns)
    declared = {**grid.declared, **dict(zip([width], last.declared.values(), strict=False))}
    names = grid.names and (*grid.names, "y")
    grid = replace(grid, names=names, columns=grid.columns + last.columns, declared=declared)
    return grid, Roles(range(width), width)
