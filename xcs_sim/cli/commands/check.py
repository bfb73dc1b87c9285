import textwrap
from typing import TYPE_CHECKING

import typer

from xcs_sim.cli import options as o
from xcs_sim.cli.output import note, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from xcs_sim.experiments.experiment import Experiment
    from xcs_sim.validation.expectations import Expectation


def _announce(experiment: "Experiment", expectation: "Expectation") -> None:
    from xcs_sim.validation.claims import span

    note(
        f"Before {experiment.runs} runs of {experiment.trials:,} trials with "
        f"N = {experiment.parameters.population_size}, theory predicts:"
    )
    for prediction in expectation.predictions:
        note(f"  {prediction.statement} ({span(prediction.low, prediction.high)})")
    note("")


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
    from xcs_sim.report.check_page import write_check_report
    from xcs_sim.validation.check import CLASS_HEADER, check
    from xcs_sim.validation.claims import CLAIM_HEADER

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
        print_table(None, checked.analysis.summary())
        print()
        print_table(CLAIM_HEADER, [claim.row() for claim in checked.claims])
        if classes := checked.class_rows():
            print()
            print_table(CLASS_HEADER, classes)
        for text in checked.notes:
            print(f"\n{textwrap.fill(text, 100)}")
        print(f"\nVerdict: {checked.verdict}. Report: {page}")
    if strict and checked.verdict == "fails":
        raise typer.Exit(1)
