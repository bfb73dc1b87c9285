"""What `is-xcs` found."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from xcs_theory.display import cell
from xcs_theory.display.document import Block, Grid, Result, Text, paragraph


class Failure(NamedTuple):
    """A property's failure on `problem`, which `description` puts in words. `changes` and
    `settings` say how the runs were made."""

    property: str
    problem: str
    description: str
    changes: tuple[str, ...]
    settings: Mapping[str, Any]
    expected: str
    seen: str
    look_at: str


class Verdict(NamedTuple):
    """`reason` says why a property was skipped."""

    property: str
    statement: str
    verdict: Literal["holds", "fails", "skipped", "not reached"]
    reason: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Conformance(Result):
    """What `is_xcs` found.

    `verdicts` has each property, and `failures` each one that broke, on its smallest problem.
    `tried` counts the pairs of a property and a problem. A search that ran out of time is not
    `finished`.
    """

    learner: str
    verdicts: tuple[Verdict, ...]
    failures: tuple[Failure, ...]
    tried: int
    finished: bool
    seed: int

    @property
    def counterexample(self) -> str | None:
        """The smallest problem on which the first broken property fails."""
        return self.failures[0].problem if self.failures else None

    @property
    def skipped(self) -> dict[str, str | None]:
        """Each property that could not be judged, with the reason."""
        return {each.property: each.reason for each in self.verdicts if each.verdict == "skipped"}

    def __repr__(self) -> str:
        return f"Conformance({self.learner!r}, broken={[each.property for each in self.failures]})"

    def records(self) -> list[dict[str, Any]]:
        """A row a property."""
        return [each._asdict() for each in self.verdicts]

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab falsify is-xcs --json` prints."""
        first = self.failures[0]._asdict() if self.failures else dict.fromkeys(Failure._fields)
        del first["problem"]
        return {
            "conjecture": "is-xcs",
            "learner": self.learner,
            "counterexample": self.counterexample,
            **first,
            "tried": self.tried,
            "finished": self.finished,
            "skipped": self.skipped,
            "properties": self.records(),
            "seed": self.seed,
        }

    def blocks(self) -> Iterator[Block]:
        statements = {each.property: each.statement for each in self.verdicts}
        held = [each.property for each in self.verdicts if each.verdict == "holds"]
        for failure in self.failures:
            broken = f"the property {failure.property} ({statements[failure.property]})"
            yield Text("answer", f"{self.learner} breaks {broken}.")
            settings = " ".join(
                f"{k}={cell(v).replace(',', '')}" for k, v in failure.settings.items()
            )
            changes = "".join(f"; {change}" for change in failure.changes)
            lines = {
                "Smallest problem": f"{failure.description}{changes}.",
                "Expected": f"{failure.expected}.",
                "Seen": f"{failure.seen}.",
                "Look at": f"{failure.look_at}.",
                "The problem's name": shlex.quote(failure.problem),
                "Settings of this check": settings,
            }
            yield from (paragraph(f"{label}: {text}") for label, text in lines.items() if text)
        if not self.failures:
            counts = f"{len(held)} of {len(self.verdicts)} properties were checked, and all hold"
            so_far = "" if self.finished else " so far"
            yield Text("answer", f"No fault was found in {self.learner}{so_far}: {counts}.")
            shown = [each for each in self.verdicts if each.verdict != "skipped"]
            yield Grid(None, [(each.property, each.verdict, each.statement) for each in shown])
        for reason in dict.fromkeys(self.skipped.values()):
            names = ", ".join(name for name, own in self.skipped.items() if own == reason)
            yield Text("note", f"Skipped {names}, because {reason}.")
        if not self.finished:
            what = (
                "A smaller problem may fail too"
                if self.failures
                else "Some properties were not reached"
            )
            yield Text(
                "note",
                f"The time ran out. {what}. Raise --budget, or give --out and repeat the command "
                "to go on where it stopped.",
            )
