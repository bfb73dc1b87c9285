"""The arguments and options that commands share."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from xcs_theory.errors import InputError
from xcs_theory.problem_options import OPTIONS, flag_of

if TYPE_CHECKING:
    from xcs_theory.problems.problem import Problem

LoadedProblem: TypeAlias = "Problem"
_ProblemName = Annotated[
    str,
    typer.Argument(
        metavar="PROBLEM",
        help="A problem's name, such as mux:11, bits:0110 or woods2, or a file's path.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of tables.")]
TimeLimit = Annotated[
    float, typer.Option(metavar="S", help="Seconds allowed for finding the smallest rule set.")
]
Tolerance = Annotated[
    float | None,
    typer.Option(metavar="E", help="Call a rule accurate if its mean error is below E."),
]
Preset = Annotated[
    str | None,
    typer.Option(
        help="The starting settings: standard, advised (derived from the problem; the default for "
        "a data set), kovacs2001, lanzi2007 or xcslib."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Set one of the parameters listed below. May be repeated.",
    ),
]
Base = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="Change a parameter of both learners; repeatable."),
]
Budget = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop after this many seconds by the clock.")
]
Measure = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="What to compare the learners by (default: mean_loss)."),
]
ComparedTrials = Annotated[
    int | None, typer.Option(help="Trials in each run (3,000, or 200 in a sequential problem).")
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same results.")]
Jobs = Annotated[
    int | None, typer.Option(help="How many threads to use (default: one for each core).")
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to write to.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 1 if a claim fails.")]


Compact = Annotated[
    bool | None,
    typer.Option("--compact", help="Also reduce the population to a short ordered list of rules."),
]
Until = Annotated[
    str | None,
    typer.Option(
        metavar="GOAL",
        help="Stop each run when the problem is solved (990 of the last 1,000 answers correct) or "
        "mastered (every input correct).",
    ),
]
FirstRun = Annotated[
    int | None,
    typer.Option(
        metavar="K",
        help="Number the runs from K, so that several jobs can each make a different part of a "
        "batch.",
    ),
]
# The options of `run`, by their keywords in Python. Other commands take those that they name.
_RUN_OPTIONS: dict[str, Any] = {
    "preset": Preset,
    "settings": Settings,
    "runs": Annotated[
        int | None, typer.Option(help="How many independent runs to make (default: 20).")
    ],
    "trials": Annotated[
        int | None,
        typer.Option(
            help="Trials in each run, not counting condensation. A trial is one explore and one "
            "exploit problem."
        ),
    ],
    "seed": Annotated[
        int | None, typer.Option(help="The same seed gives the same results (default: 0).")
    ],
    "jobs": Jobs,
    "scheduler": Scheduler,
    "time_limit": Annotated[
        float | None,
        typer.Option(
            metavar="S",
            help="Seconds allowed for finding the smallest rule set (default: 20, or 4 for run on "
            "a data set).",
        ),
    ],
    "first_run": FirstRun,
    "record_every": Annotated[
        int | None, typer.Option(help="Trials between two points of a learning curve.")
    ],
    "test": Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A file of test rows, on which accuracy is measured."),
    ],
    "folds": Annotated[
        int | None,
        typer.Option(metavar="K", help="Measure test accuracy by K-fold cross-validation."),
    ],
    "compact": Compact,
    "until": Until,
    "against": Annotated[
        str | None,
        typer.Option(
            help="The rule set that populations are compared with, for %[O]: optimal, cover, "
            "general, best or none (default: optimal for XCS, best for UCS)."
        ),
    ],
}
_OF_EVERY_BATCH = (
    "preset",
    "settings",
    "runs",
    "trials",
    "seed",
    "jobs",
    "scheduler",
    "time_limit",
)
Command = Callable[..., None]


def makes_runs(*more: str) -> Callable[[Command], Command]:
    """Give a command the options of every batch of runs, and `more`. It gets those that were chosen
    as `batch`. An option that the command declares itself, with its own meaning, stays its own."""

    def decorate(command: Command) -> Command:
        parameters = dict(inspect.signature(command).parameters)
        del parameters["batch"]
        shared = [name for name in (*_OF_EVERY_BATCH, *more) if name not in parameters]

        @functools.wraps(command)
        def gather_and_run(**arguments: Any) -> None:
            batch = {name: value for name in shared if (value := arguments.pop(name)) is not None}
            command(batch=batch | {"settings": settings_from(batch.get("settings"))}, **arguments)

        for name in shared:
            parameters[name] = inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_RUN_OPTIONS[name]
            )
        return _declared(gather_and_run, parameters)

    return decorate


def takes_problem_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the problem options; hand it those that were chosen as `options`."""

    @functools.wraps(command)
    def parse_and_run(**arguments: Any) -> None:
        chosen: dict[str, Any] = {}
        for keyword, (_, option) in OPTIONS.items():
            if (value := arguments.pop(keyword)) is not None:
                chosen[keyword] = option.parse(value) if option.parse else value
        command(options=chosen, **arguments)

    parameters = dict(inspect.signature(command).parameters)
    parameters.pop("options", None)
    for keyword, (kind, option) in OPTIONS.items():
        flags = "--header/--no-header" if keyword == "header" else flag_of(keyword)
        flag = typer.Option(flags, metavar=option.metavar, help=option.help)
        annotation = Annotated[str | None if option.parse else kind, flag]  # type: ignore[valid-type]
        parameters[keyword] = inspect.Parameter(
            keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
        )
    return _declared(parse_and_run, parameters)


def takes_problem(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the PROBLEM argument and the problem options; hand it the loaded `problem`."""

    @functools.wraps(command)
    def load_and_run(problem: str, options: dict[str, Any], **arguments: Any) -> None:
        from xcs_theory.loading import load_problem

        loaded = load_problem(problem, **options)
        if "gamma" in options and arguments.get("settings"):
            from xcs_sim.learners.parameters import parameters_for
            from xcs_sim.prediction.sizing import require_one_gamma

            given = parameters_for(loaded, settings=settings_from(arguments["settings"]))
            require_one_gamma(options["gamma"], given)
        if "gamma" in options and "settings" in arguments:  # so that no advice replaces it
            arguments["settings"] = [*(arguments["settings"] or ()), f"gamma={options['gamma']}"]
        command(problem=loaded, **arguments)

    parameters = dict(inspect.signature(command).parameters)
    parameters["problem"] = parameters["problem"].replace(annotation=_ProblemName)
    return takes_problem_options(_declared(load_and_run, parameters))


def _declared(
    command: Callable[..., None], parameters: dict[str, inspect.Parameter]
) -> Callable[..., None]:
    # Typer reads both.
    command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    command.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return command


def settings_from(pairs: list[str] | None, flag: str = "--set") -> dict[str, str]:
    settings = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"{flag} takes NAME=VALUE, such as beta=0.1, not {pair!r}")
        settings[name.strip()] = value.strip()
    return settings


@contextmanager
def no_hypothesis_cache() -> Iterator[None]:
    """Hypothesis would otherwise leave a cache in the working folder."""
    from hypothesis.configuration import set_hypothesis_home_dir

    with TemporaryDirectory() as cache:
        set_hypothesis_home_dir(cache)
        yield


def default_folder(name: str) -> Path:
    """Where a command writes when it is given no --out."""
    return Path("xcslab-out", re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[-60:] or "report")
