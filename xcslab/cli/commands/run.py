from pathlib import Path
from typing import Annotated

import typer

from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show


@o.takes_problem
def command(
    problem: o.LoadedProblem,
    preset: o.Preset = "standard",
    settings: o.Settings = None,
    runs: o.Runs = 20,
    trials: o.Trials = None,
    until: Annotated[
        str | None, typer.Option(metavar="GOAL", help="End each run once solved, or mastered.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows on which to measure test_accuracy.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="K", help="Measure test_accuracy by cross-validation.")
    ] = None,
    seed: o.Seed = 0,
    first_run: Annotated[
        int, typer.Option(metavar="K", help="Number the runs from K, to share them among jobs.")
    ] = 0,
    jobs: o.Jobs = None,
    out: o.Out = None,
    record_every: Annotated[int | None, typer.Option(help="Trials between curve points.")] = None,
    against: Annotated[
        str,
        typer.Option(
            help="The rule set for %[O]: optimal, cover, general, best or none. "
            "auto is the one that the learner aims at."
        ),
    ] = "auto",
    time_limit: o.TimeLimit = 20,
    json: o.Json = False,
) -> None:
    """Run XCS or UCS on a problem."""
    from xcs_sim.experiments.runner import run
    from xcs_sim.report.tables import write_tables

    with progress_bar("Running") as progress:
        results = run(
            problem,
            preset,
            o.settings_from(settings),
            runs=runs,
            trials=trials,
            until=until,
            test=test,
            folds=folds,
            seed=seed,
            first_run=first_run,
            jobs=jobs,
            out=out,
            progress=progress,
            record_every=record_every,
            against=against,
            time_limit=time_limit,
            keep_population=out is not None,
        )
    if out:
        write_tables(results, out)
    show(results, json)
    if out and not json:
        print(f"The runs, curves and first population are in {out}.")
