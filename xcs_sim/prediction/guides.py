"""The niches, advice and bounds that suit a problem and the way in which a learner is taught."""

from collections.abc import Callable
from typing import NamedTuple

from xcs_sim.learners.parameters import Parameters
from xcs_sim.prediction import sequential, supervised
from xcs_sim.prediction.advice import Advice, advise
from xcs_sim.prediction.bounds import Bound, bounds
from xcs_sim.prediction.boxes import box_bounds, box_niches
from xcs_sim.prediction.memorising import MEMORISING_NOTE, memorises
from xcs_theory.difficulty.niches import Niches, niches_of
from xcs_theory.problems.problem import Problem


class Guide(NamedTuple):
    niches: Callable[[Problem, float], Niches]
    advise: Callable[..., Advice]
    bounds: Callable[[Problem, Niches, Parameters], tuple[Bound, ...]]


_FROM_REWARDS = Guide(niches_of, advise, bounds)
_ON_BOXES = Guide(box_niches, advise, box_bounds)
_SUPERVISED = Guide(
    supervised.supervised_niches, supervised.supervised_advice, supervised.supervised_bounds
)
_SEQUENTIAL = Guide(
    sequential.sequential_niches, sequential.sequential_advice, sequential.sequential_bounds
)


def guide_for(problem: Problem, parameters: Parameters) -> Guide:
    if problem.transitions:
        return _SEQUENTIAL
    if parameters.algorithm.supervised:
        return _SUPERVISED
    return _ON_BOXES if problem.space.ordered else _FROM_REWARDS


def bounds_of(problem: Problem, niches: Niches, parameters: Parameters) -> tuple[Bound, ...]:
    """The learner's bounds, with what experiments say of them where they were made."""
    found = guide_for(problem, parameters).bounds(problem, niches, parameters)
    unlike = problem.transitions or problem.space.ordered
    if unlike or parameters.learner != "xcs" or parameters.plug_ins:
        return found
    return tuple(bound.measured() for bound in found)


def caveats(parameters: Parameters) -> list[str]:
    """Where the theory was made for another learner than the one that these parameters give."""
    notes = [supervised.CAVEAT] * (parameters.algorithm.supervised)
    notes += [MEMORISING_NOTE] * memorises(parameters)
    if program := parameters.program:
        notes.append(
            f"The theory and the advice are those of XCS, from which {program} may differ."
        )
    if own := parameters.plug_ins:
        notes.append(
            "The theory assumes the built-in operators. It knows nothing of your "
            f"{' or '.join(own)}, which may well change what happens."
        )
    return notes
