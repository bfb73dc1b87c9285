"""What stops a search: the clock, a count of steps that no machine changes, or too many rules."""

import math
import time
from dataclasses import dataclass, field
from threading import Event

from xcs_theory.errors import LimitError

MAX_RULES = 300_000
OUT_OF_TIME = "the time limit ran out"
UNPROVED = "the rule set is not proved minimal"


def too_many_rules(what: str) -> LimitError:
    return LimitError(
        f"{what} is past the limit of {MAX_RULES:,} rules that the solver can hold; "
        "use a smaller problem"
    )


class ExhaustedError(Exception):
    """A search ran out of steps or time. The message is the reason to give for a missing value."""


class FutileError(Exception):
    """The one thing that was asked for is out of reach, so all work ends. The message says why."""


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf
    _cut: Event = field(default_factory=Event)

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds)

    @property
    def left(self) -> float:
        return max(self.at - time.monotonic(), 0.0)

    def share(self, share: float) -> "Deadline":
        """An earlier deadline, which leaves the rest of the time to later work."""
        return Deadline(time.monotonic() + self.left * share, self._cut)

    def before(self, seconds: float) -> "Deadline":
        return Deadline(self.at - seconds, self._cut)

    def require(self, seconds: float) -> None:
        """Raise ExhaustedError unless there is time for work that cannot be stopped."""
        if self.before(seconds).passed():
            raise ExhaustedError(OUT_OF_TIME)

    def passed(self) -> bool:
        """Ask only with work left to do: a yes is remembered as work that was cut short."""
        if self.left:
            return False
        self._cut.set()
        return True

    @property
    def interrupted(self) -> bool:
        """Whether the clock has cut work short, under this deadline or one that shares its time."""
        return self._cut.is_set()


@dataclass
class Budget:
    """Steps left for one job. Once it is `closed`, that holds the reason and nothing is spent.
    If the job is `vital`, closing it raises FutileError."""

    steps: float
    reason: str
    deadline: Deadline = field(default_factory=Deadline)
    vital: bool = False
    closed: str | None = None

    def spend(self, steps: float) -> None:
        self.steps -= steps
        if self.steps < 0:
            self.close(self.reason)
        elif not self.closed and self.deadline.passed():
            self.close(OUT_OF_TIME)
        if self.closed:
            raise ExhaustedError(self.closed)

    def close(self, reason: str) -> None:
        self.give_up(reason)
        self.closed = self.closed or reason

    def give_up(self, reason: str) -> None:
        """End all work if it is for this job alone, which now has no real chance."""
        if self.vital:
            raise FutileError(reason)
