"""`xcslab suite`."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from xcs_theory.errors import InputError
from xcslab.cli import options
from xcslab.cli.output import note, progress_bar, show

Item = TypeVar("Item")


def command(
    kind: Annotated[
        str,
        typer.Option(
            help="kovacs, conditions, hamming, reward-range, sized, sequential, boxes, noise or "
            "imbalance."
        ),
    ] = "kovacs",
    length: Annotated[int | None, typer.Option(metavar="L", help="Bits an input.")] = None,
    size: Annotated[int | None, typer.Option(help="sized: the |[O]| to make.")] = None,
    count: Annotated[
        int | None, typer.Option(help="How many problems; for kovacs, how many suites.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Seeds the draws; kovacs then drops bits at random.")
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="2,0,1", help="kovacs: the bits as they drop; 0 is left.")
    ] = None,
    conditions: Annotated[
        str | None, typer.Option(metavar="00,01,1#", help="conditions: those of an [O].")
    ] = None,
    ranges: Annotated[
        str | None, typer.Option(metavar="100,800", help="reward-range: the ranges.")
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="S", help="sized: seconds for the search (300).")
    ] = None,
    problem: Annotated[
        str | None, typer.Option(metavar="NAME", help="noise, imbalance: the problem (mux:6).")
    ] = None,
    levels: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help="noise: such as flip:0.1,flip:0.2. imbalance: the ratios."
        ),
    ] = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Generate a test suite: problems that vary one measure of difficulty."""
    from xcs_theory.suites.suite import suite

    with progress_bar("Generating the suite") as progress:
        made = suite(
            kind,
            length=length,
            size=size,
            count=count,
            seed=seed,
            order=_listed("order", order, int),
            conditions=conditions,
            ranges=_listed("ranges", ranges, float),
            time_limit=time_limit,
            problem=problem,
            levels=_listed("levels", levels, str),
            progress=progress,
        )
        manifest = made.save(out, progress) if out else None
    show(made, json)
    for line in made.notes * json:
        note(line)
    if manifest:
        note(f"Wrote {manifest} and the problems beside it.")


def _listed(option: str, text: str | None, read: Callable[[str], Item]) -> list[Item] | None:
    try:
        return None if text is None else list(map(read, text.replace(",", " ").split()))
    except ValueError:
        raise InputError(f"--{option} takes numbers with commas between, not {text!r}") from None
