"""Drawing and shrinking with Hypothesis, so that one seed always gives one search."""

from collections.abc import Callable
from random import Random
from typing import TypeVar

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument, NoSuchExample, Unsatisfiable

from xcs_theory.errors import InputError

Example = TypeVar("Example")


def smallest(
    strategy: st.SearchStrategy[Example],
    refutes: Callable[[Example], bool],
    examples: int,
    random: Random,
) -> Example | None:
    """The first of up to `examples` draws that `refutes`, after shrinking; or None."""
    settings = hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        verbosity=hypothesis.Verbosity.quiet,
    )
    try:
        return hypothesis.find(strategy, refutes, settings=settings, random=random)
    except NoSuchExample:
        return None
    except Unsatisfiable:
        raise InputError(
            "the strategy of `problems` gave no problem, so nothing was tried; "
            "loosen its filters, or give another"
        ) from None
    except InvalidArgument as error:
        raise InputError(f"the strategy of `problems` is not valid: {error}") from None


def drawn(strategy: st.SearchStrategy[Example], examples: int, random: Random) -> list[Example]:
    """The draws that `smallest` makes with the same arguments, if none of them refutes."""
    seen: list[Example] = []

    def keep(example: Example) -> bool:
        seen.append(example)
        return False

    smallest(strategy, keep, examples, random)
    return seen
