"""The options that shape a problem, declared once.

`load_problem`'s keywords, every command's flags and the keys of a sweep's problem table are made
from `ProblemOptions`. Nothing heavy is imported here, since `xcslab --help` reads it.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypedDict, get_args, get_type_hints

from xcs_theory.errors import InputError


class Option(NamedTuple):
    """`parse` reads the command line's text, for a type that has no spelling of its own."""

    metavar: str
    help: str
    applies_to: str
    parse: Callable[[str], object] | None = None


def parse_rewards(text: str) -> tuple[float, float]:
    try:
        right, wrong = map(float, text.split(","))
    except ValueError:
        raise InputError(f"rewards must be RIGHT,WRONG, such as 1000,0, not {text!r}") from None
    return right, wrong


class ProblemOptions(TypedDict, total=False):
    rewards: Annotated[
        tuple[float, float] | None,
        Option(
            "RIGHT,WRONG",
            "The payoffs for a right and a wrong answer (default: 1000,0).",
            "problems with two payoff levels",
            parse_rewards,
        ),
    ]
    gamma: Annotated[
        float | None,
        Option(
            "G",
            "The discount factor of a sequential problem (default: 0.71).",
            "mazes and other sequential problems",
        ),
    ]
    sensor_bits: Annotated[
        int | None,
        Option("2|3", "In a maze, the bits sensed for each neighbouring cell: 2 or 3.", "mazes"),
    ]
    slip: Annotated[
        float | None,
        Option("P", "In a maze, the probability that a move goes 45 degrees astray.", "mazes"),
    ]
    inputs: Annotated[
        int | None, Option("K", "Read a table's first K columns as its inputs.", "tables")
    ]
    output: Annotated[
        int | None,
        Option(
            "N",
            "Which output to use, from 0, if a file has several.",
            "tables, PLA files and .truth files",
        ),
    ]
    class_: Annotated[
        str | int | None,
        Option("COLUMN", "A table's class column, by name or by number from 0.", "tables", str),
    ]
    data: Annotated[
        bool | None,
        Option(
            "",
            "Read rows as observations: repeated rows occur more often, and rows may conflict.",
            "tables",
        ),
    ]
    header: Annotated[
        bool | None, Option("", "Whether a table's first line names the columns.", "tables")
    ]
    drop: Annotated[
        str | int | list[str | int] | None,
        Option("COLUMNS", "Leave out these columns, by name or number from 0.", "tables", str),
    ]
    letter_case: Annotated[
        str | None,
        Option(
            "keep|ignore",
            "Whether cells such as Aa and aa, or 01 and 1, are different values.",
            "tables",
        ),
    ]
    ordered: Annotated[
        str | int | list[str | int] | None,
        Option(
            "COLUMNS|all",
            "Read these columns as ordered numbers, for rules with intervals.",
            "tables",
            str,
        ),
    ]
    nominal: Annotated[
        str | int | list[str | int] | None,
        Option(
            "COLUMNS|all", "Read these columns' numbers as names, with no order.", "tables", str
        ),
    ]
    noise: Annotated[
        str | None,
        Option(
            "KIND:AMOUNT",
            "Add noise to the payoffs: gaussian:SD, or flip:P to swap them with probability P.",
            "",
        ),
    ]
    imbalance: Annotated[
        float | None, Option("RATIO", "Make class 0 occur RATIO times as often as class 1.", "")
    ]


# Each keyword's type and description.
OPTIONS: dict[str, tuple[Any, Option]] = {
    keyword: get_args(hint)
    for keyword, hint in get_type_hints(ProblemOptions, include_extras=True).items()
}


def key_of(keyword: str) -> str:
    """The option's name outside Python, where a reserved word needs no trailing underscore."""
    return keyword.rstrip("_")


def flag_of(keyword: str) -> str:
    return "--" + key_of(keyword).replace("_", "-")


def allow_only(options: ProblemOptions, *keywords: str) -> None:
    """An option that would have no effect is an error, so that no one believes it had one."""
    for keyword, value in options.items():
        if value is not None and keyword not in keywords:
            applies_to = OPTIONS[keyword][1].applies_to
            raise InputError(f"{flag_of(keyword)} applies only to {applies_to}; leave it out")
