from pathlib import Path
from typing import Annotated

import typer

from xcs_sim.cli import options as o
from xcs_sim.cli.output import print_json, print_table, progress_bar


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
    from xcs_sim.experiments.experiment import system_name
    from xcs_sim.experiments.runner import run
    from xcs_sim.learners import RULE_SETS
    from xcs_sim.report.tables import write_tables
    from xcs_sim.validation.comparison import summary_cells
    from xcs_sim.validation.summaries import summarise, unseen_note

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
            against=None if against == "none" else against,
            time_limit=time_limit,
            keep_population=out is not None,
        )
    if out:
        write_tables(results, out)
    if json:
        return print_json(results.to_dict())

    experiment = results.experiment
    at_most = "up to " if until else ""
    numbered = f", from run {first_run}" if first_run else ""
    print(
        f"{problem.name}: {runs} runs of {at_most}{experiment.horizon:,} trials, preset {preset}, "
        f"{system_name(experiment.parameters)}, N = {experiment.parameters.population_size}, "
        f"seed {seed}{numbered}\n"
    )
    print_table(
        ("measure", "median time or mean", "95% interval", "never got there"),
        [(summary.measure, *summary_cells(summary)) for summary in summarise(results)],
    )
    print()
    if results.ties and experiment.against != "optimal":
        print(f"The percentages and regret are against {RULE_SETS[str(experiment.against)]}.")
    if experiment.holdout:
        print(f"test_accuracy is measured {experiment.holdout}.")
    if note := unseen_note(results):
        print(note)
    if until:
        print(f"Each run ends once {until}, and is measured there.")
    if problem.dont_cares:
        print(f"{problem.dont_cares:,} inputs never occur, and are don't-cares.")
    for measure, reason in results.reasons.items():
        print(f"No {measure}: {reason}.")
    print(f"{results.trials_per_cpu_second or 0:,.0f} trials a CPU-second.")
    if out:
        print(f"The runs, curves and first population are in {out}.")
