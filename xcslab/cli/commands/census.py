"""`xcslab census`."""

from typing import Annotated

import typer

from xcslab.cli import options
from xcslab.cli.output import note, print_table, progress_bar, show


def command(
    length: Annotated[
        int | None, typer.Option(help="Only the functions of this many bits, from 1 to 4.")
    ] = None,
    classes: Annotated[
        bool,
        typer.Option(
            "--classes", help="List each class of symmetric functions, instead of the totals."
        ),
    ] = False,
    recompute: Annotated[
        bool,
        typer.Option(
            "--recompute", help="Solve every class again, instead of reading the stored table."
        ),
    ] = False,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """List how hard every Boolean function of up to 4 bits is."""
    from dataclasses import astuple

    from xcs_theory.suites.census import COLUMNS, census

    with progress_bar("Analysing the functions") as progress:
        found = census(length, recompute=recompute, progress=progress)
    if out:
        note(f"Wrote {found.save(out)}")
    if classes and not json:
        print_table(COLUMNS, map(astuple, found))
    else:
        show(found, json)
