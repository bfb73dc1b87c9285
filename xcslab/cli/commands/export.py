"""`xcslab export`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from xcs_theory.errors import InputError
from xcslab.cli import options
from xcslab.cli.output import note, print_json, progress_bar


@options.takes_problem
def command(
    context: typer.Context,
    problem: options.LoadedProblem,
    format: Annotated[
        str | None,
        typer.Option(
            help="csv, pla, json, latex, map or transitions (default: from the name given to "
            "--out, or else csv)."
        ),
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option(
            help="Write a rule set instead of the problem: optimal, cover, general or best."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The file to write (default: standard output)."),
    ] = None,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = 60.0,
    json: options.Json = False,
) -> None:
    """Write a problem or its rule set for other tools."""
    from xcs_theory.exporting import export, format_of

    source = context.params["problem"]
    if out and os.path.exists(out) and os.path.exists(source) and out.samefile(source):
        raise InputError(f"--out would overwrite the problem's own file {out}; name another")
    with progress_bar("Exporting"):
        written = export(
            problem,
            format or format_of(out),
            rules=rules,
            tolerance=tolerance,
            time_limit=time_limit,
        )
    for warning in written.warnings:
        note(warning)
    if out:
        written.save(out)
    if json:
        where = {"path": str(out) if out else None, "text": None if out else written.text}
        about = {"problem": problem.name, "format": written.format, "kind": written.rules}
        print_json(about | {"warnings": written.warnings} | where)
    elif out:
        print(f"Wrote {out}.")
    else:
        print(written.text, end="")
