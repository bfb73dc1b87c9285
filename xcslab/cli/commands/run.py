from typing import Any

from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show


@o.takes_problem
@o.makes_runs("until", "test", "folds", "compact", "first_run", "record_every", "against")
def command(
    problem: o.LoadedProblem, batch: dict[str, Any], out: o.Out = None, json: o.Json = False
) -> None:
    """Run XCS or UCS on a problem."""
    from xcs_sim.experiments.runner import run
    from xcs_sim.report.tables import write_tables

    with progress_bar("Running") as progress:
        results = run(problem, out=out, progress=progress, keep_population=bool(out), **batch)
    experiment = results.experiment
    if out and (experiment.problem.is_data or experiment.holdout or experiment.compact):
        from xcs_sim.report.run_page import write_run_report

        show(results, json, lambda: write_run_report(results, out))
    else:
        if out:
            write_tables(results, out)
        show(results, json)
    if out and not json:
        print(
            "The runs' measures, their learning curves and the first run's population are in "
            f"{out}."
        )
