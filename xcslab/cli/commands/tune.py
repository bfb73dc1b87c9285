from typing import Annotated, Any

import typer

from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show


@o.takes_problem
@o.makes_runs()
def command(
    problem: o.LoadedProblem,
    batch: dict[str, Any],
    budget: Annotated[
        float,
        typer.Option(
            metavar="SECONDS", help="Wall-clock seconds for the search, not counting compilation."
        ),
    ],
    goal: Annotated[
        str,
        typer.Option(
            "--goal",
            metavar="GOAL",
            help="What a run must reach: solved (990 of the last 1,000 answers correct) or "
            "mastered (every input correct).",
        ),
    ] = ("solved"),
    runs: Annotated[
        int,
        typer.Option(
            help="The most new runs with which to compare the tuned and the advised settings."
        ),
    ] = 30,
    trials: Annotated[
        int | None,
        typer.Option(
            help="Trials in each run (default: three times what the advised settings need)."
        ),
    ] = None,
    candidates: Annotated[
        int | None, typer.Option(help="The most combinations of settings to try.")
    ] = None,
    out: o.Out = None,
    json: o.Json = False,
) -> None:
    """Search for better settings than the advised ones, and test them on new runs."""
    from xcs_sim.experiments.sweep import as_typed
    from xcs_sim.tuning.tune import tune
    from xcs_theory.display import write_csv

    folder = out or o.default_folder(f"tune-{problem.name}")
    with progress_bar("Tuning") as progress:
        tuning = tune(
            problem,
            budget,
            goal=goal,
            runs=runs,
            trials=trials,
            candidates=candidates,
            out=folder,
            progress=progress,
            **batch,
        )
    if tried := tuning.candidates:
        rows = ([*map(as_typed, each.settings.values()), each.runs, each.loss] for each in tried)
        write_csv(folder / "candidates.csv", [*tried[0].settings, "runs", "loss"], rows)
    show(tuning, json)
