"""The errors that a user can cure. The command line prints them on one line and exits with 2."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A ValueError for bad input. The message names the cause and the cure."""


class LimitError(InputError):
    """A ValueError for valid input that lies past a stated limit."""


def unknown(what: str, given: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with one that is near it, if any is."""
    names, typed = list(choices), given.lower()
    near = get_close_matches(typed, names, n=1) or [
        name for name in names if len(typed) > 2 and name.startswith(typed)
    ]
    guess = f"; did you mean {near[0]!r}?" if near else "."
    listed = "" if near and len(names) > 8 else f" The choices are {', '.join(names)}."
    return InputError(f"unknown {what} {given[:60]!r}{guess}{listed}")
