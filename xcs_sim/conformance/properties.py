"""What a property is, and the ways in which its check can end."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xcs_theory.describing import in_words
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem, Rewards

if TYPE_CHECKING:
    from xcs_sim.conformance.subject import Subject

# More than any run's trials, so that a threshold of this size is never reached.
NEVER = 10**6
# Rewards run from 0 to this, unless a case says otherwise.
RANGE = 1000.0


class ViolationError(Exception):
    """The learner did what a correct XCS does not do."""

    def __init__(self, expected: str, seen: str, look_at: str) -> None:
        super().__init__(expected, seen, look_at)


class CrashError(ViolationError):
    """The learner raised an error, broke the protocol or never returned."""


class UndecidedError(Exception):
    """The property cannot be judged for this learner. The message says why."""


@dataclass(frozen=True, eq=False)
class Case:
    """A problem, and how it is put to the learner.

    Attributes:
        spec: The problem's name.
        settings: They replace the preset's, to make the check sharp and cheap.
        yields: Whether the user's settings and the advice replace `settings` in turn. A check of
            one mechanism needs its own values; a check of learning as a whole takes the user's.
        rewards: For the right action and for the others.
        one_input: Whether a run meets a single input, again and again.
        random_rewards: Whether rewards are uniform from 0 to RANGE, so that no rule is accurate.
    """

    spec: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    yields: bool = False
    rewards: Rewards | None = None
    one_input: bool = False
    random_rewards: bool = False

    @cached_property
    def problem(self) -> Problem:
        return (
            load_problem(self.spec, rewards=self.rewards)
            if self.rewards
            else load_problem(self.spec)
        )

    @property
    def description(self) -> str:
        """The problem in plain words. Under random rewards no action is right."""
        return self.problem.space.extent if self.random_rewards else in_words(self.problem)

    @property
    def changes(self) -> list[str]:
        """How the runs differ from ordinary runs of the problem."""
        words = ["one input is shown again and again"] * self.one_input
        words += [f"rewards are drawn evenly from 0 to {RANGE:g}"] * self.random_rewards
        if self.rewards:
            words.append("the right action pays {:g} and a wrong one {:g}".format(*self.rewards))
        return words


@dataclass(frozen=True)
class Property:
    """Something that every correct XCS does.

    Attributes:
        name: What the JSON calls it.
        statement: The property in a few words.
        check: Takes the learner, a case and a seed. It raises ViolationError or UndecidedError.
        cases: Those that are always tried, smallest first.
        smaller: Those that are tried, smallest first, once the property has failed.
        needs: The fields that `rules()` must give.
        exact: Whether one violation proves a fault. Otherwise fresh seeds must confirm it.
        stepwise: Whether it compares the population before and after single steps.
    """

    name: str
    statement: str
    check: Callable[["Subject", Case, int], None]
    cases: Sequence[Case]
    smaller: Sequence[Case] = ()
    needs: Sequence[str] = ()
    exact: bool = False
    stepwise: bool = False


def by_length(
    family: Callable[[int], Sequence[Case]], length: int, least: int = 1
) -> tuple[Sequence[Case], Sequence[Case]]:
    """A property's `cases` at one input length, and its `smaller` ones from `least` bits up."""
    return family(length), [case for bits in range(least, length) for case in family(bits)]


def parity_of_two(length: int) -> str:
    """A problem with accurate and overgeneral rules, and from 3 bits with irrelevant inputs."""
    return f"hidden-parity:2,{length}" if length > 2 else f"parity:{length}"
