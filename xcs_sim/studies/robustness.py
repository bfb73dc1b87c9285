"""Judging the claims behind a headline again, under other settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Generic, NamedTuple

from xcs_sim.studies.criteria import FAMILY_ERROR, Criterion, Data
from xcs_sim.studies.lab import Lab
from xcs_sim.validation.claims import Claim, Verdict

Settings = Mapping[str, object]
# In a Remark's `given`, this holds if no setting reverses a verdict, and fails if one does.
ROBUST = "robustness"


def one_at_a_time(**changes: object) -> list[Settings]:
    """A row for each change. A tuple gives a row for each of its values."""
    listed = {name: v if isinstance(v, tuple) else (v,) for name, v in changes.items()}
    return [{name: value} for name, values in listed.items() for value in values]


def all_combinations(**levels: Sequence[object]) -> list[Settings]:
    return [dict(zip(levels, row, strict=True)) for row in product(*levels.values())]


class Rerun(NamedTuple):
    """The claims, as judged under one change of settings."""

    settings: Settings
    claims: tuple[Claim, ...]


@dataclass(frozen=True)
class Robustness(Generic[Data]):
    """The `claims`, by id, are judged under each of `settings`, on a `share` of the runs. `gather`
    may stand in for the study's own, to run only the arms that those claims need."""

    claims: Sequence[str]
    settings: Sequence[Settings]
    share: float = 0.2
    gather: Callable[[Lab], Data] | None = None

    def perform(
        self, criteria: Sequence[Criterion[Data]], gather: Callable[[Lab], Data], lab: Lab
    ) -> tuple[Rerun, ...]:
        by_id, reruns = {criterion.id: criterion for criterion in criteria}, []
        for place, settings in enumerate(self.settings):
            part = lab.part(place, len(self.settings))
            data = (self.gather or gather)(replace(part, settings=settings, share=self.share))
            claims = (by_id[claim].judge(data, 1 - FAMILY_ERROR) for claim in self.claims)
            reruns.append(Rerun(settings, tuple(claims)))
        return tuple(reruns)


def reversals(reruns: Sequence[Rerun], verdicts: Mapping[str, Verdict]) -> int:
    """How often a claim that held fails, or one that failed holds."""
    claims = (claim for rerun in reruns for claim in rerun.claims)
    return sum({claim.verdict, verdicts[claim.id]} == {"holds", "fails"} for claim in claims)
