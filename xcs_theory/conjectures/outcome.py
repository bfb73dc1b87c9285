"""What a search for a counterexample found, and exactly how far it looked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from xcs_theory.display import cell
from xcs_theory.display.document import Block, Grid, Result
from xcs_theory.problems.problem import Problem


class Stage(NamedTuple):
    """The distinct cases whose longest problem has `length` bits.

    They were `sampled`, or else listed in order. The `tried` cases were decided, and stand for
    `functions` functions or pairs: more than `tried` where one case stands for a symmetry class.
    """

    length: int
    sampled: bool
    tried: int
    functions: int
    skipped: int


@dataclass(frozen=True, eq=False, repr=False)
class Falsification(Result):
    """What `falsify` found.

    `problems` is the counterexample, with each one's `metrics`, or is empty.

    The conjecture is true of every two-action Boolean function, or pair of them, of up to
    `proved_length` bits. `skip_reasons` counts the cases that could not be decided. Where seeds
    decide, nothing is proved; `confirmation` is then the counterexample's (failures, fresh seeds),
    and `unconfirmed` counts the cases that failed once but not on new seeds.
    """

    conjecture: str
    problems: tuple[Problem, ...]
    metrics: tuple[Mapping[str, float | None], ...]
    proved_length: int
    stages: tuple[Stage, ...]
    skip_reasons: Mapping[str, int]
    confirmation: tuple[int, int] | None
    unconfirmed: int
    seed: int

    @property
    def counterexample(self) -> str | None:
        """Its name; a pair's names have a space between them."""
        return " ".join(problem.name for problem in self.problems) or None

    @property
    def tried(self) -> int:
        return sum(stage.tried for stage in self.stages)

    @property
    def skipped(self) -> int:
        return sum(stage.skipped for stage in self.stages)

    @property
    def sampled_length(self) -> int | None:
        """The most bits at which a sampled case was decided."""
        return max((s.length for s in self.stages if s.tried and s.sampled), default=None)

    def to_dict(self) -> dict[str, Any]:
        """The document that `xcslab falsify --json` prints."""
        metrics = [dict(each) for each in self.metrics]
        return {
            "conjecture": self.conjecture,
            "counterexample": self.counterexample,
            "metrics": metrics[0] if len(metrics) == 1 else metrics or None,
            "tried": self.tried,
            "skipped": self.skipped,
            "skip_reasons": dict(self.skip_reasons),
            "proved_length": self.proved_length,
            "sampled_length": self.sampled_length,
            "stages": self.records(),
            "confirmation": self.confirmation and list(self.confirmation),
            "unconfirmed": self.unconfirmed,
            "seed": self.seed,
        }

    def summary(self) -> list[tuple[str, str]]:
        rows = [("conjecture", self.conjecture), ("counterexample", self._found())]
        for name in self.metrics[0] if self.metrics else ():
            values = (each[name] for each in self.metrics)
            rows.append(
                (f"  {name}", ", ".join("unknown" if v is None else cell(v) for v in values))
            )
        if self.confirmation:
            rows.append(("confirmed", "false on {} of {} fresh seeds".format(*self.confirmation)))
        proved = [stage for stage in self.stages if stage.length <= self.proved_length]
        if proved:
            cases, functions = sum(s.tried for s in proved), sum(s.functions for s in proved)
            classes = f", in {cases:,} symmetry classes" * (cases < functions)
            scope = f"two-action Boolean functions of up to {_bits(self.proved_length)}"
            rows.append(("proved", f"for {scope}: all {functions:,} cases{classes}"))
        for label, sampled in (("listed, not proved", False), ("sampled, not proved", True)):
            counts = [
                f"{stage.tried:,} of {_bits(stage.length)}"
                for stage in self.stages[len(proved) :]
                if stage.sampled == sampled and stage.tried and not self._refutes(stage)
            ]
            rows += [(label, ", ".join(counts))] * bool(counts)
        rows += [("skipped", f"{count:,}: {why}") for why, count in self.skip_reasons.items()]
        if self.unconfirmed:
            rows.append(("unconfirmed", f"{self.unconfirmed:,} failed once, but not on new seeds"))
        return [*rows, ("tried", f"{self.tried:,}")]

    def _refutes(self, stage: Stage) -> bool:
        return bool(self.problems) and stage.length >= max(p.length for p in self.problems)

    def _found(self) -> str:
        return self.counterexample or (
            "none found" if self.tried else "unknown: no problem was judged"
        )

    def __repr__(self) -> str:
        proof = f"proved to {_bits(self.proved_length)}, " * bool(self.proved_length)
        return f"Falsification({self._found()}, {proof}{self.tried:,} tried)"

    def records(self) -> list[dict[str, Any]]:
        """A row for each stage of the search."""
        return [stage._asdict() for stage in self.stages]

    def blocks(self) -> list[Block]:
        return [Grid(None, self.summary())]


def _bits(length: int) -> str:
    return f"{length} bit{'s' * (length > 1)}"
