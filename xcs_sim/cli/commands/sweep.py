from pathlib import Path
from typing import Annotated

import typer

from xcs_sim.cli import options as o
from xcs_sim.cli.output import print_json, print_table, progress_bar


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The sweep's description.")],
    jobs: o.Jobs = None,
    out: o.Out = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="GOAL", help="End each run once solved, or mastered.")
    ] = None,
    first_run: Annotated[
        int | None,
        typer.Option(metavar="K", help="Number the runs from K, to share them among jobs."),
    ] = None,
    json: o.Json = False,
) -> None:
    """Run problems x parameters x runs, and compare the arms."""
    from xcs_sim.experiments.sweep import sweep
    from xcs_sim.report.sweep_page import write_sweep_report
    from xcs_sim.validation.comparison import READABLE_HEADER, comparisons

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
        rows = comparisons(swept)
        page = write_sweep_report(swept, rows, folder)
    if json:
        arms = [{"label": a.problem, "grid": a.choice, **a.results.to_dict()} for a in swept.arms]
        compared = [row.to_dict() for row in rows]
        return print_json({"arms": arms, "comparisons": compared, "report": str(page)})
    print_table(
        ("problem", "arm", "measure", *READABLE_HEADER),
        [
            (row.arm.problem, row.arm.label, row.summary.measure, *row.readable())
            for row in rows
            if row.summary.measure in ("solved_at", "mastered_at", "regret")
        ],
    )
    print(f"\nDifferences are from each problem's first arm. Report: {page}")
