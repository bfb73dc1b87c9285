"""Values as people read them: in a terminal, a notebook or a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from xcs_theory.atomic import replacing


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"
    return str(value)


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 run" and "2,000 runs". Give the `plural` where it is not the noun with an s."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def listed(items: Iterable[object], last: str = "and") -> str:
    """Such as "a, b and c"."""
    names = list(map(str, items))
    return f" {last} ".join([", ".join(names[:-1]), names[-1]] if names[1:] else names)


def guarded(value: object) -> object:
    """A value for a CSV file. Text that a spreadsheet would run gets a leading quote."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + value
    return None if value != value else value


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None and NaN become empty cells, and text is `guarded`."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(guarded, header))
        writer.writerows(map(guarded, row) for row in rows)


def write_records(path: Path, records: Sequence[Mapping[str, object]]) -> None:
    """As `write_csv`, for records that all have the first one's keys in its order."""
    write_csv(path, list(records[0]), (list(record.values()) for record in records))
