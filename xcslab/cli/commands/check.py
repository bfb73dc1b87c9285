import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from xcs_theory.display import counted
from xcslab.cli import options as o
from xcslab.cli.output import note, progress_bar, show
from xcslab.cli.retyping import set_words, words_of

if TYPE_CHECKING:
    from xcs_sim.experiments.experiment import Experiment
    from xcs_sim.validation.check_result import Check
    from xcs_sim.validation.expectations import Expectation


def _announce(experiment: "Experiment", expectation: "Expectation") -> None:
    runs = f"{counted(experiment.runs, 'run')} of {counted(experiment.trials, 'trial')}"
    note(f"These claims will be tested on {runs}:")
    for claim in expectation.predictions:
        note(f"  {claim.id}: {claim.gist} ({claim.accepted}).")
    note("")


def _explain_command(context: typer.Context, checked: "Check") -> str:
    """For the same runs. `explain` takes `run`'s defaults, so the advice is spelt out."""
    from xcs_sim.prediction.sizing import base_of

    words = ["xcslab", "explain", *words_of(context, "preset", "trials")]
    words += "--preset", base_of(context.params["preset"]), *set_words(checked.advised)
    words += "--trials", str(checked.results.experiment.trials)
    failed = {claim.id for claim in checked.claims if claim.verdict == "fails"}
    if "mastery" in failed and "performance" not in failed:
        words += "--until", "mastered"
    return shlex.join(words)


@o.takes_problem
@o.makes_runs("test", "folds", "first_run", "record_every")
def command(
    context: typer.Context,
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
    if checked.verdict == "fails" and not json:
        print(f"\nTo see what goes wrong in these runs:\n{_explain_command(context, checked)}")
    if strict and any(claim.verdict == "fails" for claim in checked.claims):
        raise typer.Exit(1)
