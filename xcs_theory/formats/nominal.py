"""A grid's columns as nominal attributes: which values each has, and in what order."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions import SYMBOLS
from xcs_theory.formats import cells
from xcs_theory.formats.files import notify, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.formats.lines import COLUMN_NAMES
from xcs_theory.problems.inputs import MISSING

GAPS = ("", MISSING, "na", "n/a", "#n/a", "nan", "null")
# More whole numbers than this are measurements, unless they are small enough to be codes.
_FEW_NUMBERS = 10
_NUMBER = re.compile(r"[-+]?(\d{1,20}([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_PAIRS = (("0", "1"), ("n", "y"), ("no", "yes"), ("f", "t"), ("false", "true"))


def number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def key(text: str) -> str:
    """What cells share that spell one value: letter case, spaces and a 1.0 for 1 do not count."""
    if (value := number(text)) is not None and value.is_integer():
        return str(int(value))
    return " ".join(normalize("NFKC", text).casefold().split())


def in_order(names: Iterable[str]) -> list[str]:
    """Numbers by size, then words by the alphabet."""
    return sorted(
        names, key=lambda name: (number(name) is None, number(name) or 0, key(name), name)
    )


def is_nominal(grid: Grid, column: int) -> bool:
    """Whether a column holds more than bits with a slip among them."""
    texts = grid.columns[column]
    distinct = set(texts)
    strays = [text for text in distinct if text and not cells.bit(text)]
    if distinct >= {"0", "1"}:
        # O and l may be mistyped bits, however often.
        strays = [text for text in strays if text not in ("O", "o", "l", "I")]
    return len(strays) > 1 or any(texts.count(text) > 1 for text in strays)


def values_of(grid: Grid, column: int, *, is_class: bool = False) -> dict[str, str]:
    """The name of the value that each distinct cell holds."""
    texts = list(dict.fromkeys(grid.columns[column]))
    if column in grid.declared:
        return dict(zip(texts, texts, strict=True))
    spelling = dict.fromkeys(GAPS, MISSING)
    names = {}
    for text in texts:
        if text in ("#", "*") and not is_class:
            raise grid.fault(column, text, "is a wildcard; list each value in a row of its own")
        if re.fullmatch(r"#[A-Z/0]+[!?]", text):
            raise grid.fault(column, text, "is a spreadsheet's error; mend it, or write ?")
        # C4.5's files may end a row with a full stop.
        word = text.removesuffix(".") or text
        name = key(word) if number(word) is not None else word if is_class else text
        names[text] = spelling.setdefault(key(word), name)
    _refuse_measurements(grid, column, names, is_class)
    return names


def _refuse_measurements(grid: Grid, column: int, names: dict[str, str], is_class: bool) -> None:
    numbers = {text: value for text, name in names.items() if (value := number(name)) is not None}
    real = [text for text, value in numbers.items() if not value.is_integer()]
    if not is_class and len(set(numbers.values())) > _FEW_NUMBERS:
        real += [text for text, value in numbers.items() if not 0 <= value <= len(SYMBOLS)]
    if real:
        raise grid.fault(column, real[0], real_valued(grid.called([column])))


def real_valued(called: str) -> str:
    return (
        f"shows that {called} is real-valued, and only nominal columns are read; "
        "group its values under names, or remove it"
    )


def coded(
    grid: Grid, column: int, *, is_class: bool = False
) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """A column's value names, with a missing value last, and each row's number among them."""
    names = values_of(grid, column, is_class=is_class)
    present = set(names.values()) - {MISSING}
    values = list(grid.declared.get(column) or _completed(in_order(present)))
    values += [MISSING] * (MISSING in names.values() and MISSING not in values)
    place = {value: at for at, value in enumerate(values)}
    code = {text: place[name] for text, name in names.items()}
    texts = grid.columns[column]
    return tuple(values), np.fromiter(map(code.__getitem__, texts), np.intp, len(texts))


def _completed(values: list[str]) -> Sequence[str]:
    """A column that holds only 1, or only yes, is a bit all the same."""
    return next((pair for pair in _PAIRS if values in ([pair[0]], [pair[1]])), values)


def note_reading(grid: Grid, columns: Sequence[int], values: Sequence[Sequence[str]]) -> None:
    """Tell of what might be meant otherwise: a header, gaps, and numbers taken as names."""
    guessed = grid.unit == "line" and not grid.declared and COLUMN_NAMES.isdisjoint(grid.header)
    if guessed and grid.names:
        notify("The line above the rows names %s.", grid.called(range(len(grid.names))))
    pairs = [pair for pair in zip(columns, values, strict=True) if pair[0] not in grid.declared]
    if gaps := [column for column, own in zip(columns, values, strict=True) if MISSING in own]:
        notify("A missing value is a value of its own, %s, in %s.", MISSING, grid.called(gaps))
    if counted := [c for c, own in pairs if any(number(v) not in (None, 0, 1) for v in own)]:
        notify("Numbers are read as names, with no order, in %s.", grid.called(counted))


def note_classes(classes: Sequence[str]) -> None:
    listed = ", ".join(f"{quoted(name)} is {action}" for action, name in enumerate(classes[:8]))
    notify("The classes are numbered as actions: %s.", listed + ", ..." * (len(classes) > 8))
