"""Sequential problems from Python: from arrays, or from a Gymnasium environment."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xcs_theory.errors import InputError
from xcs_theory.problems.gym import from_gym
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.processes import from_outcomes, numbered
from xcs_theory.problems.transitions import END, GAMMA


def decision_process(
    chances: ArrayLike,
    rewards: ArrayLike,
    *,
    inputs: ArrayLike | None = None,
    starts: ArrayLike | None = None,
    ends: Sequence[int] = (),
    gamma: float = GAMMA,
    attributes: Iterable[tuple[str, Iterable[str]]] | None = None,
    name: str = "process",
) -> Problem:
    """A finite decision process as a problem.

    The ends, and states that no start leads to, are left out of `problem.transitions`, whose
    `names` then hold the numbers that the others have here.

    Args:
        chances: Shape (states, actions, states): the chance of each next state.
        rewards: Of the same shape, or (states, actions).
        inputs: Shape (states, length): what each state shows; by default its number in binary.
        starts: Each state's weight as a start; by default all but the ends weigh the same.
        ends: The numbers of the states that end an episode.
        gamma: The discount factor.
        attributes: Each attribute's name and those of its values, unless the inputs are bits.
        name: What reports call it.
    """
    try:
        moves, paid = np.array(chances, dtype=float), np.asarray(rewards, dtype=float)
    except (TypeError, ValueError):
        raise InputError("chances and rewards must be arrays of numbers") from None
    if moves.ndim != 3 or len(moves) != moves.shape[2] or not moves.size:
        raise InputError(f"chances need the shape (states, actions, states), not {moves.shape}")
    if paid.shape not in (moves.shape, moves.shape[:2]):
        raise InputError(f"rewards need the shape {moves.shape[:2]} or {moves.shape}")
    if np.asarray(ends).dtype == bool or not set(ends) <= set(range(len(moves))):
        raise InputError(f"ends must be numbers of states, from 0 to {len(moves) - 1}")
    if inputs is not None and np.shape(inputs)[:1] != (len(moves),):
        raise InputError(f"inputs need one row for each of the {len(moves)} states")
    is_end = np.isin(np.arange(len(moves)), list(ends))
    weights = ~is_end if starts is None else np.asarray(starts)
    if weights.shape == is_end.shape and weights[is_end].any():
        raise InputError("an episode cannot start at an end; give the ends a start weight of 0")
    # What an end's own rows hold does not matter, as no episode goes on from there.
    moves[is_end] = np.arange(len(moves)) == is_end.argmax()
    state, action, following = at = np.nonzero(moves)
    reward = np.where(is_end[state], 0, paid[at[: paid.ndim]])
    outcomes = state, action, np.where(is_end[following], END, following), moves[at], reward
    # An outcome of no chance tells of the last action, even if its rows are empty.
    rows = np.vstack([np.column_stack(outcomes), (0, moves.shape[1] - 1, END, 0, 0)])
    shown = numbered(len(moves)) if inputs is None else inputs
    return Problem(name, from_outcomes(shown, rows, gamma, weights, attributes=attributes))


def gym_problem(environment: Any, gamma: float = GAMMA, name: str = "environment") -> Problem:
    """The problem of a Gymnasium `environment` that publishes its table, made with any arguments,
    under the discount factor `gamma` and called `name`. Wrappers have no part in it."""
    return Problem(name, from_gym(environment, gamma))
