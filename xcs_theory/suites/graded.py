"""Suites that put one problem under rising noise or imbalance, which leave its |[O]| as it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xcs_theory.analysis import analyze
from xcs_theory.difficulty.window import error_floor
from xcs_theory.errors import InputError, LimitError
from xcs_theory.loading import load_problem
from xcs_theory.problems.families import MUX_LENGTHS
from xcs_theory.problems.problem import Problem
from xcs_theory.suites.members import Draft, Member, Progress, member

_LENGTH, _PARITY_BITS, _STEPS, _MOST_STEPS = 6, 3, 6, 40
# The strongest noise: an SD of this share of the reward range, or this chance of a flip.
_MOST_SD, _MOST_FLIPS = 0.5, 0.25


@dataclass(frozen=True)
class GradedMember(Member):
    """`level` is the SD, the chance of a flip or the ratio. The other fields are the window's."""

    level: float
    error_floor: float
    least_error: float | None
    least_error_proved: bool


def graded(
    kind: str,
    spec: str | None,
    length: int | None,
    levels: Sequence[str | float] | None,
    count: int | None,
    progress: Progress,
) -> Draft:
    if levels is not None and count is not None:
        raise InputError("--levels already decides the problems; leave out --count")
    steps = (count or _STEPS) if levels is None else len(levels)
    if not 1 <= steps <= _MOST_STEPS:
        raise LimitError(f"a suite of {kind} has 1 to {_MOST_STEPS} levels, not {steps}")
    spec = spec or _usual(_LENGTH if length is None else length)
    base = load_problem(spec)
    members, size = list[GradedMember](), analyze(base).size
    if size is None:
        raise InputError(f"{spec[:60]} has no [O], which every problem of a suite needs")
    plans = _plans(kind, base, steps) if levels is None else [str(level) for level in levels]
    for plan in plans:
        found = analyze(name := f"{spec}@{kind}={plan}")
        if found.size != size:
            raise InputError(f"the {kind} {plan} changes this problem's |[O]|; leave it out")
        group, _, level = plan.lower().rpartition(":")
        window = found.window
        measures: dict[str, Any] = vars(member(found, group)) | {"spec": name}
        measures |= {
            "error_floor": error_floor(found.problem),
            "least_error": window and window.ceiling,
        }
        proved = bool(window and window.proved)
        members.append(GradedMember(**measures, level=float(level), least_error_proved=proved))
        progress(len(members) / len(plans))
    unproved = 0 if base.space.ordered else sum(not each.least_error_proved for each in members)
    note = (
        f"For {unproved} of these problems, the least error of an overgeneral rule is unproved, "
        "and may be lower."
    )
    return Draft(list(members), (note,) * bool(unproved))


def _usual(length: int) -> str:
    """The field's problem where it has that length, and otherwise a small parity."""
    if length in MUX_LENGTHS:
        return f"mux:{length}"
    return f"hidden-parity:{min(length, _PARITY_BITS)},{length}"


def _plans(kind: str, base: Problem, steps: int) -> list[str]:
    if kind == "imbalance":
        return [str(2**step) for step in range(steps)]
    strongest = {"gaussian": _MOST_SD * base.reward_range, "flip": _MOST_FLIPS}
    return [
        f"{noise}:{most * step / max(steps - 1, 1):.6g}"
        for noise, most in strongest.items()
        if noise == "gaussian" or base.two_level
        for step in range(steps)
    ]
