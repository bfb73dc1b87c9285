from pathlib import Path
from typing import Annotated

import typer

from xcslab.cli import options as o
from xcslab.cli.output import print_json, print_table, progress_bar, show


def _list_studies(json: bool) -> None:
    from xcs_sim.studies.catalogue import PAPERS, catalogue

    header = ("name", "group", "default", "title")
    rows = [(study.name, group, group in PAPERS, study.title) for group, study in catalogue()]
    if json:
        print_json({"studies": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        print_table(header, rows)


def command(
    studies: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STUDY]...",
            help="Names of studies or of groups (see --list), or all. By default, the two papers' "
            "experiments.",
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Make far fewer runs, for a quick look.")
    ] = False,
    out: o.Out = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Put the Markdown pages here, not in --out.")
    ] = None,
    jobs: o.Jobs = None,
    seed: o.Seed = 0,
    listing: Annotated[bool, typer.Option("--list", help="List the studies and exit.")] = False,
    strict: o.Strict = False,
    json: o.Json = False,
    other_seed: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N", help="Also judge each claim on runs with this seed. May be repeated."
        ),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A folder of further data sets, for the study called accuracy."
        ),
    ] = None,
) -> None:
    """Rerun the papers' experiments, and give each claim a verdict."""
    if listing:
        return _list_studies(json)
    from xcs_sim.report.study_pages import write_study_report
    from xcs_sim.studies.reproduction import reproduce

    folder = out or o.default_folder("reproduce-quick" if quick else "reproduce")
    with progress_bar("Reproducing") as progress:
        done = reproduce(
            studies or "papers",
            quick=quick,
            seed=seed,
            jobs=jobs,
            out=folder,
            progress=progress,
            finished=lambda findings: write_study_report(findings, folder, markdown),
            other_seeds=other_seed or (),
            data=data,
        )
    show(done, json, lambda: folder / "index.html")
    if strict and done.verdicts["fails"]:
        raise typer.Exit(1)
