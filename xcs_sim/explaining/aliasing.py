"""Inputs that look alike but need different answers, which no setting can tell apart."""

from typing import NamedTuple

import numpy as np

from xcs_sim.explaining.probe import input_name
from xcs_sim.runs.episodes import is_best
from xcs_theory.difficulty.memoryless import best_memoryless
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Table
from xcs_theory.problems.transitions import Transitions

# Where more of an input's rows than this agree, the others count as noise on a clear answer.
_CLEAR_MAJORITY = 0.75
# Real data often has a few contradictory rows. They are a cause only if they cost more than this.
_TOLERATED_LOSS = 0.02
_SEARCH_EFFORT = 0.2


class Aliasing(NamedTuple):
    """`hopeless` is True if it is proved that no policy without memory meets the goal. On data,
    `loss` is the share of the rows that even the best answers get wrong."""

    evidence: str
    hopeless: bool
    loss: float | None = None


def aliasing_of(problem: Problem, max_steps: int) -> Aliasing | None:
    if process := problem.transitions:
        return _of_states(process, max_steps) if process.aliased else None
    table = problem.source
    return _of_rows(problem, table) if isinstance(table, Table) and table.outcomes else None


def _of_rows(problem: Problem, table: Table) -> Aliasing | None:
    rows, paid, chances = table.observed
    missed = ~is_best(paid)[np.arange(len(rows)), table.payoffs.argmax(axis=1)[rows]]
    losses, totals = np.bincount(rows, chances * missed), np.bincount(rows, chances)
    unclear = losses >= (1 - _CLEAR_MAJORITY - 1e-9) * totals
    loss = float(losses.sum() / totals.sum())
    inputs = int(np.count_nonzero(losses))
    contradictions = (
        f"{inputs:,} input{'s occur' if inputs > 1 else ' occurs'} with more than one class, so "
        f"no learner can be right on more than {1 - loss:.1%} of the rows."
    )
    if losses[unclear].sum() <= _TOLERATED_LOSS * totals.sum():
        return Aliasing(contradictions, False, loss)
    example = input_name(problem, table.inputs[np.argmax(losses * unclear)])
    evidence = f"{contradictions} One such input is {example}."
    return Aliasing(evidence, True, loss)


def _of_states(process: Transitions, max_steps: int) -> Aliasing:
    one, other = map(process.place, process.aliases(process.aliased[0])[0])
    evidence = (
        f"{sum(map(len, process.aliased)):,} of the {process.states:,} states look like another "
        f"state whose payoffs differ, such as {one} and {other}. No rule can be accurate there."
    )
    if _shortfall(process, max_steps) > process.solved_within(max_steps):
        proof = "No policy with one action for each input is good enough to solve the problem."
        return Aliasing(f"{evidence} {proof}", True)
    return Aliasing(evidence, False)


def _shortfall(process: Transitions, max_steps: int) -> float:
    """A lower bound on the mean steps, or on the loss of value, of any policy without memory."""
    if process.scored_by == "value":
        return process.start_value - best_memoryless(process, _SEARCH_EFFORT).upper_bound
    # Under this gamma, an episode's discounted steps are at most its steps and at most max_steps.
    gamma = 1 - 1 / max(max_steps, 2)
    value = best_memoryless(process.discounted(gamma), _SEARCH_EFFORT).upper_bound
    return min((1 - gamma * value / process.reward) / (1 - gamma), max_steps)
