"""A grid's columns as conditions, actions and numbers."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from xcs_theory.conditions import SYMBOLS
from xcs_theory.errors import InputError
from xcs_theory.formats.files import notify, quoted, read_each
from xcs_theory.formats.grid import Grid
from xcs_theory.problems.table import MAX_PAYOFF, Bits, Floats, require_shape

WILD = 2
ZEROS_CURE = "a spreadsheet drops leading zeros unless the column is formatted as text"
_TRUTH = {"false": 0, "f": 0, "no": 0, "n": 0, "true": 1, "t": 1, "yes": 1, "y": 1}
_WHOLE = re.compile(r"\+?[0-9]{1,18}(?:[.,](?!000$)0+)?|[0-9](?:[.,][0-9]+)?[eE][-+]0[0-9]")
# The marks by which spreadsheets keep 001 as text, and the spaces that group bits, are dropped.
_SPELLING = str.maketrans("-*xX", "####", "'=\" \t\N{NO-BREAK SPACE}")
_CODES = bytes.maketrans(b"01#", bytes((0, 1, WILD)))
_VALUES = bytes.maketrans(SYMBOLS.encode(), bytes(range(len(SYMBOLS))))
_LETTERS = np.frombuffer(SYMBOLS.encode(), dtype=np.uint8)
_LEAD = r"[-+]?[1-9]\d{0,2}"
_NUMERALS = str.maketrans("\N{MINUS SIGN}", "-", " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")


def whole(text: str) -> int | None:
    """The number that a cell such as 3, 3.0, 3.00e+00 or TRUE stands for."""
    if not _WHOLE.fullmatch(text):
        return _TRUTH.get(text.lower())
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else None


def ternary(text: str) -> str:
    """A cell with # for each wildcard."""
    return text.translate(_SPELLING)


def bit(text: str) -> str | None:
    """0, 1 or # for a cell that holds one position of a condition."""
    symbol = ternary(text)
    if not symbol.strip("01#"):
        return symbol if len(symbol) == 1 else None
    return {0: "0", 1: "1", None: None}.get(whole(text))


def holds_bits(grid: Grid, column: int) -> bool:
    return all(map(bit, grid.distinct[column]))


def pick_output(output: int | None, outputs: int) -> int:
    """Which of a file's outputs to read."""
    if output is None and outputs > 1:
        notify("Reading output 0 of %d; --output picks another.", outputs)
    if not 0 <= (output or 0) < outputs:
        raise InputError(f"--output must be 0 to {outputs - 1} for this file, not {output}")
    return output or 0


def spelled(grid: Grid, column: int) -> list[str]:
    """A column of whole conditions, over 0, 1 and #."""
    cells = grid.columns[column]
    conditions = "\n".join(cells).translate(_SPELLING).split("\n") if cells else []
    if "" in conditions or "".join(conditions).encode().translate(None, b"01#"):
        text = next(c for c, s in zip(cells, conditions, strict=True) if not s or s.strip("01#"))
        rounded = re.fullmatch(r"[\d.,]+e\+?\d+", text, re.IGNORECASE)
        hint = "; a spreadsheet has made it a number, so format it as text" if rounded else ""
        raise grid.fault(
            column, text, f"is not a string of 0, 1 and the wildcard #, -, * or X{hint}"
        )
    return conditions


def conditions(grid: Grid, columns: Sequence[int]) -> list[str]:
    """Each row's condition, from one column a bit or from one column of whole inputs."""
    column = columns[0]
    if len(columns) > 1 or holds_bits(grid, column):
        return joined(grid, columns)
    texts = spelled(grid, column)
    length = max(map(len, texts))
    require_shape(length, 1)
    if length == min(map(len, texts)):
        if all(c[0] == "1" and "#" not in c for c in texts):
            notify("Every input starts with 1; %s.", ZEROS_CURE)
        return texts
    distinct = set(texts)
    # Only when every input occurs is there no doubt about how many zeros were lost.
    if len(distinct) == 1 << length and all("#" not in c and c == str(int(c)) for c in distinct):
        notify(
            "The inputs seem to have lost their leading zeros, so they are padded to %d bits.",
            length,
        )
        return [condition.zfill(length) for condition in texts]
    sizes = list(map(len, texts))
    short, long = sizes.index(min(sizes)), sizes.index(length)
    raise InputError(
        f"line {grid.lines[short]}: the input {quoted(texts[short])} is shorter than the "
        f"{length} bits on line {grid.lines[long]}; write every bit ({ZEROS_CURE})"
    )


def joined(grid: Grid, columns: Sequence[int]) -> list[str]:
    """The conditions of a grid with one column a bit, left to right."""
    require_shape(len(columns), 1)
    if grid.names:
        _check_bit_order([grid.header[column] for column in columns])
    symbols = np.stack(read_each(partial(_letters, grid, column) for column in columns), axis=1)
    return list(map(bytes.decode, symbols.view(f"S{len(columns)}").ravel().tolist()))


def _letters(grid: Grid, column: int) -> Bits:
    meaning = {text: bit(text) or "" for text in grid.distinct[column]}
    for text, symbol in meaning.items():
        if not symbol:
            cause = f"in {grid.called([column])} is not a bit; write 0, 1, TRUE, FALSE or #"
            cause += ", or use --data if it is a value"
            raise grid.fault(column, text, cause)
    letters = "".join(map(meaning.__getitem__, grid.columns[column]))
    return np.frombuffer(letters.encode(), dtype=np.uint8)


def _check_bit_order(names: Sequence[str]) -> None:
    """Columns are read left to right, whatever their names. Say so if their numbers disagree."""
    by_stem: dict[str, list[int]] = defaultdict(list)
    for name in names:
        if found := re.fullmatch(r"(\D*)([0-9]{1,9})", name):
            by_stem[found[1]].append(int(found[2]))
    if all(numbers == sorted(numbers) for numbers in by_stem.values()):
        return
    numbers = max(by_stem.values(), key=len)
    if len(numbers) == len(names) and numbers != sorted(numbers, reverse=True):
        raise InputError(
            f"the bit columns {quoted(' '.join(names))} are out of order; sort them by number, "
            "or rename them if this order is meant"
        )
    notify("Bits are read left to right, so the column %s is x0.", quoted(names[0]))


def as_symbols(conditions: Sequence[str]) -> Bits:
    """Equally long conditions as an array (n, length) of 0, 1 and WILD."""
    codes = "".join(conditions).encode().translate(_CODES)
    return np.frombuffer(codes, dtype=np.uint8).reshape(len(conditions), -1)


def as_values(inputs: Sequence[str]) -> Bits:
    """Equally long inputs, one symbol an attribute, as an array (n, length) of value numbers."""
    codes = "".join(inputs).encode().translate(_VALUES)
    return np.frombuffer(codes, dtype=np.uint8).reshape(len(inputs), -1)


def as_strings(values: Bits) -> list[str]:
    letters = np.ascontiguousarray(_LETTERS[values]).view(f"S{values.shape[1]}")
    return list(map(bytes.decode, letters.ravel().tolist()))


def are_bit_strings(texts: Collection[str]) -> bool:
    """Whether actions are written as xcslib writes a maze's: 000 to 111."""
    widths = set(map(len, texts))
    return len(widths) == 1 and 1 < max(widths) < 64 and not "".join(texts).strip("01")


def numbers(grid: Grid, column: int, what: str, *, finite: bool = True) -> Floats:
    """A column of numbers such as 0.25, 0,25, 25% or 1/4. Unless `finite`, a gap is NaN."""
    texts = grid.columns[column]
    numerals = "\n".join(texts).translate(_NUMERALS)
    grouping = _grouping_mark(grid, column, numerals)
    if grouping in numerals:
        grouped = f"(?m)^{_LEAD}(?:[{grouping}][0-9]{{3}})+(?:[^{grouping}\\d\\n]\\d*)?$"
        numerals = re.sub(grouped, lambda found: found[0].replace(grouping, ""), numerals)
    values: list[float] = []
    try:
        for numeral in numerals.replace(",", ".").replace("%", "/100").split("\n")[: len(texts)]:
            above, slash, below = numeral.partition("/")
            values.append(float(above) / float(below) if slash else float(numeral or "nan"))
    except (ValueError, ZeroDivisionError):
        cause = f"is not a number; give the {what} as one"
        raise grid.fault(column, texts[len(values)], cause) from None
    array = np.array(values, dtype=np.float64)
    if finite and not (within := np.abs(array) <= MAX_PAYOFF).all():
        cause = f"is not a valid {what}; give a number within ±{MAX_PAYOFF:g}"
        raise grid.fault(column, texts[within.argmin()], cause)
    return array


def _grouping_mark(grid: Grid, column: int, numerals: str) -> str:
    """The mark that groups thousands: the one that the column does not use for decimals."""
    semicolons = grid.delimiter == ";"

    def first(pattern: str) -> re.Match[str] | None:
        return re.search(f"(?m)^{pattern}$", numerals)

    if "," not in numerals:
        if "." not in numerals or grid.delimiter == ",":
            return ","
        # Between tabs or spaces, 1.000 is in doubt only beside a plain 0 or 500, and no 1000.
        if not semicolons and (first(r"[-+]?\d{4,}") or not first(r"[-+]?\d+")):
            return ","
    groups = [
        other
        for mark, other in (".,", ",.")
        if (mark in numerals and first(rf"(?!{_LEAD}(?:[{mark}]\d{{3}})+$).*[{mark}][^.,\n]*"))
        or (other in numerals and first(rf"{_LEAD}(?:[{other}]\d{{3}}){{2,}}"))
    ]
    if len(groups) == 1:
        return groups[0]
    # Between semicolons, 357,911 has a decimal comma; no spreadsheet writes 1 as 1,000 unasked.
    if unsure := first(_LEAD + (r"(?:\.\d{3}|,000)" if semicolons else r"[.,]\d{3}")):
        text = grid.columns[column][numerals.count("\n", 0, unsure.start())]
        cause = "is ambiguous: it may hold a decimal mark or a thousands mark"
        raise grid.fault(
            column,
            text,
            f"{cause}; write thousands with no mark, as in 1000, or add a fourth decimal to a "
            "fraction",
        )
    return "."
