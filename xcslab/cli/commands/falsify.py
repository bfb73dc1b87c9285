"""`xcslab falsify`."""

from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from xcslab.cli import options
from xcslab.cli.output import progress_bar, show


def command(
    conjecture: Annotated[
        str,
        typer.Argument(
            metavar="CONJECTURE",
            help="In quotes, such as 'size == cover_size'. It may name length, size, cover_size, "
            "general_size, mhd, accurate_share, optima, attainable, values, noise, imbalance, "
            "best_performance, error_floor and least_error; of sequential problems "
            "also states, aliased, optimal_steps, start_value, longest_chain, reward_chance, "
            "visit_imbalance and least_gap.",
        ),
    ],
    problems: Annotated[
        str,
        typer.Option(
            help="What to search: functions, noisy, imbalanced, nominal, data, real, mazes or "
            "processes."
        ),
    ] = "functions",
    max_length: Annotated[
        int | None,
        typer.Option(metavar="L", help="The most bits: all up to 4, samples up to 10 (6)."),
    ] = None,
    examples: Annotated[
        int,
        typer.Option(metavar="N", help="Problems to draw; of functions, at each length past 4."),
    ] = 200,
    seed: options.Seed = 0,
    time_limit: Annotated[
        float, typer.Option(metavar="S", help="Seconds for one metric of one function.")
    ] = 2.0,
    strict: options.Strict = False,
    json: options.Json = False,
) -> None:
    """Search problems for the smallest counterexample to a conjecture."""
    from hypothesis.configuration import set_hypothesis_home_dir

    from xcs_theory import strategies
    from xcs_theory.conjectures.search import MAX_LENGTH, falsify
    from xcs_theory.errors import unknown
    from xcs_theory.problems.names import refuse_option

    bits, attributes = (MAX_LENGTH, 3) if max_length is None else (max_length, max_length)
    kinds: dict[str, Callable[[], Any]] = {
        "functions": lambda: None,
        "noisy": lambda: strategies.noisy_functions(max_length=bits),
        "imbalanced": lambda: strategies.imbalanced_functions(max_length=bits),
        "nominal": lambda: strategies.data_sets(attributes, repeats=False),
        "data": lambda: strategies.data_sets(attributes),
        "real": lambda: (
            strategies.real_data_sets(attributes) | strategies.checkerboards(attributes)
        ),
        "mazes": lambda: strategies.mazes(aliased=True),
        "processes": lambda: strategies.processes(aliased=True),
    }
    if problems not in kinds:
        raise unknown("kind of problem", problems, kinds)
    if problems in ("mazes", "processes"):
        refuse_option("max-length", max_length, "single-step problems")

    # Hypothesis would otherwise leave a cache in the working folder.
    with TemporaryDirectory() as cache, progress_bar("Searching") as progress:
        set_hypothesis_home_dir(cache)
        found = falsify(
            conjecture,
            max_length=bits,
            problems=kinds[problems](),
            examples=examples,
            seed=seed,
            time_limit=time_limit,
            progress=progress,
        )
    show(found, json)
    if strict and found.counterexample:
        raise typer.Exit(1)
