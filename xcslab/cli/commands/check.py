from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from xcs_theory.display import counted
from xcslab.cli import options as o
from xcslab.cli.output import note, progress_bar, show

if TYPE_CHECKING:
    from xcs_sim.experiments.experiment import Experiment
    from xcs_sim.validation.expectations import Expectation


def _announce(experiment: "Experiment", expectation: "Expectation") -> None:
    runs = f"{counted(experiment.runs, 'run')} of {counted(experiment.trials, 'trial')}"
    note(f"These claims will be tested on {runs}:")
    for claim in expectation.predictions:
        note(f"  {claim.id}: {claim.gist} ({claim.accepted}).")
    note("")


@o.takes_problem
@o.makes_runs("test", "folds", "first_run", "record_every")
def command(
    problem: o.LoadedProblem,
    batch: dict[str, Any],
    out: o.Out = None,
    strict: o.Strict = False,
    json: o.Json = False,
) -> None:
    """Predict how XCS will do on a problem, test that with runs, and write a report."""
    from xcs_sim.validation.check import check

    folder = out or o.default_folder(problem.name)
    with progress_bar("Checking") as progress:
        checked = check(problem, out=folder, announce=_announce, progress=progress, **batch)

    def write_report() -> Path:
        # Matplotlib is slow to import, so the verdict is printed first.
        from xcs_sim.report.check_page import write_check_report

        return write_check_report(checked, folder)

    show(checked, json, write_report)
    if strict and any(claim.verdict == "fails" for claim in checked.claims):
        raise typer.Exit(1)
