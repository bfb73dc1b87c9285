"""`xcslab suite`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from xcs_theory.errors import InputError
from xcslab.cli import options
from xcslab.cli.output import note, progress_bar, show

if TYPE_CHECKING:
    from xcs_theory.suites.suite import Suite

Item = TypeVar("Item")


def command(
    kind: Annotated[
        str,
        typer.Option(
            help="kovacs, conditions, hamming, reward-range, sized, sequential, boxes, noise, "
            "imbalance, or separating (where the variant of --set differs most from its base)."
        ),
    ] = "kovacs",
    length: Annotated[
        int | None, typer.Option(metavar="L", help="The number of bits in an input.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="For sized: the |[O]| that every problem must have.")
    ] = None,
    count: Annotated[
        int | None, typer.Option(help="How many problems; for kovacs, how many suites.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The seed. Given one, kovacs drops bits in a random order.")
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="2,0,1", help="For kovacs: the order in which to drop bits. Bit 0 is leftmost."
        ),
    ] = None,
    conditions: Annotated[
        str | None,
        typer.Option(
            metavar="00,01,1#", help="For conditions: the conditions that every [O] must have."
        ),
    ] = None,
    ranges: Annotated[
        str | None, typer.Option(metavar="100,800", help="For reward-range: the ranges.")
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="S", help="For sized: seconds for the search (default: 300)."),
    ] = None,
    problem: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For noise and imbalance: the problem (default: mux:6)."),
    ] = None,
    levels: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="For noise: the levels, such as flip:0.1,flip:0.2. For imbalance: the ratios.",
        ),
    ] = None,
    settings: options.Settings = None,
    base: options.Base = None,
    preset: options.Preset = None,
    measure: options.Measure = None,
    trials: options.ComparedTrials = None,
    budget: options.Budget = None,
    jobs: options.Jobs = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Generate a test suite: problems that vary in difficulty, or that tell two learners apart."""
    from xcs_theory.problems.names import refuse_option
    from xcs_theory.suites.suite import suite

    shared: dict[str, Any] = {"length": length, "count": count, "seed": seed}
    of_problems: dict[str, Any] = {
        "size": size,
        "order": _listed("order", order, int),
        "conditions": conditions,
        "ranges": _listed("ranges", ranges, float),
        "time_limit": time_limit,
        "problem": problem,
        "levels": _listed("levels", levels, str),
    }
    of_learners: dict[str, Any] = {
        "settings": options.settings_from(settings) or None,
        "base": options.settings_from(base, "--base") or None,
        "preset": preset,
        "measure": measure,
        "trials": trials,
        "budget": budget,
        "jobs": jobs,
    }
    separating = kind == "separating"
    for name, value in (of_problems if separating else of_learners).items():
        flag = "set" if name == "settings" else name.replace("_", "-")
        refuse_option(flag, value, "other kinds of suite" if separating else "--kind separating")

    with progress_bar("Generating the suite") as progress:
        if separating:
            made = _separating(**shared, **of_learners, out=out, progress=progress)
        else:
            made = suite(kind, **of_problems | shared, progress=progress)
        manifest = made.save(out, progress) if out else None
    show(made, json)
    for line in made.notes * json:
        note(line)
    if manifest:
        note(f"Wrote {manifest} and the problems beside it.")


def _separating(**arguments: Any) -> "Suite":
    from xcs_sim.comparing.separating import separating_suite

    with options.no_hypothesis_cache():
        return separating_suite(**{k: value for k, value in arguments.items() if value is not None})


def _listed(option: str, text: str | None, read: Callable[[str], Item]) -> list[Item] | None:
    try:
        return None if text is None else list(map(read, text.replace(",", " ").split()))
    except ValueError:
        raise InputError(f"--{option} takes numbers with commas between, not {text!r}") from None
