"""`xcslab landscape`."""

from typing import Annotated

import typer

from xcs_sim.cli import options
from xcs_sim.cli.output import note, print_json, print_table, progress_bar


@options.takes_problem
def command(
    problem: options.LoadedProblem,
    mutation: Annotated[
        str, typer.Option(help="niche (a value and # swap) or free (values swap too).")
    ] = "niche",
    keep_action: Annotated[
        bool, typer.Option("--keep-action", help="Mutate conditions only.")
    ] = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = 60.0,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Join a problem's accurate rules by mutation; --out draws that graph and a map of [O]."""
    from dataclasses import astuple

    from xcs_theory.difficulty.landscape import BASIN_COLUMNS, landscape
    from xcs_theory.formats.named import with_meanings

    if out:
        from xcs_sim.report.landscape_figures import require_drawable, save_landscape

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
    if json:
        print_json(found.to_dict())
    else:
        print_table(None, found.summary())
        print()
        header = [name.replace("_", " ") for name in BASIN_COLUMNS]
        print_table(*with_meanings(problem, found.basins, header, map(astuple, found.basins)))
    for path in paths:
        note(f"Wrote {path}")
