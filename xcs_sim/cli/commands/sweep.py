import textwrap
from pathlib import Path
from typing import Annotated

import typer

from xcs_sim.cli import options as o
from xcs_sim.cli.output import print_json, print_table, progress_bar


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", help="The sweep's description.")],
    jobs: o.Jobs = None,
    out: o.Out = None,
    scheduler: o.Scheduler = None,
    until: Annotated[
        str | None, typer.Option(metavar="GOAL", help="End each run once solved, or mastered.")
    ] = None,
    first_run: Annotated[
        int | None,
        typer.Option(metavar="K", help="Number the runs from K, to share them among jobs."),
    ] = None,
    json: o.Json = False,
) -> None:
    """Run problems x parameters x runs, and rank the arms."""
    from xcs_sim.report.sweep_page import write_sweep_report
    from xcs_sim.results import TEST_MEASURES
    from xcs_sim.validation.comparison import READABLE_HEADER
    from xcs_sim.validation.ranking import PAIR_HEADER, RANK_HEADER
    from xcs_sim.validation.summaries import unseen_note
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
        page = write_sweep_report(swept, folder)
    if json:
        return print_json({**swept.to_dict(), "report": str(page)})
    ranking = swept.ranking
    shown = {"solved_at", "mastered_at", "mean_loss", ranking.measure, *TEST_MEASURES}
    print_table(
        ("problem", "arm", "measure", *READABLE_HEADER),
        [
            (row.arm.short_problem, row.arm.label, row.summary.measure, *row.readable())
            for row in swept.comparisons
            if row.summary.measure in shown
        ],
    )
    print("\nDifferences are from each problem's first arm.\n")
    texts = list(ranking.notes)
    if ranking.pairs:
        print_table(RANK_HEADER, ranking.rows())
        print()
        print_table(PAIR_HEADER, [pair.row() for pair in ranking.pairs])
        print()
        texts = [ranking.answer, ranking.scope, *texts]
    notes = ((arm.short_problem, unseen_note(arm.results)) for arm in swept.arms)
    texts += dict.fromkeys(f"{problem}: {note}" for problem, note in notes if note)
    for text in texts:
        print(f"{textwrap.fill(text, 100)}\n")
    print(f"Report: {page}")
