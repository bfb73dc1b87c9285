"""`xcslab landscape`."""

from typing import Annotated

import typer

from xcslab.cli import options
from xcslab.cli.output import note, progress_bar, show


@options.takes_problem
def command(
    problem: options.LoadedProblem,
    mutation: Annotated[
        str,
        typer.Option(help="niche (between # and the input's value) or free (to any other symbol)."),
    ] = "niche",
    keep_action: Annotated[
        bool, typer.Option("--keep-action", help="Mutate only the condition, never the action.")
    ] = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = 60.0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Show how mutation connects a problem's accurate rules; --out draws pictures."""

    from xcs_theory.difficulty.landscape import landscape

    if out:
        from xcs_theory.difficulty.landscape_figures import require_drawable, save_landscape

        require_drawable(problem)
    with progress_bar(f"Mapping {problem.name[:40]}"):
        found = landscape(
            problem,
            mutation=mutation,
            mutate_action=not keep_action,
            tolerance=tolerance,
            time_limit=time_limit,
        )
        paths = save_landscape(found, out) if out else []
    show(found, json)
    for path in paths:
        note(f"Wrote {path}")
