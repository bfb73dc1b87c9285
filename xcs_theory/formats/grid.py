"""Delimited or aligned text, split into named columns of cells.

A file is a title, a header, the rows and a caption, and all but the rows may be missing. Comments
and ruled lines may stand anywhere. A line that could be a damaged row is never passed over: that
would turn its input into a don't-care.
"""

import csv
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from xcs_theory.errors import InputError, LimitError
from xcs_theory.formats import lines as kind
from xcs_theory.formats.files import HEAD, LineError, notify, quoted
from xcs_theory.problems.table import MAX_LENGTH

# A file's shape is told from its first lines, and its delimiter and width from its first rows.
_HEAD_LINES, _VOTING_ROWS = 1000, 25
_SPARE_COLUMNS = 20
_MARKS = ";\t|,"
_INDEX_NAMES = ("", "#", "id", "index", "row", "unnamed: 0", "instanceid", "instance id")

Result = TypeVar("Result")
Vote = TypeVar("Vote", bound=Hashable)


def plain(name: str) -> str:
    """A column's name, as names are compared."""
    return " ".join(name.lower().replace("_", " ").split())


@dataclass(frozen=True)
class Grid:
    """`names` is None without a header. `lines` holds each row's number, counted in `unit`s.

    Where columns have types, `declared` lists the nominal ones' values, and `measured` the columns
    of real numbers. `short_line` is the first line that left its last cells out.
    """

    names: tuple[str, ...] | None
    columns: tuple[list[str], ...]
    lines: list[int]
    delimiter: str | None = None
    unit: str = "line"
    declared: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    measured: Sequence[int] = ()
    short_line: int | None = None

    @cached_property
    def header(self) -> tuple[str, ...]:
        """The plain names, which are empty without a header."""
        return tuple(map(plain, self.names or [""] * len(self.columns)))

    def find(self, *names: str) -> int | None:
        """The column with one of these plain names."""
        found = [place for place, name in enumerate(self.header) if name in names]
        if len(found) > 1:
            raise InputError(f"{self.called(found[:2])} mean the same; remove or rename one")
        return found[0] if found else None

    def numbers_rows(self, column: int) -> bool:
        """Whether a column is an index, as pandas and R write one: its values all differ."""
        named = self.names and len(self.columns) > 2 and self.header[column] in _INDEX_NAMES
        return bool(named) and len(set(self.columns[column])) == len(self.lines)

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


class _Line(NamedTuple):
    number: int
    text: str


def read_grid(text: str, use: Callable[[Grid], Result]) -> Result:
    """What `use` makes of the text's grid. Of several bad lines, the error names the first."""
    grid, damage = _split_file(text.split("\n"))
    if damage is None:
        return use(grid)
    try:
        if grid.lines:
            use(grid)
    except LineError as earlier:
        damage = earlier
    except InputError:
        pass  # The rows above the damage are only a part of the table.
    raise damage


def _split_file(lines: list[str]) -> tuple[Grid, LineError | None]:
    """The rows down to the first line that is out of shape, and the error for that line."""
    head = _head(lines)
    content = [line for line in head if not kind.is_comment(line.text)]
    if not content:
        return Grid(None, (), []), None
    start = _some_early_row(content)
    delimiter = _commonest(
        _delimiter(content[max(start - 1, 0)].text, row.text)
        for row in content[start : start + _VOTING_ROWS] or content[-1:]
    )
    split = [_cells(line.text, delimiter) for line in content]
    start = _first_row(content, split, start)
    rows = split[start : start + _VOTING_ROWS]
    if not rows:
        return Grid(tuple(split[-1]), tuple([] for _ in split[-1]), []), None
    _require_length(rows[0])

    first = content[start].number
    above = [line for line in head if line.number < first]
    names = _header(above, rows, delimiter)
    if start and not names:
        _note_skipped(content[start - 1])
    width = len(names) if names else _commonest(map(len, rows))
    cells: list[str] = []
    numbers: list[int] = []
    damage = short = None
    try:
        for number, row in _rows(lines, first, delimiter, width, names):
            if len(row) < width:
                row += [""] * (width - len(row))
                short = short or number
            # A large table repeats a few words, which are then held once.
            cells += map(sys.intern, row)
            numbers.append(number)
    except LineError as error:
        damage = error
    columns = [list(map(str.strip, cells[place::width])) for place in range(width)]
    used = [at for at in range(width) if (names and names[at]) or any(columns[at])]
    grid = Grid(None, tuple(columns[at] for at in used), numbers, delimiter, short_line=short)
    return replace(grid, names=tuple(names[at] for at in used)) if names else grid, damage


def _note_skipped(line: _Line) -> None:
    """Tell of a title or caption beside the rows, which might be a row damaged past knowing."""
    if not kind.is_caption(line.text):
        notify("Line %d is no row, and is left out: %s.", line.number, quoted(line.text.strip()))


def _commonest(votes: Iterable[Vote]) -> Vote:
    return Counter(votes).most_common(1)[0][0]


def _head(lines: list[str]) -> list[_Line]:
    head, size = [], 0
    for line in map(_Line._make, enumerate(lines, 1)):
        if len(line.text) > HEAD:
            raise LimitError(f"line {line.number} is past the limit of {HEAD:,} characters")
        if not kind.is_blank(line.text):
            head.append(line)
            size += len(line.text) * (not kind.is_comment(line.text))
        if (len(head) >= _HEAD_LINES and size) or size > 4 * HEAD:
            break
    return head


def _some_early_row(content: list[_Line]) -> int:
    """The place of the first line that is plainly a row."""
    texts = [line.text for line in content]
    for place, text in enumerate(texts):
        if kind.is_row(text) and not _is_title(text, texts[place + 1 :]):
            return place
    # In a table of words, the second line of the usual width is a row, with or without a header.
    # Names and values may have several words, so cells are counted if most lines have them.
    widths = [max(sum(map(bool, _cells(text, mark))) for mark in _MARKS) for text in texts]
    if 2 * sum(width > 1 for width in widths) <= len(widths):
        widths = [len(kind.words(text)) for text in texts]
    usual = _commonest(widths)
    alike = [place for place, width in enumerate(widths) if width == usual]
    return alike[1] if len(alike) > 1 else len(texts)


def _is_title(text: str, below: list[str]) -> bool:
    """Whether a line that reads as a row, such as "11 multiplexer", stands above the header."""
    if not below or not kind.names_columns(below[0]) or kind.is_row(below[0]):
        return False
    last = kind.words(text)[-1]
    return bool(last.strip("01#*-")) and all(kind.words(row)[-1:] != [last] for row in below)


def _delimiter(above: str, row: str) -> str | None:
    """The mark that splits a row and the line above alike, or else the one after its first cell.

    None stands for any run of spaces and tabs.
    """
    for mark in _MARKS:
        cells = _cells(row, mark)
        padded = mark == "\t" and "" in cells
        if above != row and len(_cells(above, mark)) == len(cells) > 1 and not padded:
            return mark
    for mark in ",;|\t":
        first, *others = _cells(row, mark)
        alone = len(kind.words(first)) < 2 or row.lstrip().startswith(f'"{first}"')
        if others and alone and not (mark == "\t" and "" in others):
            return mark
    return None


def _cells(text: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return text.replace('"', " ").split()
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _first_row(content: list[_Line], split: list[list[str]], start: int) -> int:
    """Go up from a plain row over the lines that are rows too, however damaged."""
    # Rows of words, such as y and n, are known only by their vocabulary.
    wordy = [kind.words(line.text) for line in content[start:] if not kind.is_row(line.text)]
    vocabulary = set(chain(*wordy)) if 2 * len(wordy) > len(split) - start else set()
    while 0 < start < len(split):
        text = content[start - 1].text
        if kind.counts_columns(text) or kind.is_caption(text):
            break
        # Values may be called as columns are, but hardly "class" or "label".
        if wordy and (set(kind.CLASS_NAMES) - vocabulary) & set(map(str.lower, split[start - 1])):
            break
        under_header = start > 1 and _is_known_header(split[start - 2], len(split[start]))
        words = kind.words(text)
        if not (
            _shares_cells(split[start - 1], split[start:])
            or (under_header and "".join(words)[:1].isdigit())
            or 2 * sum(word in vocabulary for word in words) >= max(len(words), 4)
        ):
            break
        start -= 1
    return start


def _shares_cells(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a line holds what the rows hold in the same columns, as no header does."""
    others = [row for row in rows if len(row) == len(cells) and row != cells]
    shared = [
        cell
        for place, cell in enumerate(cells)
        if cell and any(row[place].lower() == cell.lower() for row in others)
    ]
    # A letter or two proves nothing: X,Y,F is a header.
    letters = all(len(cell) == 1 and cell.isalpha() for cell in shared)
    return not letters or len(shared) >= min(3, len(cells))


def _is_known_header(cells: list[str], width: int) -> bool:
    return len(cells) == width and not kind.COLUMN_NAMES.isdisjoint(map(str.lower, cells))


def _require_length(first_row: list[str]) -> None:
    """Refuse too long an input before the rest of the file is read."""
    length = max((len(cell) for cell in first_row if not cell.strip("'01#*-")), default=0)
    if max(length - 1, len(first_row) - _SPARE_COLUMNS) > MAX_LENGTH:
        raise LimitError(f"an input has at most {MAX_LENGTH} bits, and the first row has more")


def _header(above: list[_Line], rows: list[list[str]], delimiter: str | None) -> list[str] | None:
    """The names on the last line above the rows, unless that is a title."""
    lines = [line for line in above if not kind.is_comment(line.text)][-1:]
    # NumPy writes its header as a comment.
    lines += [line for line in above[-1:] if line not in lines and kind.names_columns(line.text)]
    filled = _commonest(tuple(at for at, cell in enumerate(row) if cell) for row in rows)
    for number, text in lines:
        commented = kind.is_comment(text)
        names = _cells(text.lstrip()[1:].lstrip() if commented else text, delimiter)
        named = [at for at, name in enumerate(names) if name]
        known = kind.COLUMN_NAMES.intersection(map(str.lower, names))
        if len(named) < 2 or (kind.is_caption(text) and not known):
            continue
        # An index may go unnamed, and a delimited row may leave its last cells out.
        ragged = known and delimiter and not any(map(kind.is_value, names))
        fits = named[-1] < max(map(len, rows)) or ragged
        if fits and set(filled[1:]) <= set(named):
            return names[: named[-1] + 1]
        if known and not commented and (delimiter or 2 * len(known) > len(named)):
            raise InputError(
                f"line {number}: the header has {len(named)} names, which do not fit the rows' "
                f"{len(filled)} cells; put one name above each column"
            )
    return None


def _records(
    lines: list[str], first: int, delimiter: str | None
) -> Iterator[tuple[int, list[str]]]:
    """Each record's line number and cells. A quoted cell may run over several lines."""
    rest = islice(lines, first - 1, None)
    if delimiter is None:
        yield from enumerate((_cells(line, None) for line in rest), first)
        return
    # A stray quote in a comment must not swallow the rows below it.
    uncommented = ("" if '"' in line and kind.is_comment(line) else line for line in rest)
    reader = csv.reader(uncommented, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        message = f"line {number} is not a row of cells ({error}); check its quotes"
        raise LineError(message, number) from None


def _rows(
    lines: list[str], first: int, delimiter: str | None, width: int, names: list[str] | None
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells, which are at most `width`."""
    caption = 0
    openings = set()
    for number, cells in _records(lines, first, delimiter):
        text = lines[number - 1]
        if len(cells) == width and text[0].isdigit() and not caption:
            yield number, cells
            continue
        cells = [cell.strip() for cell in cells]
        repeats_header = cells[:width] == names
        if kind.is_blank(text) or kind.is_comment(text) or repeats_header:
            continue
        if number > first and cells[0] not in openings and _is_prose(text, cells, width):
            if not caption:
                caption = number
                _note_skipped(_Line(number, text))
            continue
        if caption:
            raise LineError(
                f"line {caption}: {quoted(lines[caption - 1])} is not a row, and rows follow it; "
                "mend it, or start it with '# ' to make it a comment",
                caption,
            )
        if any(cells[width:]) or (len(cells) < width and delimiter is None):
            raise LineError(
                f"line {number} has {len(cells)} cells where the table has {width}; give every "
                "row the same columns, and quote a number that holds a comma",
                number,
            )
        if cells[0]:
            openings.add(cells[0])
        yield number, cells[:width]


def _is_prose(text: str, cells: list[str], width: int) -> bool:
    if kind.is_caption(text):
        return True
    if sum(map(bool, cells)) == width - (len(cells) >= width and text.lstrip()[0] == "|"):
        return False
    if len(cells) == width and sum(map(bool, cells)) > 1:
        return False  # A row of words, with a value missing.
    has_word = any(word[:2].isalpha() and word[1:] for word in kind.words(text))
    return has_word and not kind.is_row(text)
