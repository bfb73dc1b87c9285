"""`xcslab falsify`."""

from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from xcslab.cli import options as o
from xcslab.cli.output import progress_bar, show


class _Claim(NamedTuple):
    """`search` gets `seed`, `progress`, and those of the options that it `takes` which were given,
    by their keywords in Python. Its result has a `counterexample`. `report` takes the result and
    `--out`, and gives the function that writes a page, if there is to be one."""

    search: Callable[..., Any]
    takes: tuple[str, ...]
    report: Callable[[Any, Path | None], Callable[[], Path] | None] = lambda *_: None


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


def _variant(claim: str, **options: Any) -> Any:
    from xcs_sim.comparing.search import falsify_variant

    return falsify_variant(claim, **options)


def _variant_report(found: Any, out: Path | None) -> Callable[[], Path] | None:
    if not (out or found.counterexample):
        return None
    from xcs_sim.report.variant_page import write_variant_report

    name = "-".join([found.claim, *(f"{k}-{Path(v).name}" for k, v in found.settings.items())])
    return lambda: write_variant_report(found, out or o.default_folder(name))


def _is_xcs(_: str, jobs: int | None = None, **options: Any) -> Any:
    """Its checks follow one another in one process, so any number of `jobs` gets one core."""
    from xcs_sim.conformance.search import is_xcs

    return is_xcs(**options)


_OF_A_VARIANT = (
    *("settings", "base", "preset", "measure", "trials", "problems", "max_length", "examples"),
    *("budget", "jobs", "out"),
)
_ABOUT_PROBLEMS = _Claim(_conjecture, ("problems", "max_length", "examples", "time_limit"))
# By the word that names each. Any other text is a conjecture about problems.
_ABOUT_LEARNERS: dict[str, _Claim] = {
    "no-worse": _Claim(_variant, _OF_A_VARIANT, _variant_report),
    "no-better": _Claim(_variant, _OF_A_VARIANT, _variant_report),
    "is-xcs": _Claim(_is_xcs, ("settings", "preset", "budget", "jobs", "out")),
}


def command(
    conjecture: Annotated[
        str,
        typer.Argument(
            metavar="CONJECTURE",
            help="no-worse or no-better, about the variant that --set gives; is-xcs, about the "
            "learner that --set gives. Or a conjecture about "
            "problems, in quotes, such as 'size == cover_size'. It may name length, size, "
            "cover_size, general_size, mhd, accurate_share, optima, attainable, values, noise, "
            "imbalance, best_performance, error_floor and least_error; of sequential problems "
            "also states, aliased, optimal_steps, start_value, longest_chain, reward_chance, "
            "visit_imbalance and least_gap.",
        ),
    ],
    problems: Annotated[
        str | None,
        typer.Option(
            help="What to search: functions (the default), noisy, imbalanced, nominal, data, real, "
            "mazes or processes. A variant can also take sequential, or your own problem or suite."
        ),
    ] = None,
    max_length: Annotated[
        int | None,
        typer.Option(
            metavar="L",
            help="The most bits, up to 10 (default: 6, or 8 for a variant). Functions of up to 4 "
            "bits are all tried, and longer ones are sampled.",
        ),
    ] = None,
    examples: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="How many problems to sample (default: 200, or 10 for a variant). For functions, "
            "this is at each length above 4 bits.",
        ),
    ] = None,
    seed: o.Seed = 0,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="S", help="Seconds for one metric of one problem (default: 2)."),
    ] = None,
    settings: o.Settings = None,
    base: o.Base = None,
    preset: o.Preset = None,
    measure: o.Measure = None,
    trials: o.ComparedTrials = None,
    budget: o.Budget = None,
    jobs: o.Jobs = None,
    out: o.Out = None,
    strict: o.Strict = False,
    json: o.Json = False,
) -> None:
    """Search for the smallest problem that refutes a conjecture, or a claim about a learner."""
    from xcs_theory.errors import unknown
    from xcs_theory.problems.names import refuse_option

    word = conjecture.strip().lower().replace("_", "-")
    claim = _ABOUT_LEARNERS.get(word, _ABOUT_PROBLEMS)
    if claim is _ABOUT_PROBLEMS and get_close_matches(word, _ABOUT_LEARNERS, cutoff=0.75):
        raise unknown("claim", conjecture, _ABOUT_LEARNERS)
    options = {
        "problems": problems,
        "max_length": max_length,
        "examples": examples,
        "time_limit": time_limit,
        "settings": o.settings_from(settings) or None,
        "base": o.settings_from(base, "--base") or None,
        "preset": preset,
        "measure": measure,
        "trials": trials,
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

    with o.no_hypothesis_cache(), progress_bar("Searching") as progress:
        text = conjecture if claim is _ABOUT_PROBLEMS else word
        found = claim.search(text, seed=seed, progress=progress, **given)
    show(found, json, claim.report(found, out))
    if strict and found.counterexample:
        raise typer.Exit(1)
