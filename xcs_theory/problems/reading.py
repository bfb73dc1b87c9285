"""What was read from a table: its rows, the role of each column, and what was left out."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xcs_theory.display import counted

_LISTED = 6


@dataclass(frozen=True)
class Reading:
    """A test set is read as this table was.

    `names` is the header, with an empty name for each column that has none. `inputs`, `class_` and
    `dropped` are columns' places; a transition table has no class. `skipped` lists the lines that
    were no rows, and `unlabelled` counts the rows that were left out because they have no class.
    """

    rows: int
    attributes: tuple[str, ...]
    names: tuple[str, ...]
    inputs: tuple[int, ...]
    class_: int | None
    dropped: tuple[int, ...]
    skipped: tuple[int, ...]
    unlabelled: int
    options: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """A column is given by its name or, if it has none, by its number from 0."""
        return {
            "rows": self.rows,
            "attributes": list(self.attributes),
            "class": None if self.class_ is None else self.names[self.class_] or self.class_,
            "dropped": [self.names[column] or column for column in self.dropped],
            "skipped_lines": list(self.skipped),
            "rows_without_class": self.unlabelled,
        }

    def __str__(self) -> str:
        text = f"{counted(self.rows, 'row')} of {counted(len(self.attributes), 'attribute')}"
        text += f" ({_listed(self.attributes)})" if any(self.names) else ", with no header"
        if self.class_ is not None:
            text += f"; the class is {self._columns([self.class_])}"
        left_out = [
            self.dropped and self._columns(self.dropped),
            self.skipped and f"line{'s' * (len(self.skipped) > 1)} {_listed(self.skipped)}",
            self.unlabelled and f"{counted(self.unlabelled, 'row')} with no class",
        ]
        return f"{text}; left out: {' and '.join(map(str, filter(None, left_out))) or 'nothing'}"

    def tell(self, source: str) -> None:
        """Log one line. It is a warning if something was left out, so that Python shows it too."""
        level = logging.WARNING if self.dropped or self.skipped or self.unlabelled else logging.INFO
        logging.getLogger("xcslab").log(level, "Read %s: %s.", source, self)

    def _columns(self, columns: Sequence[int]) -> str:
        called = [repr(self.names[column]) if self.names[column] else column for column in columns]
        numbering = "" if all(self.names[column] for column in columns) else " (counting from 0)"
        return f"the column{'s' * (len(columns) > 1)} {_listed(called)}{numbering}"


def _listed(items: Sequence[object]) -> str:
    shown = [*items[: _LISTED - 2], "...", items[-1]] if len(items) > _LISTED else items
    return " ".join(", ".join(map(str, shown)).split())
