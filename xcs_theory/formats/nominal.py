"""A grid's columns as nominal attributes: which values each has, and in what order."""

import re
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import InputError
from xcs_theory.formats import cells
from xcs_theory.formats.files import notify, quoted
from xcs_theory.formats.grid import Grid
from xcs_theory.problems.inputs import MISSING

GAPS = ("", MISSING, "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
YES_AND_NO = ("yes", "no", "true", "false")
_NUMBER = re.compile(r"[-+]?(\d{1,20}([.,]\d*)?|\.\d+)([eE]([-+]?\d{1,2}|[-+]\d{3}))?")
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,19})[.,](?!000$)0+|-?[0-9]\.[0-9]+e\+[0-9]{2}")
_PAIRS = (("0", "1"), ("n", "y"), ("no", "yes"), ("f", "t"), ("false", "true"))


def number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def key(text: str) -> str:
    """What cells share that may be one value, such as Aa and aa, or 01 and 1."""
    if (value := number(text)) is not None and value.is_integer():
        # A float would merge long codes that differ in their last digits.
        return str(int(text if text.isdigit() else value))
    return " ".join(normalize("NFKC", text).casefold().split()).removesuffix(".") or text


def in_order(names: Iterable[str]) -> list[str]:
    """Numbers by size, then words by the alphabet."""
    return sorted(names, key=lambda n: (number(n) is None, number(n) or 0, key(n), n))


def is_nominal(grid: Grid, column: int) -> bool:
    """Whether a column holds more than bits with a slip among them."""
    texts = grid.distinct[column]
    strays = [text for text in texts if text and not cells.bit(text)]
    if "0" in texts and "1" in texts:
        # O and l may be mistyped bits, however often.
        strays = [text for text in strays if text not in ("O", "o", "l", "I")]
    if len(strays) > 1 or any(grid.columns[column].count(text) > 1 for text in strays):
        return True
    # Each of t, y and x could be a bit, but a column of bits does not mix them, nor hold T and t.
    letters = {text[:1].lower() for text in texts if text not in strays}
    mixed = letters & {"y", "n"} and letters & {"t", "f", "x"}
    words = [text for text in texts if text.isalpha()]
    return bool(mixed) or (len(words) > len({*map(key, words)}) and not _is_yes_or_no(grid, words))


def _is_yes_or_no(grid: Grid, texts: Collection[str]) -> bool:
    """Whether letter case is free. Single letters, such as T and t, may be a gene's alleles."""
    if all(text.lower() in YES_AND_NO for text in texts):
        return True
    letters = {text.lower() for text in texts if text not in GAPS} - {"x"}
    return grid.letter_case != "keep" and letters in ({"y", "n"}, {"t", "f"})


def spelling(text: str) -> str:
    """A cell without what never counts: spaces, the .0 of 1.0, and a quote that guards a sign."""
    if _WHOLE.fullmatch(text) and (value := Decimal(text.replace(",", "."))) == int(value):
        return str(int(value))
    return re.sub(r"^'(?=[=+@-])", "", " ".join(normalize("NFC", text).split())) or MISSING


def values_of(grid: Grid, column: int, *, is_class: bool = False) -> dict[str, str]:
    """The name of the value that each distinct cell holds."""
    texts, case = grid.distinct[column], grid.letter_case
    if column in grid.declared:
        first = {key(text): text for text in reversed(grid.declared[column])}
        listed = (*grid.declared[column], *texts)
        return {text: first.get(key(text), text) if case == "ignore" else text for text in listed}
    names = {text: spelling(text) for text in texts}
    if is_class:  # C4.5's files end a row with a full stop.
        stops = all(name[-1] == "." for name in names.values())
        bare = {name: name[:-1] for name in names.values() if name[1:] and name[-1] == "."}
        names = {
            t: bare[n] if n in bare and (stops or bare[n] in texts) else n for t, n in names.items()
        }
    _require_nominal(grid, column, names, is_class)
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names.values()):
        alike.setdefault(MISSING if name in GAPS and case != "keep" else key(name), []).append(name)
    merged: dict[str, str] = {}
    for shared, group in alike.items():
        if (
            not group[1:]
            or case == "ignore"
            or _is_yes_or_no(grid, group if group[0][1:] else texts)
        ):
            merged |= dict.fromkeys(group, MISSING if shared == MISSING else group[0])
        elif case is None:
            raise doubt_about_spelling(group[0], group[1], f"in {grid.called([column])}")
    return {text: merged.get(name, name) for text, name in names.items()}


def doubt_about_spelling(one: str, other: str, where: str) -> InputError:
    return InputError(
        f"{quoted(one)} and {quoted(other)} {where} may be two values or one; --letter-case keep "
        "takes each cell as it is written, and --letter-case ignore makes them one"
    )


def _require_nominal(grid: Grid, column: int, names: dict[str, str], is_class: bool) -> None:
    for text, name in names.items() if is_class else ():
        if not (number(name) or 0.0).is_integer():
            cause = f"shows that {grid.called([column])} is real-valued, so it cannot be the class"
            cure = "group its values under names, or pick the class with --class"
            raise grid.fault(column, text, f"{cause}; {cure}")
    for text in filter(re.compile(r"#[A-Z/0]+[!?]").fullmatch, names):
        raise grid.fault(
            column, text, "is a spreadsheet's error; correct it, or write ? for a missing value"
        )


def coded(
    grid: Grid, column: int, *, is_class: bool = False
) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """A column's value names, with a missing value last, and each row's number among them."""
    names = values_of(grid, column, is_class=is_class)
    values = [value for value in dict.fromkeys(names.values()) if value != MISSING]
    if column not in grid.declared:
        # A column that holds only 1, or only yes, is a bit all the same.
        values = next(([*p] for p in _PAIRS if values in ([p[0]], [p[1]])), in_order(values))
    values += [MISSING] * (MISSING in names.values())
    place = {value: at for at, value in enumerate(values)}
    code = {text: place[name] for text, name in names.items()}
    texts = grid.columns[column]
    return tuple(values), np.fromiter(map(code.__getitem__, texts), np.intp, len(texts))


def note_reading(grid: Grid, columns: Sequence[int], values: Sequence[Sequence[str]]) -> None:
    """Tell of what might be meant otherwise: gaps, wildcards, and numbers taken as names."""
    pairs = list(zip(columns, values, strict=True))
    if gaps := [column for column, own in pairs if MISSING in own]:
        notify(
            "Missing values are treated as one more value, %s, in %s.", MISSING, grid.called(gaps)
        )
    pairs = [pair for pair in pairs if pair[0] not in grid.declared]
    if wild := [column for column, own in pairs if "#" in own or "*" in own]:
        notify("# and * are read as values, not as wildcards, in %s.", grid.called(wild))
    if counted := [c for c, own in pairs if any(number(v) not in (None, 0, 1) for v in own)]:
        notify(
            "Numbers are read as names, with no order, in %s; --ordered changes that.",
            grid.called(counted),
        )
