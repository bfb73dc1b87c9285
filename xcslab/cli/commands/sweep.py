from pathlib import Path
from typing import Annotated

import typer

from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show


def command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE.toml",
            help="A file that lists the problems, and the arms (learners or settings) to compare.",
        ),
    ],
    jobs: o.Jobs = None,
    out: o.Out = None,
    scheduler: o.Scheduler = None,
    until: o.Until = None,
    first_run: o.FirstRun = None,
    json: o.Json = False,
) -> None:
    """Run several learners or settings on several problems, and rank them."""
    from xcs_sim.report.sweep_page import write_sweep_report
    from xcs_sim.validation.sweep import sweep

    folder = out or o.default_folder(file.stem)
    with progress_bar("Sweeping") as progress:
        swept = sweep(
            file,
            jobs=jobs,
            out=folder,
            scheduler=scheduler,
            progress=progress,
            first_run=first_run,
            until=until,
        )
    show(swept, json, lambda: write_sweep_report(swept, folder))
