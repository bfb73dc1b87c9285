"""One problem of a suite, with its metrics."""

from collections.abc import Callable
from dataclasses import dataclass

from xcs_theory.analysis import Analysis
from xcs_theory.errors import LimitError
from xcs_theory.problems.names import Named
from xcs_theory.rulesets.solve import solve

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Member(Named):
    """A problem whose |[O]| is proved. `Suite.to_dict` defines each field; None is unknown.

    Unless `canonical`, the tied optima were too many to search and `mhd` is that of one of them.
    """

    group: str
    length: int
    relevant_bits: int
    reward_range: float
    size: int
    cover_size: int | None
    general_size: int | None
    mhd: float
    canonical: bool
    mhd_greatest: float | None
    specificity: float
    accurate_share: float | None
    optima: int | None
    attainable: bool | None


@dataclass(frozen=True)
class Draft:
    """What one kind of suite produces. `exhaustive` is None where there is no space to exhaust."""

    members: list[Member]
    notes: tuple[str, ...] = ()
    exhaustive: bool | None = None


def member(found: Analysis, group: str = "") -> Member:
    problem = found.problem
    if not found.proved:
        raise LimitError(f"{problem.name[:60]}: |[O]| was not proved in time; use a smaller length")
    cover, general = (solve(problem, kind, ties=False) for kind in ("cover", "general"))
    # An optimum never specifies an irrelevant bit: its half with that bit at 0 would be smaller.
    specified = {name for rule in found.rules for name in problem.space.named(rule.condition)}
    return Member(
        spec=problem.name,
        group=group,
        length=found.length,
        relevant_bits=len(specified),
        reward_range=problem.reward_range,
        size=found.size,
        cover_size=cover.size if cover.proved else None,
        general_size=general.size if general.proved else None,
        mhd=found.mhd,
        canonical=found.canonical,
        mhd_greatest=found.mhd_range[1] if found.mhd_range else None,
        specificity=found.specificity,
        accurate_share=found.accurate_share,
        optima=found.optima,
        attainable=found.attainable,
    )
