"""The suite of boxes: three series of checkerboards that each vary one thing."""

from dataclasses import dataclass

from xcs_theory.analysis import analyze
from xcs_theory.errors import LimitError
from xcs_theory.suites.members import Draft, Member, Progress, member

_MOST_RELEVANT = 4
_BASE_STRIPS = 3
_STRIPS, _UNEVENNESS, _IRRELEVANT = (2, 3, 4, 5, 6), (1, 2, 4, 8, 16), (0, 1, 2, 4, 8)


@dataclass(frozen=True)
class BoxMember(Member):
    """`unevenness` is the widest strip over the narrowest, and `rarest_box` the least chance that a
    rule of [O] matches."""

    unevenness: float
    irrelevant_inputs: int
    rarest_box: float


def boxes(relevant: int, progress: Progress) -> Draft:
    if not 1 <= relevant <= _MOST_RELEVANT:
        raise LimitError(f"a suite of boxes has 1 to {_MOST_RELEVANT} inputs, not {relevant}")
    plans = [
        *(("boxes", strips, 0, 1) for strips in _STRIPS),
        *(("unevenness", _BASE_STRIPS, 0, ratio) for ratio in _UNEVENNESS),
        *(("irrelevant inputs", _BASE_STRIPS, extra, 1) for extra in _IRRELEVANT),
    ]
    members: list[Member] = []
    for group, strips, extra, ratio in plans:
        # The base problem has one name in every series.
        rest = f",{extra},{ratio}" if ratio > 1 else f",{extra}" * bool(extra)
        found = analyze(f"checkerboard:{relevant},{strips}{rest}")
        rarest = min(float(found.problem.inputs.frequency(r.condition)) for r in found.rules)
        shared = vars(member(found, group))
        members.append(
            BoxMember(**shared, unevenness=ratio, irrelevant_inputs=extra, rarest_box=rarest)
        )
        progress(len(members) / len(plans))
    return Draft(members)
