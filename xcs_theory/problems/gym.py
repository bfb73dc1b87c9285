"""The decision process of a Gymnasium environment that publishes its table, as toy text does."""

import warnings
from typing import Any

import numpy as np

from xcs_theory.errors import InputError
from xcs_theory.problems.processes import from_outcomes, numbered
from xcs_theory.problems.transitions import END, Grid, Transitions


def from_gym(environment: Any, gamma: float | None = None) -> Transitions:
    """The process of an environment or of its ID. A state shows its number in binary."""
    inner = (_made(environment) if isinstance(environment, str) else environment).unwrapped
    if not hasattr(inner, "P") or not hasattr(inner, "initial_state_distrib"):
        raise InputError(
            "this environment does not publish its table (P and initial_state_distrib); "
            "use one that does, such as gym:FrozenLake-v1, or write a transition table"
        )
    if getattr(inner, "fickle_passenger", False):
        raise InputError(
            "the environment's table does not describe a fickle passenger; turn that option off"
        )
    states = len(inner.P)
    outcomes = [
        (state, action, END if ends else following, chance, reward)
        for state in range(states)
        for action in range(len(inner.P[state]))
        for chance, following, reward, ends in inner.P[state][action]
    ]
    starts, names = inner.initial_state_distrib, list(map(str, range(states)))
    return from_outcomes(numbered(states), outcomes, gamma, starts, names, grid=_grid(inner))


def _made(name: str) -> Any:
    try:
        import gymnasium
    except ModuleNotFoundError:
        raise InputError(
            "this needs Gymnasium; in the clone of xcslab, run: pip install '.[gym]'"
        ) from None
    # Gymnasium imports whatever stands before a colon, and a problem's name must run no code.
    if ":" in name or not name:
        raise InputError("give a registered environment's ID, as in gym:FrozenLake-v1")
    spelled = {known.lower(): known for known in gymnasium.registry}
    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(spelled.get(name.lower(), name))
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise InputError(f"Gymnasium cannot make it: {error}") from None


def _grid(inner: Any) -> Grid | None:
    """The map of an environment whose states are the cells of a rectangle, in reading order."""
    plain = np.full(getattr(inner, "shape", ()), ".")
    symbols = np.asarray(getattr(inner, "desc", plain)).astype(str)
    if symbols.ndim != 2 or symbols.size != len(inner.P):
        return None
    return Grid(tuple(map("".join, symbols)), np.argwhere(np.ones(symbols.shape)))
