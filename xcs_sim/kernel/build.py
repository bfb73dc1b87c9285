"""Puts a learner's trial together with the measures, as the functions that Python calls."""

from collections.abc import Callable
from functools import cache
from typing import Any

from xcs_sim.kernel import ucs, xcs
from xcs_sim.kernel.actions import highest
from xcs_sim.kernel.caching import Entry
from xcs_sim.kernel.environments import is_best
from xcs_sim.kernel.jit import compiled
from xcs_sim.kernel.matching import match
from xcs_sim.kernel.measures import hash_targets, note_outcome, note_regret, observe, start_interval
from xcs_sim.kernel.population import add_micro, occupy, scratch_slot, tidy
from xcs_sim.kernel.state import NONE, Environment, Measures, Population

LEARNERS = {"xcs": xcs, "ucs": ucs}


@cache
def build(learner: str, sequential: bool) -> Entry:
    """A learner's module has `single_step`, perhaps `multi_step`, and `predict`, which scores each
    action from a match set as the learner does when it exploits."""
    kind = "multi_step" if sequential else "single_step"
    episode, predict = getattr(LEARNERS[learner], kind), LEARNERS[learner].predict

    @compiled
    def is_mastered(measures: Measures, pop: Population, env: Environment) -> bool:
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
            if status.clock >= status.next_refresh:
                tidy(pop)
            if status.trial == tally.next_grid:
                note_regret(measures, pop)
                if (
                    measures.mastery
                    and tally.mastered_at == NONE
                    and is_mastered(measures, pop, env)
                ):
                    tally.mastered_at = status.trial
            if status.trial - tally.last_record == measures.record_every:
                observe(measures, pop, measures.curves[rows])
                start_interval(tally, status.trial)
                rows += 1
        return rows

    return Entry(advance, f"{learner}_{kind}", slow=True)


def _look(pop: Population, measures: Measures) -> None:
    observe(measures, pop, measures.curves[0])


def _adopt(pop: Population, slot: int, numerosity: int) -> None:
    occupy(pop, scratch_slot(pop), slot)
    for _ in range(numerosity):
        add_micro(pop, slot)


def _prepare(measures: Measures) -> None:
    hash_targets(measures)


prepare: Callable[..., Any] = Entry(_prepare, "prepare")
look: Callable[..., Any] = Entry(_look, "look")
adopt: Callable[..., Any] = Entry(_adopt, "adopt")
