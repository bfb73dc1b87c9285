"""Decision processes from lists of their outcomes, whatever the source."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcs_theory.errors import InputError, LimitError
from xcs_theory.problems.inputs import checked_attributes
from xcs_theory.problems.maze import MAX_MAZE_CELLS
from xcs_theory.problems.table import MAX_PAYOFF, Bits, Floats, checked_inputs, require_shape
from xcs_theory.problems.transitions import END, GAMMA, Grid, Transitions

MAX_STATES = MAX_MAZE_CELLS
MAX_OUTCOMES = 2**22
# Thirds typed as 0.333 sum to within this of 1.
_SUM_SLACK = 1.5e-3


def numbered(states: int) -> Bits:
    """Inputs that spell each state's number in binary."""
    positions = np.arange(max(1, (states - 1).bit_length()))[::-1]
    return (np.arange(states)[:, None] >> positions & 1).astype(np.uint8)


def from_outcomes(
    inputs: ArrayLike,
    outcomes: ArrayLike,
    gamma: float | None = None,
    starts: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    attributes: Iterable[tuple[str, Iterable[str]]] | None = None,
    grid: Grid | None = None,
) -> Transitions:
    """The process whose `outcomes` are rows of (state, action, next state or END, chance, reward),
    in any order. States that no start leads to never occur, and are left out."""
    shown, rows = np.asarray(inputs), np.array(outcomes, dtype=float)
    named = None if attributes is None else checked_attributes(attributes)
    if shown.ndim != 2 or not len(shown):
        raise InputError("inputs need one row for each state")
    shown = checked_inputs(shown, np.zeros((len(shown), 1)), named)
    if len(shown) > MAX_STATES or len(rows) > MAX_OUTCOMES:
        raise LimitError(
            f"a process has at most {MAX_STATES:,} states and {MAX_OUTCOMES:,} outcomes"
        )
    labels = np.array(range(len(shown)) if names is None else names, dtype=str)
    if len(labels) != len(shown) or (grid and len(grid.cells) != len(shown)):
        raise InputError(f"each of the {len(shown):,} states needs one name, and one cell")
    rows = _checked(rows, labels.tolist(), shown.shape[1])
    chances = _start_chances(starts, len(shown))

    occurs = _reached(rows, chances > 0)
    rows = rows[occurs[rows[:, 0].astype(int)]]
    renumbered = np.append(np.cumsum(occurs) - 1, END)
    is_first = np.append(True, np.diff(rows[:, :2], axis=0).any(axis=1))
    return Transitions(
        inputs=shown[occurs],
        offsets=np.append(np.flatnonzero(is_first), len(rows)),
        next_states=renumbered[rows[:, 2].astype(int)].astype(np.int32),
        chances=rows[:, 3].copy(),
        rewards=rows[:, 4] + 0.0,
        gamma=GAMMA if gamma is None else gamma,
        starts=chances[occurs] if np.ptp(chances[occurs]) else None,
        names=None if names is None and occurs.all() else tuple(labels[occurs].tolist()),
        attributes=named,
        grid=grid and Grid(grid.rows, grid.cells[occurs]),
    )


def _checked(rows: Floats, names: list[str], length: int) -> Floats:
    """The outcomes that can happen, by state and action, with chances that sum to 1."""
    if rows.ndim != 2 or rows.shape[1] != 5 or not len(rows):
        raise InputError(
            "each outcome needs a state, an action, a next state, a chance and a reward"
        )
    state, action, following, chance, reward = rows.T
    known = (state >= 0) & (state < len(names)) & (following >= END) & (following < len(names))
    if not (known & (action >= 0) & (np.floor(rows[:, :3]) == rows[:, :3]).all(axis=1)).all():
        raise InputError(f"states are numbered 0 to {len(names) - 1}, and actions from 0")
    require_shape(length, int(min(action.max(), 2**31)) + 1)
    actions = int(action.max()) + 1
    if len(names) * actions > MAX_OUTCOMES:
        raise LimitError(f"a process has at most {MAX_OUTCOMES:,} outcomes")
    pairs = (state * actions + action).astype(int)

    def refuse(pair: int, fault: str) -> InputError:
        return InputError(f"state {names[pair // actions][:40]}, action {pair % actions}: {fault}")

    for at in np.flatnonzero(~((chance >= 0) & (chance <= 1 + _SUM_SLACK))):
        raise refuse(pairs[at], f"a chance must be from 0 to 1, not {chance[at]:g}")
    for at in np.flatnonzero(~(np.abs(reward) <= MAX_PAYOFF)):
        raise refuse(
            pairs[at], f"a reward must be a number within ±{MAX_PAYOFF:g}, not {reward[at]:g}"
        )
    sums = np.bincount(pairs, chance, len(names) * actions).astype(float)
    for pair in np.flatnonzero(np.abs(sums - 1) > _SUM_SLACK).tolist():
        if not sums[pair]:
            raise refuse(
                pair,
                "it has no outcome; if the action does nothing, let it lead back to the same state",
            )
        raise refuse(pair, f"its chances sum to {sums[pair]:g}; make them sum to 1")
    chance /= _unless_rounding(sums)[pairs]
    order = np.lexsort((chance, reward, following, pairs))
    return np.asarray(rows[order[chance[order] > 0]])


def _unless_rounding(sums: Floats) -> Floats:
    """Divisors that leave chances which already sum to 1 as they are, to the last bit."""
    return np.where(np.abs(sums - 1) < 1e-14, 1.0, sums)


def _start_chances(starts: ArrayLike | None, states: int) -> Floats:
    weights = np.ones(states) if starts is None else np.array(starts, dtype=float)
    if weights.shape != (states,) or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise InputError(
            "each state needs a start weight of 0 or more, and at least one weight must be above 0"
        )
    return weights / _unless_rounding(weights.sum())


def _reached(rows: Floats, is_start: NDArray[np.bool_]) -> NDArray[np.bool_]:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    state, _, following = rows[rows[:, 2] != END, :3].astype(np.int32).T
    graph = csr_array((np.ones(len(state)), (state, following)), shape=(len(is_start),) * 2)
    return np.asarray(np.isfinite(dijkstra(graph, indices=np.flatnonzero(is_start), min_only=True)))
