"""`xcslab falsify`."""

from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import typer

from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show


class _Claim(NamedTuple):
    """`search` gets `seed`, `progress`, and those of the options that it `takes` which were given,
    by their keywords in Python. Its result has a `counterexample`."""

    search: Callable[..., Any]
    takes: tuple[str, ...]


def _conjecture(
    conjecture: str, problems: str = "functions", max_length: int | None = None, **options: Any
) -> Any:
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
    return falsify(conjecture, max_length=bits, problems=kinds[problems](), **options)


_ABOUT_PROBLEMS = _Claim(_conjecture, ("problems", "max_length", "examples", "time_limit"))
# By the word that names each. Any other text is a conjecture about problems.
_ABOUT_LEARNERS: dict[str, _Claim] = {}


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
        str | None,
        typer.Option(
            help="What to search: functions (the default), noisy, imbalanced, nominal, data, real, "
            "mazes or processes."
        ),
    ] = None,
    max_length: Annotated[
        int | None,
        typer.Option(metavar="L", help="The most bits: all up to 4, samples up to 10 (6)."),
    ] = None,
    examples: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Problems to draw; of functions, at each length past 4 (200)."
        ),
    ] = None,
    seed: o.Seed = 0,
    time_limit: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds for one metric of one function (2).")
    ] = None,
    settings: o.Settings = None,
    base: o.Base = None,
    preset: o.Preset = None,
    budget: o.Budget = None,
    jobs: o.Jobs = None,
    out: o.Out = None,
    strict: o.Strict = False,
    json: o.Json = False,
) -> None:
    """Search problems for the smallest counterexample to a conjecture."""
    from hypothesis.configuration import set_hypothesis_home_dir

    from xcs_theory.problems.names import refuse_option

    word = conjecture.strip().lower().replace("_", "-")
    claim = _ABOUT_LEARNERS.get(word, _ABOUT_PROBLEMS)
    options = {
        "problems": problems,
        "max_length": max_length,
        "examples": examples,
        "time_limit": time_limit,
        "settings": o.settings_from(settings) or None,
        "base": o.settings_from(base, "--base") or None,
        "preset": preset,
        "budget": budget,
        "jobs": jobs,
        "out": out,
    }
    given = {name: value for name, value in options.items() if value is not None}
    for name in sorted(given.keys() - claim.takes):
        flag = "set" if name == "settings" else name.replace("_", "-")
        users = [each for each, other in _ABOUT_LEARNERS.items() if name in other.takes]
        users += ["a conjecture about problems"] * (name in _ABOUT_PROBLEMS.takes)
        refuse_option(flag, given[name], " or ".join(users) or "claims about learners")

    # Hypothesis would otherwise leave a cache in the working folder.
    with TemporaryDirectory() as cache, progress_bar("Searching") as progress:
        set_hypothesis_home_dir(cache)
        text = conjecture if claim is _ABOUT_PROBLEMS else word
        found = claim.search(text, seed=seed, progress=progress, **given)
    show(found, json)
    if strict and found.counterexample:
        raise typer.Exit(1)
