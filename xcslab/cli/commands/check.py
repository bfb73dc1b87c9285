import textwrap
from typing import TYPE_CHECKING

import typer

from xcslab.cli import options as o
from xcslab.cli.output import note, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from xcs_sim.experiments.experiment import Experiment
    from xcs_sim.validation.expectations import Expectation


def _announce(experiment: "Experiment", expectation: "Expectation") -> None:
    note(f"These claims will be tested on {experiment.runs} runs of {experiment.trials:,} trials:")
    for claim in expectation.predictions:
        note(f"  {claim.kind}: {claim.gist} ({claim.id}: {claim.accepted}).")


@o.takes_problem
def command(
    problem: o.LoadedProblem,
    preset: o.Preset = "standard",
    settings: o.Settings = None,
    runs: o.Runs = 20,
    trials: o.Trials = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    out: o.Out = None,
    time_limit: o.TimeLimit = 20,
    strict: o.Strict = False,
    json: o.Json = False,
) -> None:
    """Predict, simulate, compare, and write a report."""
    from xcs_sim.experiments.experiment import system_name
    from xcs_sim.report.check_page import write_check_report
    from xcs_sim.validation.check import ANSWER_HEADER, CLASS_HEADER, check

    folder = out or o.default_folder(problem.name)
    with progress_bar("Checking") as progress:
        checked = check(
            problem,
            preset,
            o.settings_from(settings),
            runs=runs,
            trials=trials,
            seed=seed,
            jobs=jobs,
            out=folder,
            time_limit=time_limit,
            announce=_announce,
            progress=progress,
        )
        page = write_check_report(checked, folder)
    if json:
        print_json({**checked.to_dict(), "report": str(page)})
    else:
        system = system_name(checked.results.experiment.parameters)
        print(f"Verdict: {checked.verdict}, for {system} on {problem.name}.\n")
        print_table(None, checked.answer_rows())
        print()
        print_table(ANSWER_HEADER, checked.claim_rows())
        if classes := checked.class_rows():
            print()
            print_table(CLASS_HEADER, classes)
        print(f"\n{checked.setting}.")
        for first, _ in checked.brief_notes():
            print(textwrap.fill(first, 100, subsequent_indent="  "))
        print(f"The full report: {page}")
    if strict and any(claim.verdict == "fails" for claim in checked.claims):
        raise typer.Exit(1)
