from dataclasses import replace
from pathlib import Path
from typing import Any

import typer

from xcs_theory.errors import InputError
from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show
from xcslab.cli.retyping import words_of


@o.takes_problem
@o.makes_runs("until", "test", "folds", "compact", "first_run", "record_every", "against")
def command(
    context: typer.Context,
    problem: o.LoadedProblem,
    batch: dict[str, Any],
    out: o.Out = None,
    json: o.Json = False,
) -> None:
    """Say why runs fail, and search for a small change that cures them."""
    from xcs_sim.explaining.explain import explain

    if "scheduler" in batch:
        raise InputError("explain watches its runs on this machine; leave --scheduler out")
    folder = out or o.default_folder(f"explain-{problem.name}")
    with progress_bar("Explaining") as progress:
        explanation = explain(problem, progress=progress, **batch)
    explanation = replace(explanation, typed=("xcslab", "run", *words_of(context)))

    def write_report() -> Path:
        from xcs_sim.report.explain_page import write_explain_report

        return write_explain_report(explanation, folder)

    show(explanation, json, write_report)
