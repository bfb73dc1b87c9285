"""`xcslab formulas`."""

from typing import Annotated

import typer

from xcslab.cli import options
from xcslab.cli.output import print_blocks, print_json, print_table


def command(
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="[FAMILY|PROBLEM]",
            help="A family such as mux, or a problem such as mux:135. Without one, list |[O]| for "
            "every family.",
        ),
    ] = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print the formulas as LaTeX.")] = False,
    json: options.Json = False,
) -> None:
    """Show formulas for the difficulty of a family of problems, such as mux."""
    from xcs_theory.symbolic.families import DERIVATIONS
    from xcs_theory.symbolic.formulas import formulas

    if subject is None:
        families = [formulas(name) for name in DERIVATIONS]
        if json:
            print_json({"families": [each.to_dict() for each in families]})
            return
        sizes = [(each.family, each["size"]) for each in families]
        print_table(("family", "|[O]|"), [(n, s.latex if latex else s.text) for n, s in sizes])
        print(
            "\n|[O]| is the size of the smallest accurate, non-overlapping rule set.\nName a "
            "family, as in `xcslab formulas mux`, to see its symbols and its other metrics."
        )
        return
    found = formulas(subject)
    if json:
        print_json(found.to_dict())
        return
    print_blocks(found.blocks(latex))
