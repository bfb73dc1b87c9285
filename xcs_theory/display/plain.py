"""A document's blocks as text for a terminal, and as Markdown."""

import re
import textwrap
from collections.abc import Iterable

from xcs_theory.display import cell
from xcs_theory.display.document import Block, Details, Grid, Image, Link, Links, Styled, Text

_WIDTH = 100
_MARKS = {"title": "# ", "heading": "## ", "subheading": "### ", "note": "> "}


def as_text(blocks: Iterable[Block]) -> str:
    """Figures are left out. A blank line parts the blocks, but for lines of small print."""
    text, was_aside = "", False
    for block in blocks:
        if not isinstance(block, Image):
            is_aside = isinstance(block, Text) and block.kind == "aside"
            text += ("\n" if is_aside and was_aside else "\n\n") + _text(block)
            was_aside = is_aside
    return text.lstrip("\n")


def _text(block: Text | Links | Grid | Details) -> str:
    if isinstance(block, Grid):
        return _aligned(block)
    if isinstance(block, Links):
        return f"{block.label}: {', '.join(link.target for link in block.links)}"
    if isinstance(block, Text) and block.kind in ("command", "verbatim", "aside"):
        return block.text
    words = block.summary if isinstance(block, Details) else block.text
    return textwrap.fill(words, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _aligned(grid: Grid) -> str:
    """Nothing is cut or read as markup, so long conditions and names survive."""
    lines = [list(map(cell, row)) for row in ([grid.header] if grid.header else []) + [*grid.rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if grid.header:
        lines.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, blocks))


def _markdown(block: Block) -> str:
    if isinstance(block, Grid):
        header = block.header or [""] * len(block.rows[0])
        rows = [header, ["---"] * len(header), *block.rows]
        cells = ([_inline(value).replace("|", r"\|") for value in row] for row in rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    if isinstance(block, Image):
        return f"![{_inline(block.description)}]({block.name}.png)"
    if isinstance(block, Links):
        return f"{block.label}: {', '.join(map(_inline, block.links))}."
    if isinstance(block, Details):
        return as_markdown([Text("paragraph", block.summary), *block.blocks])
    if block.kind in ("command", "verbatim"):
        opening = "```console\n$ " if block.kind == "command" else "```\n"
        return f"{opening}{block.text}\n```"
    return _MARKS.get(block.kind, "") + _inline(block.text)


def _inline(value: object) -> str:
    if isinstance(value, Link):
        return f"[{_inline(value.text)}]({value.target}{'README.md' * value.target.endswith('/')})"
    if isinstance(value, Styled) and value.style in ("strong", "fails"):
        return f"**{_inline(value.text)}**"
    parts = cell(value).split("`")
    parts[::2] = [re.sub(r"[\\*<~$]|(?<=\])\(", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)
