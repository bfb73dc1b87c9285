"""A result as headings, tables, figures and notes, for a terminal, a notebook or a page."""

import copyreg
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class Text(NamedTuple):
    """`answer` is the result in a sentence, `note` a warning, and `aside` small print.
    A `command` and `verbatim` text keep their lines as they are."""

    kind: Literal[
        "title",
        "heading",
        "subheading",
        "answer",
        "paragraph",
        "note",
        "aside",
        "command",
        "verbatim",
    ]
    text: str


class Styled(NamedTuple):
    """A table's cell that stands out."""

    text: str
    style: Literal["strong", "holds", "fails", "inconclusive"]

    def __str__(self) -> str:
        return self.text


_VERDICTS = {word: Styled(word, word) for word in ("holds", "fails", "inconclusive")}


class Link(NamedTuple):
    """A `target` that ends in / is a folder's page."""

    text: str
    target: str

    def __str__(self) -> str:
        return self.text


class Links(NamedTuple):
    label: str
    links: Sequence[Link]


class Grid(NamedTuple):
    """A table. Its cells are values, Styled text or Links. On a page, the cells of `numbers` stay
    on one line, as do all but the last of `claims`, and `rules` are set in a fixed width."""

    header: Sequence[str] | None
    rows: Sequence[Sequence[object]]
    style: Literal["", "numbers", "claims", "rules"] = ""

    @classmethod
    def of(cls, records: Sequence[Mapping[str, object]]) -> "Grid":
        return cls(list(records[0]), [list(record.values()) for record in records])


class Image(NamedTuple):
    """The figure that is saved beside the page as `name`.pdf and `name`.svg. A page holds the `png`
    itself if there is one."""

    name: str
    description: str
    png: bytes | None = None
    caption: str = ""
    narrow: bool = False


class Details(NamedTuple):
    """Blocks that a page shows on request. A terminal shows only the `summary`."""

    summary: str
    blocks: Sequence["Block"]


Block = Text | Links | Grid | Image | Details


def paragraph(text: str) -> Text:
    return Text("paragraph", text)


def notes(texts: Iterable[str]) -> list[Text]:
    return [Text("note", text) for text in texts]


def _with_verdicts(block: Block) -> Block:
    if not isinstance(block, Grid):
        return block
    return block._replace(rows=[[_VERDICTS.get(str(v), v) for v in row] for row in block.rows])


class Document:
    """Text is always shown as it is, unless it is our own `prose`, with code in backticks and
    verdicts in its tables."""

    def __init__(self, blocks: Iterable[Block], prose: bool = False) -> None:
        self.blocks, self.prose = tuple(map(_with_verdicts, blocks) if prose else blocks), prose

    def text(self) -> str:
        """For a terminal."""
        from xcs_theory.display.plain import as_text

        return as_text(self.blocks)

    def markdown(self) -> str:
        from xcs_theory.display.plain import as_markdown

        return as_markdown(self.blocks)

    def html(self, footer: str | None = None) -> str:
        """With a `footer`, a whole page that needs no other file. Without, a notebook's cell."""
        from xcs_theory.display.pages import as_html

        return as_html(self.blocks, self.prose, footer)


def _read_only(items: dict[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(items)


# Results hold read-only mappings, which Python does not copy or pickle by itself.
copyreg.pickle(MappingProxyType, lambda mapping: (_read_only, (dict(mapping),)))


class Result(ABC):
    """What every result offers. It prints as its command does, and shows so in a notebook."""

    @abstractmethod
    def blocks(self) -> Iterable[Block]:
        """The result as a person reads it."""

    @abstractmethod
    def records(self) -> Iterable[dict[str, Any]]:
        """The rows of `to_frame`."""

    def to_frame(self) -> "pd.DataFrame":
        """The result's main table."""
        import pandas as pd

        return pd.DataFrame(self.records())

    def __str__(self) -> str:
        return Document(self.blocks()).text()

    def _repr_html_(self) -> str:
        return Document(self.blocks()).html()
