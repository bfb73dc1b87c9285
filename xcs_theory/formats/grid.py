"""Delimited or aligned text, split into named columns of cells.

Every line with the table's number of cells is a row. A line of another shape is a title above the
rows, a footer below them, and an error between them. docs/formats.md gives the rules.
"""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.files import HEAD, LineError, quoted
from xcs_theory.formats.headers import has_known_name, is_header, is_value, plain
from xcs_theory.problems.table import MAX_LENGTH

# A table's shape is told from this many of its first lines.
_SAMPLE = 300
_SPARE_COLUMNS = 20
_INDEX_NAMES = ("", "#", "id", "index", "row", "unnamed: 0", "instanceid", "instance id")
# In a line that spaces separate, only a quoted cell or a decimal comma holds another separator.
_SPACED = re.compile(r'(?:"[^"]*"|(?<!\S)[^\s,;|"]*\d,\d+(?!\S)|[^,;|"])*+')
_RULING = re.compile(r"[-=_:+|─ ]{3,}")

Record = tuple[int, list[str]]


class HeaderError(InputError):
    """The first line may be a header or a row."""


@dataclass(frozen=True)
class Grid:
    """`names` is None without a header. `lines` holds each row's number, counted in `unit`s.

    `declared` lists the values of columns that have a nominal type, and `skipped` the lines that
    are neither blank, nor the header, nor rows.
    """

    names: tuple[str, ...] | None
    columns: tuple[list[str], ...]
    lines: list[int]
    delimiter: str | None = None
    unit: str = "line"
    declared: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    skipped: Sequence[int] = ()
    letter_case: str | None = None

    @cached_property
    def distinct(self) -> list[list[str]]:
        """Each column's distinct cells, in the order in which they first occur."""
        return [list(dict.fromkeys(column)) for column in self.columns]

    @cached_property
    def header(self) -> tuple[str, ...]:
        """The plain names, which are empty without a header."""
        return tuple(map(plain, self.names or [""] * len(self.columns)))

    def find(self, *names: str, among: Collection[int] | None = None) -> int | None:
        """The column with one of these plain names."""
        found = [place for place, name in enumerate(self.header) if name in names]
        found = found if among is None else [place for place in found if place in among]
        if len(found) > 1:
            raise InputError(f"{self.called(found[:2])} mean the same; remove or rename one")
        return found[0] if found else None

    def numbers_rows(self, column: int) -> bool:
        """Whether a column is an index, as pandas and R write one: its values all differ."""
        named = self.names and len(self.columns) > 2 and self.header[column] in _INDEX_NAMES
        return bool(named) and len(self.distinct[column]) == len(self.lines)

    def called(self, columns: Sequence[int]) -> str:
        """Columns in a message: by name, or else by number from 0, as --class counts them."""
        names = [
            quoted(self.names[c]) if self.header[c] and self.names else str(c) for c in columns
        ]
        if len(names) > 8:
            names[7:] = [f"{len(names) - 7} more"]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        counted = "" if all(self.header[c] for c in columns[:8]) else " (counting from 0)"
        return f"the column{'s' * (len(names) > 1)} {listed}{counted}"

    def fault(self, column: int, text: str, cause: str) -> LineError:
        """The error for the first cell of a column that holds `text`."""
        line = self.lines[self.columns[column].index(text)]
        cell = quoted(text) if text else "an empty cell"
        return LineError(f"{self.unit} {line}: {cell} {cause}", line)

    def doubt(self, column: int, text: str, cause: str) -> InputError:
        """The same, for a cell that is wrong only beside the column's other cells."""
        return InputError(str(self.fault(column, text, cause)))


def read_grid(
    text: str,
    header: bool | None = None,
    names: Collection[str] = (),
    values: Collection[str] = (),
) -> Grid:
    """The text's grid. Unless `header` says whether there is one, the `names`
    that a header would hold and the `values` that a row may hold help to tell."""
    lines = io.StringIO(text).readlines()
    separator, width, sample = _shape(lines)
    firsts = [cells[0] for _, cells in sample if is_value(cells[0]) and cells[0].strip("#*xX-?")]
    numeric = 2 * len(firsts) > len(sample)
    full = (
        cells
        for _, cells in sample
        if cells[width - 1 :] and any(cells[1:width]) and not any(cells[width:])
    )
    seen = {cell for cells in full if cells[0][:2] != "# " for cell in cells} - {"", "#"}

    def is_row(cells: list[str]) -> bool:
        if len(cells) < width or any(cells[width:]) or _is_ruling(cells, separator):
            return False
        if numeric and cells[0][:2] == "# " and not is_value(cells[0]):
            return has_known_name(cells)  # Among numbers, other words after # are a comment.
        # A spreadsheet pads a title or a footer with empty cells.
        filled = list(filter(None, cells))
        return len(filled) > 1 or bool(filled and (cells[width - 1] or filled[0] in seen))

    rows = [(number, cells[:width]) for number, cells in sample if is_row(cells)]
    start, heads = (0, []) if header is False else _header(rows, header, numeric, names, values)
    flat: list[str] = []
    numbers, others = [], []
    for number, cells in _records(lines, separator):
        usual = len(cells) == width > 1 and cells[0][:1].isalnum() and cells[-1]
        if not usual:
            cells = list(map(str.strip, cells))
        if number > start and (usual or is_row(cells)) and (cells[:width] != heads or header):
            flat += map(sys.intern, cells[:width])  # A large table repeats a few words.
            numbers.append(number)
        elif number != start and any(cells):
            others.append((number, cells))
    for number, cells in others:
        line = lines[number - 1].strip()
        if number < start or _is_ruling(cells, None) or (numeric and cells[:width] == heads):
            continue
        words = re.findall(r'[^\s,;|"]+', line.removeprefix("# "))
        known = sum(word in seen or not word.strip("01#*-") for word in words)
        damaged = 2 * known > len(words) or cells[0] in seen or cells[:width] == heads
        if numbers and number < numbers[-1] and (start or number > numbers[0]):
            damaged = damaged or line[0] != "#"
        elif numbers and number < numbers[0] and header is None and line[0] != "#":
            damaged = damaged or (has_known_name(cells) and any(cells[1:]))
        if damaged:
            raise LineError(f"line {number}: {_misfit(line, cells, heads, width)}", number)
    columns = [list(map(str.strip, flat[place::width])) for place in range(width)]
    used = [at for at in range(width) if (heads and heads[at]) or any(columns[at])]
    kept = tuple(heads[at] for at in used) or None if heads else None
    skipped = [number for number, _ in others]
    return Grid(kept, tuple(columns[at] for at in used), numbers, separator, skipped=skipped)


def _records(lines: Sequence[str], separator: str | None) -> Iterator[Record]:
    """Each record's line number and cells. None separates at any run of spaces and tabs."""
    mark, done = separator or " ", 0
    while (start := done) < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        spaced = rest if separator else (" ".join(line.split()) for line in rest)
        reader = csv.reader(spaced, delimiter=mark, skipinitialspace=separator != " ", strict=True)
        try:
            for cells in reader:
                if start + reader.line_num > done + 1:
                    if any("\n" in cell and cell.count(mark) >= len(cells) - 1 for cell in cells):
                        raise csv.Error  # Two stray quotes have made one cell of several rows.
                    cells = [cell.replace("\n", " ") for cell in cells]
                yield done + 1, cells
                done = start + reader.line_num
        except csv.Error:
            done += 1
            yield done, [lines[done - 1]]


def _shape(lines: list[str]) -> tuple[str | None, int, list[Record]]:
    """The separator that splits the most lines into one number of cells, that number without
    the columns of padding on the right, and the first records."""
    head = list(islice((line for line in lines if line.strip(' \t\n,;|"')), _SAMPLE))
    if max(map(len, head), default=0) > HEAD:
        raise LimitError(f"a line is past the limit of {HEAD:,} characters")
    head = [line for line in head if not re.match(r"#+ +[^\W\d]{2}", line)] or head
    tabbed = [line for line in head if "\t" in line]
    spaced = list(filter(_SPACED.fullmatch, tabbed if 2 * len(tabbed) > len(head) else head))
    votes = []
    for mark in ("\t", ";", ",", "|", None, " "):
        records = _records(spaced if mark in (None, " ") else head, mark)
        for size, count in Counter(len(cells) for _, cells in records if cells[1:]).items():
            # In a tie, commas between tabs or semicolons are decimal commas.
            votes.append(((count, mark in ("\t", ";"), mark != " ", size), mark))
    (*_, size), mark = max(votes, key=lambda vote: vote[0], default=((1,), None))
    filled = ((n, list(map(str.strip, cells))) for n, cells in _records(lines, mark) if any(cells))
    sample = list(islice(filled, _SAMPLE))
    rows = [cells for _, cells in sample if len(cells) == size]
    width = next((at + 1 for at in range(size)[::-1] if any(row[at] for row in rows)), size)
    bits = max((len(cell) for row in rows[:9] for cell in row if is_value(cell)), default=0)
    if max(bits - 1, width - _SPARE_COLUMNS) > MAX_LENGTH:
        raise LimitError(f"an input has at most {MAX_LENGTH} bits, and the first rows have more")
    return mark, width, sample


def _header(
    rows: list[Record],
    given: bool | None,
    numeric: bool,
    names: Collection[str],
    values: Collection[str],
) -> Record:
    """The header's line number and cells, or 0 and no cells."""
    table = [cells for _, cells in rows]
    verdicts = [is_header(table[0], table[1:], values)] if rows else [False]
    for at, (number, cells) in enumerate(rows[:10]):
        verdicts += [is_header(cells, table[at + 1 :], values)] if at else []
        # A title with the table's number of cells has gaps, or is words above a table of numbers.
        gaps = any(cells[1:].count("") > below[1:].count("") for below in table[at + 1 : at + 2])
        is_title = gaps or (numeric and not has_known_name(cells))
        is_sure = verdicts[at] and not gaps and (has_known_name(cells) or "" in table[at - 1][1:])
        if is_sure or (names and {*map(plain, names)} <= {*map(plain, cells)}):
            return number, cells
        if verdicts[at] is False or not is_title:
            break
    if verdicts[0] is None and not given:
        raise HeaderError(
            f"line {rows[0][0]}: {quoted(', '.join(table[0]))} may name the columns or be a row; "
            "say which with --header or --no-header"
        )
    return rows[0] if rows and (given or verdicts[0]) else (0, [])


def _is_ruling(cells: list[str], separator: str | None) -> bool:
    """Whether a line only rules off the others, as in Markdown or aligned text."""
    return separator in (None, "|") and all(map(_RULING.fullmatch, filter(None, cells)))


def _misfit(line: str, cells: list[str], heads: list[str], width: int) -> str:
    if cells[:width] == heads:
        return "the header stands here again; remove it, or give --header if this is a row"
    count = len(cells) if any(cells[1:]) else 1
    cure = "check its quotes" if '"' in line else "mend it, or start a comment with '# '"
    has = f"{count} cell{'s' * (count > 1)}"
    return f"{quoted(line)} is not a row: it has {has} where the table has {width}; {cure}"
