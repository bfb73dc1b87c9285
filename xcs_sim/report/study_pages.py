"""Writing a study's report: Markdown for a code host, and HTML that needs no other file."""

import base64
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from xcs_sim.report.figures import png, save_vectors
from xcs_sim.report.methods import settings_table
from xcs_sim.report.pages import versions, write_page
from xcs_sim.report.study_document import (
    Block,
    Grid,
    Image,
    Link,
    Links,
    study_blocks,
)
from xcs_sim.report.study_index import (
    CLAIMS_FOLDER,
    claims_blocks,
    index_blocks,
    load_saved,
    saved_tables,
)
from xcs_sim.studies.study import VERDICTS, Findings, Plot, Sheet
from xcs_theory.atomic import write_file
from xcs_theory.display import cell, write_csv

_DPI = 110
_MARKS = {"title": "# ", "heading": "## ", "subheading": "### ", "paragraph": "", "note": "> "}


def _inline(value: object) -> str:
    if isinstance(value, Link):
        return f"[{_inline(value.text)}]({value.target}{'README.md' * value.target.endswith('/')})"
    if isinstance(value, str) and value in VERDICTS:
        return f"**{value}**" if value == "fails" else value
    parts = cell(value).split("`")
    parts[::2] = [re.sub(r"[\\*<~$]|(?<=\])\(", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)


def _markdown(block: Block) -> str:
    if isinstance(block, Grid):
        rows = [block.header, ["---"] * len(block.header), *block.rows]
        cells = ([_inline(value).replace("|", r"\|") for value in row] for row in rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    if isinstance(block, Image):
        return f"![{_inline(block.text)}]({block.file})"
    if isinstance(block, Links):
        return f"{block.label}: {', '.join(map(_inline, block.links))}."
    if block.kind == "command":
        return f"```console\n$ {block.text}\n```"
    return _MARKS[block.kind] + _inline(block.text)


def _write_markdown(folder: Path, blocks: Iterable[Block]) -> None:
    footer = ", ".join(f"{name} {number}" for name, number in versions().items())
    text = "\n\n".join([*map(_markdown, blocks), f"Made with {footer}.\n"])
    write_file(folder / "README.md", text)


def _write_html(folder: Path, blocks: Iterable[Block], images: Mapping[str, bytes]) -> Path:
    encoded = {file: base64.b64encode(image).decode() for file, image in images.items()}
    listed = [(type(block).__name__, block) for block in blocks]
    return write_page(
        folder / "index.html", "study.html.j2", blocks=listed, images=encoded, verdicts=VERDICTS
    )


def write_study_report(
    findings: Findings, folder: Path | str, markdown: Path | str | None = None
) -> Path:
    """Write a study's `findings` under `folder`, bring the index up to date, and return its path.

    With `markdown`, the Markdown pages and their PNG figures go under that folder instead.
    """
    html_root, markdown_root = Path(folder), Path(markdown or folder)
    plots = [e for e in findings.exhibits if isinstance(e, Plot)]
    images = {f"{plot.name}.png": png(plot.figure, _DPI) for plot in plots}
    tables = [e for e in findings.exhibits if isinstance(e, Sheet)]
    ran = {
        "experiments": findings.experiments,
        "robustness-experiments": findings.rerun_experiments,
    }
    tables += [Sheet(name, name, *settings_table(own)) for name, own in ran.items() if own]
    tables += saved_tables(findings)
    for root in {html_root, markdown_root}:
        for table in tables:
            write_csv(root / findings.name / f"{table.name}.csv", table.header, table.rows)

    blocks = list(study_blocks(findings, [f"{table.name}.csv" for table in tables[:-1]]))
    for file, image in images.items():
        write_file(markdown_root / findings.name / file, image)
    for plot in plots:
        save_vectors(plot.figure, html_root / findings.name / plot.name)
    _write_markdown(markdown_root / findings.name, blocks)
    _write_html(html_root / findings.name, blocks, images)
    return write_index(html_root, markdown_root)


def write_index(html_root: Path, markdown_root: Path) -> Path:
    """Write each folder's index from the studies in it, and return the path of the HTML one."""
    saved = load_saved(markdown_root)
    _write_markdown(markdown_root / CLAIMS_FOLDER, claims_blocks(saved))
    _write_markdown(markdown_root, index_blocks(saved))
    saved = load_saved(html_root)
    _write_html(html_root / CLAIMS_FOLDER, claims_blocks(saved), {})
    return _write_html(html_root, index_blocks(saved), {})
