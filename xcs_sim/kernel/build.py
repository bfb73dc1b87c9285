"""Puts a learner's trial, a representation and the measures together, for Python to call."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import FunctionType, ModuleType
from typing import Any

from xcs_sim.kernel import conditions, learners
from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.environments import is_best
from xcs_sim.kernel.measures import note_outcome, note_regret, observe, start_interval
from xcs_sim.kernel.operators.actions import highest
from xcs_sim.kernel.operators.matching import match
from xcs_sim.kernel.population import add_micro, compact_slots, fill_slot, scratch_slot
from xcs_sim.kernel.runtime.caching import Entry
from xcs_sim.kernel.runtime.jit import CHOICES as CHOICES
from xcs_sim.kernel.runtime.jit import compiled
from xcs_sim.kernel.runtime.memory import compile_methods
from xcs_sim.kernel.runtime.structs import NONE
from xcs_sim.kernel.state import Environment, Measures, Population


def _modules_of(package: ModuleType) -> dict[str, ModuleType]:
    names = [module.name for module in iter_modules(package.__path__)]
    return {name: import_module(f"{package.__name__}.{name}") for name in names}


# Importing them all also fills CHOICES.
_TRIALS = _modules_of(learners)
_modules_of(conditions)
REPRESENTATIONS = {subclass.kind: subclass for subclass in Representation.__subclasses__()}
compile_methods(Representation)


@compiled
def _is_mastered(
    measures: Measures, pop: Population, env: Environment, predict: Callable[..., Any]
) -> bool:
    """Whether every best-predicted action is right. The last input to fail is tried first."""
    for step in range(len(env.inputs)):
        state = (measures.tally.failing_input + step) % len(env.inputs)
        predictions = predict(pop, match(pop, env.inputs[state]))
        most = highest(predictions)
        for action in range(len(predictions)):
            if predictions[action] == most and not is_best(env, state, action):
                measures.tally.failing_input = state
                return False
    return True


@cache
def trial_loop(learner: str, sequential: bool, kind: str) -> Entry:
    """The compiled loop for one learner, sort of problem and `kind` of condition."""
    steps = "multi_step" if sequential else "single_step"
    # Numba's cache is keyed by a pickle of these, which is stable only for a module's functions.
    episode, predict = getattr(_TRIALS[learner], steps), _TRIALS[learner].predict

    def advance(
        pop: Population, env: Environment, measures: Measures, end: int, steps: int, goal: int
    ) -> int:
        """Run to trial `end`, for about `steps` steps, or to the `goal`: 1 for solved, and 2 for
        mastered. Returns how many rows of the curves it wrote."""
        status, tally, rows = pop.status, measures.tally, 0
        while status.trial < end and steps > 0 and rows < len(measures.curves):
            if (goal == 1 and tally.solved_at != NONE) or (goal == 2 and tally.mastered_at != NONE):
                break
            status.trial += 1
            _, explored = episode(pop, env, measures, explore=True)
            outcome, exploited = episode(pop, env, measures, explore=False)
            steps -= explored + exploited
            note_outcome(measures, status.trial, outcome)
            if status.clock >= status.next_compaction:
                compact_slots(pop)
            if status.trial == tally.next_grid:
                note_regret(measures, pop)
                if (
                    measures.mastery
                    and tally.mastered_at == NONE
                    and _is_mastered(measures, pop, env, predict)
                ):
                    tally.mastered_at = status.trial
            if status.trial - tally.last_record == measures.record_every:
                observe(measures, pop, measures.curves[rows])
                start_interval(tally, status.trial)
                rows += 1
        return rows

    return Entry(advance, f"{learner}_{steps}_{kind}", slow=True)


@cache
def entry(function: Callable[..., Any], kind: str) -> Entry:
    """One of the functions below, compiled for a `kind` of condition."""
    return Entry(FunctionType(function.__code__, globals()), f"{function.__name__}_{kind}")


def look(pop: Population, measures: Measures) -> None:
    """Measure the population as it is now, into the first row of the curves."""
    observe(measures, pop, measures.curves[0])


def adopt(pop: Population, table: Representation, row: int, slot: int, numerosity: int) -> None:
    """Put the rule of the scratch slot into a free slot, with the condition in a table's row."""
    pop.conditions.copy(scratch_slot(pop), table, row)
    fill_slot(pop, scratch_slot(pop), slot)
    for _ in range(numerosity):
        add_micro(pop, slot)
