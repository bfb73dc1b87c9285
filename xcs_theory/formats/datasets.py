"""DataFrames and arrays, as grids."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from xcs_theory.errors import InputError
from xcs_theory.formats import nominal
from xcs_theory.formats.grid import Grid
from xcs_theory.problems.inputs import MISSING

if TYPE_CHECKING:
    import pandas as pd


def _text(value: object) -> str:
    if (
        isinstance(value, float | np.floating)
        and abs(float(value)) < 1e20
        and float(value).is_integer()
    ):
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


def paired_grid(inputs: Any, classes: Any) -> Grid:
    """`X` and `y`, as scikit-learn has them. `y` becomes the last column."""
    import pandas as pd

    if not isinstance(inputs, pd.DataFrame):
        inputs = inputs if isinstance(inputs, np.ndarray) else np.array(inputs, dtype=object)
        if inputs.ndim != 2:
            raise InputError(
                "X needs one row for each observation and one column for each attribute"
            )
    labels = classes if isinstance(classes, pd.Series) else np.array(classes, dtype=object)
    if labels.shape not in ((len(inputs),), (len(inputs), 1)):
        raise InputError(f"y needs one class for each of the {len(inputs):,} rows of X")
    grid = frame_grid(pd.DataFrame(inputs))
    last, width = frame_grid(pd.DataFrame(labels)), len(grid.columns)
    declared = {**grid.declared, **dict(zip([width], last.declared.values(), strict=False))}
    names = grid.names and (*grid.names, "y")
    return replace(grid, names=names, columns=grid.columns + last.columns, declared=declared)
