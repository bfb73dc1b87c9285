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

from xcs_theory.display import listed
from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats.files import HEAD, LineError, quoted
from xcs_theory.formats.headers import has_known_name, is_header, is_under_title, is_value, plain
from xcs_theory.problems.table import MAX_LENGTH

# A table's shape is told from this many of its first lines.
_SAMPLE = 300
_SPARE_COLUMNS = 20
_INDEX_NAMES = ("", "#", "id", "index", "row", "unnamed: 0", "instanceid", "instance id")
# In a line that spaces separate, only a quoted cell or a decimal comma holds another separator.
_SPACED = re.compile(r'(?:"[^"]*"|(?<!\S)[^\s,;|"]*\d,\d+(?!\S)|[^,;|"])*+')
_RULING = re.compile(r"(?!\++$)[-=_:+|─ ]{3,}")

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
            cure = "pick one with --class" if "class" in names else "remove or rename one"
            raise InputError(f"{self.called(found[:2])} have names that mean the same; {cure}")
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
        numbered = "" if all(self.header[c] for c in columns[:8]) else " (counting from 0)"
        return f"the column{'s' * (len(names) > 1)} {listed(names)}{numbered}"

    def fault(self, column: int, text: str, cause: str) -> LineError:
        """The error for the first cell of a column that holds `text`."""
        line = self.lines[self.columns[column].index(text)]
        cell = quoted(text) if text else "an empty cell"
        return LineError(f"{self.unit} {line}: {cell} {cause}", line)


def read_grid(
    text: str, header: bool | None = None, names: Collection[str] = (), values: Collection[str] = ()
) -> Grid:
    """The text's grid. Unless `header` says whether there is one, the `names` that a header would
    hold and the `values` that a row may hold help to tell."""
    lines = io.StringIO(text).readlines()
    shape = _Shape(lines)
    width = shape.width
    start, heads = (0, []) if header is False else shape.header(header, names, values)
    flat: list[str] = []
    numbers, others = [], []
    for number, cells in _records(lines, shape.separator):
        is_row = len(cells) == width > 1 and cells[0][:1].isalnum() and cells[-1] != ""
        if not is_row:
            cells = list(map(str.strip, cells))
            if is_row := shape.is_row(cells):
                del cells[width:]
        if is_row and number > start and (header or cells != heads):
            flat += map(sys.intern, cells)  # A large table repeats a few words.
            numbers.append(number)
        elif number != start and any(cells):
            others.append((number, cells))
    if (joined := "".join(flat)).split(maxsplit=1) != [joined]:  # Some cell holds a space.
        flat = list(map(str.strip, flat))
    seen = set(flat if others else ()) - {"", "#"}
    for number, cells in others:
        line = lines[number - 1].strip()
        if number < start or not numbers or _is_ruling(cells) or (shape.numeric and cells == heads):
            continue
        if cells == heads:
            cure = "remove it or, if it is a row, give --header or --no-header"
            raise LineError(f"line {number} repeats the first line; {cure}", number)
        among_rows = (start or numbers[0]) < number < numbers[-1]
        words = cells if any(cells[1:]) else line.split() * (len(line.split()) == width)
        like_header = number < numbers[0] and has_known_name(words)
        out_of_place = line[0] != "#" and (among_rows or (like_header and header is not False))
        if out_of_place or _is_damaged_row(line, cells if shape.separator else cells[:1], seen):
            count = len(cells) if any(cells[1:]) else 1
            cause = f"it has {count} cell{'s' * (count > 1)} where the table has {width}"
            cure = "check its quotes" if '"' in line else "correct it, or start a comment with '# '"
            raise LineError(f"line {number}: {quoted(line)} is not a row: {cause}; {cure}", number)
    columns = [flat[place::width] for place in range(width)]
    used = [at for at in range(width) if (heads and heads[at]) or any(columns[at])]
    kept = tuple(heads[at] for at in used) if heads else None
    skipped = [number for number, _ in others]
    return Grid(kept, tuple(columns[at] for at in used), numbers, shape.separator, skipped=skipped)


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


def _separator(lines: list[str]) -> tuple[str | None, int]:
    """The separator that splits the most lines into one number of cells, and that number."""
    head = list(islice((line for line in lines if line.strip(' \t\n,;|"')), _SAMPLE))
    if max(map(len, head), default=0) > HEAD:
        raise LimitError(f"a line is past the limit of {HEAD:,} characters")
    head = [line for line in head if not re.match(r"#+ +[^\W\d]{2}", line)] or head
    tabbed = [line for line in head if "\t" in line]
    spaced = list(filter(_SPACED.fullmatch, tabbed if 2 * len(tabbed) > len(head) else head))
    sizes = {len(cells) for _, cells in _records(head, None)}
    if spaced and len(sizes) == 1 and not re.search(r"[,;|] |\t", "".join(head)):
        spaced = head  # Spaces split every line alike, so the other marks are parts of values.
    votes = []
    for mark in ("\t", ";", ",", "|", None, " "):
        records = _records(spaced if mark in (None, " ") else head, mark)
        for size, count in Counter(len(cells) for _, cells in records if cells[1:]).items():
            # In a tie, commas between tabs or semicolons are decimal commas.
            votes.append(((count, mark in ("\t", ";"), mark != " ", size), mark))
    (*_, size), mark = max(votes, key=lambda vote: vote[0], default=((1,), None))
    return mark, size


class _Shape:
    """What the first lines show. `width` does not count empty columns on the right, and `numeric`
    says that most lines start with bits or a number."""

    def __init__(self, lines: list[str]) -> None:
        self.separator, size = _separator(lines)
        records = (record for record in _records(lines, self.separator) if any(record[1]))
        self.sample = [(n, list(map(str.strip, cells))) for n, cells in islice(records, _SAMPLE)]
        rows = [cells for _, cells in self.sample if len(cells) == size and any(cells[1:])]
        self.width = next((at + 1 for at in range(size)[::-1] if any(r[at] for r in rows)), size)
        self.values = {cell for row in rows for cell in row}
        digits = sum(is_value(row[0]) and any(map(str.isdigit, row[0])) for row in rows)
        self.numeric = 2 * digits > len(rows)
        bits = max((len(cell) for row in rows[:9] for cell in row if is_value(cell)), default=0)
        if max(bits - 1, self.width - _SPARE_COLUMNS) > MAX_LENGTH:
            raise LimitError(f"an input has at most {MAX_LENGTH} bits, and the rows have more")

    def is_row(self, cells: list[str]) -> bool:
        if len(cells) < self.width or any(cells[self.width :]) or not any(cells):
            return False
        if self.separator in (None, " ", "|") and _is_ruling(cells):
            return False
        if self.numeric and cells[0][:2] == "# " and not is_value(cells[0]):
            return has_known_name(cells)  # Among numbers, other words after # are a comment.
        # A spreadsheet pads a title or a footer with empty cells.
        first, *others = filter(None, cells)
        return bool(others or cells[self.width - 1] or first in self.values)

    def header(self, given: bool | None, names: Collection[str], values: Collection[str]) -> Record:
        """The header's line number and cells, or 0 and no cells."""
        rows = [(n, cells[: self.width]) for n, cells in self.sample if self.is_row(cells)]
        table, verdicts = [cells for _, cells in rows], []
        if [row[0] for row in table[:2]] == ["1", "2"]:
            above = dict(self.sample).get(rows[0][0] - 1, [])
            if len(above) + 1 == self.width and has_known_name(above):
                return rows[0][0] - 1, ["", *above]  # R gives its row numbers no name.
        for at, (number, cells) in enumerate(rows[:10]):
            if names and {*map(plain, names)} <= {*map(plain, cells)}:
                return number, cells
            verdicts.append(is_header(cells, table[at + 1 :], values))
            if at and verdicts[-1] and is_under_title(table[at - 1], cells, table[at + 1 :]):
                return number, cells
            if verdicts[-1] is False or (has_known_name(cells) and all(cells[1:])):
                break
        if rows and verdicts[0] is None and not given:
            line = f"line {rows[0][0]}: {quoted(', '.join(table[0]))}"
            cure = "say which with --header or --no-header"
            raise HeaderError(f"{line} may name the columns or be a row; {cure}")
        return rows[0] if rows and (given or verdicts[0]) else (0, [])


def _is_ruling(cells: list[str]) -> bool:
    """Whether a line only rules off the others, as in Markdown or aligned text."""
    return all(map(_RULING.fullmatch, filter(None, cells)))


def _is_damaged_row(line: str, cells: list[str], seen: set[str]) -> bool:
    """Whether a line of another shape holds what the rows hold."""
    words = re.findall(r'[^\s,;|"]+', line.removeprefix("# "))
    known = sum(word in seen or not word.strip("01#*-") for word in words)
    return 2 * known > len(words) or (line[:2] != "# " and not seen.isdisjoint(cells))
