"""Writing a study's report: Markdown for a code host, and HTML that needs no other file."""

from collections.abc import Iterable
from pathlib import Path

from xcs_sim.report.methods import settings_table
from xcs_sim.report.pages import made_with, write_document
from xcs_sim.report.study_document import study_blocks
from xcs_sim.report.study_index import (
    CLAIMS_FOLDER,
    claims_blocks,
    index_blocks,
    load_saved,
    saved_tables,
)
from xcs_sim.studies.study import Findings, Plot, Sheet
from xcs_theory.atomic import write_file
from xcs_theory.display import write_csv
from xcs_theory.display.document import Block, Document
from xcs_theory.display.figures import publish

_DPI = 110


def _write_markdown(folder: Path, blocks: Iterable[Block]) -> None:
    text = Document(blocks, prose=True).markdown()
    write_file(folder / "README.md", f"{text}\n\n{made_with()}\n")


def _write_html(folder: Path, blocks: Iterable[Block]) -> Path:
    return write_document(folder, Document(blocks, prose=True))


def write_study_report(
    findings: Findings, folder: Path | str, markdown: Path | str | None = None
) -> Path:
    """Write a study's `findings` under `folder`, bring the index up to date, and return its path.

    With `markdown`, the Markdown pages and their PNG figures go under that folder instead.

    The index has the first sentence of each study's headline, and `all-claims/` the counts of
    verdicts. A study's own folder has its page, each figure as PNG, PDF and SVG, and these tables:

    - `verdicts.csv`: each claim, with its rule, estimate and interval.
    - `experiments.csv`, `robustness-experiments.csv`: each experiment's problem, and the settings
      that vary.
    - `study.csv`: its row in the index, with this layout's version. Version 1 is still read.
    - Other CSV files have the numbers behind the page's tables and figures.
    """
    html_root, markdown_root = Path(folder), Path(markdown or folder)
    plots = [e for e in findings.exhibits if isinstance(e, Plot)]
    images = {
        plot.name: publish(plot.figure, html_root / findings.name / plot.name, plot.title, dpi=_DPI)
        for plot in plots
    }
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

    blocks = list(study_blocks(findings, [f"{table.name}.csv" for table in tables[:-1]], images))
    for name, image in images.items():
        write_file(markdown_root / findings.name / f"{name}.png", image.png or b"")
    _write_markdown(markdown_root / findings.name, blocks)
    _write_html(html_root / findings.name, blocks)
    return write_index(html_root, markdown_root)


def write_index(html_root: Path, markdown_root: Path) -> Path:
    """Write each folder's index from the studies in it, and return the path of the HTML one."""
    saved = load_saved(markdown_root)
    _write_markdown(markdown_root / CLAIMS_FOLDER, claims_blocks(saved))
    _write_markdown(markdown_root, index_blocks(saved))
    saved = load_saved(html_root)
    _write_html(html_root / CLAIMS_FOLDER, claims_blocks(saved))
    return _write_html(html_root, index_blocks(saved))
