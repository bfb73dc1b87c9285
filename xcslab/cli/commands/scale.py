from typing import Annotated, Any

import typer

from xcs_theory.errors import InputError
from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show


def _numbers(text: str) -> list[int]:
    try:
        return [int(size) for size in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--sizes takes whole numbers, as 6,11,20, not {text[:60]!r}") from None


@o.takes_problem_options
@o.makes_runs()
def command(
    options: dict[str, Any],
    batch: dict[str, Any],
    family: Annotated[
        str,
        typer.Argument(
            metavar="FAMILY",
            help="A family of problems, such as mux, hidden-parity:K,20 or tables/{}.csv, where K "
            "or {} stands for the size.",
        ),
    ],
    sizes: Annotated[
        str,
        typer.Option(metavar="A,B,C", help="The sizes to measure. A verdict needs three or more."),
    ],
    advice: Annotated[
        bool, typer.Option(help="With the standard preset, use the settings advised for each size.")
    ] = True,
    goal: Annotated[
        str,
        typer.Option(
            "--goal",
            "--until",
            metavar="GOAL",
            help="What a run must reach: solved (990 of the last 1,000 answers correct) or "
            "mastered (every input correct).",
        ),
    ] = "solved",
    runs: Annotated[int, typer.Option(help="Runs for each population size tried.")] = 10,
    trials: Annotated[int | None, typer.Option(help="The most trials that a run may take.")] = None,
    max_population: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="The largest population size to try (default: 16 times the advised size).",
        ),
    ] = None,
    out: o.Out = None,
    strict: o.Strict = False,
    json: o.Json = False,
) -> None:
    """Measure how the population size and trials needed grow with a problem's size."""
    from xcs_sim.report.scale_page import write_scale_report
    from xcs_sim.scaling.scale import scale

    folder = out or o.default_folder(f"scale-{family}")
    with progress_bar("Scaling") as progress:
        scaling = scale(
            family,
            _numbers(sizes),
            advice=advice,
            goal=goal,
            runs=runs,
            trials=trials,
            max_population=max_population,
            out=folder,
            progress=progress,
            **batch,
            **options,
        )
    show(scaling, json, lambda: write_scale_report(scaling, folder))
    if strict and any(claim.verdict == "fails" for claim in scaling.claims):
        raise typer.Exit(1)
