"""Dynamic programming on a decision process.

`onward` (states x actions, states) holds the chance of each next state; what a row lacks of 1 is
the chance that the episode ends. Amounts for each action have the shape (states, actions).
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from xcs_theory.errors import LimitError
from xcs_theory.problems.table import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Mask = NDArray[np.bool_]

# Values closer than this share of the rewards that sum to them differ by rounding alone.
SAME = 1e-12
_SWEEPS = 100
_ROUNDS = 1000


def under(onward: "csr_array", policy: NDArray[Any]) -> "csr_array":
    """The chain (states, states) that results from weighting each action as `policy` does."""
    from scipy.sparse import csr_array

    states, actions = np.nonzero(policy)
    entries = policy[states, actions].astype(float), (states, states * policy.shape[1] + actions)
    chain: csr_array = csr_array(entries, shape=(len(policy), policy.size)) @ onward
    return chain


def steps_to(onward: "csr_array", goals: Mask, allowed: Mask | None = None) -> NDArray[np.int64]:
    """The fewest `allowed` steps from each state whose last is among `goals`, or 0 if none is."""
    from scipy.sparse.csgraph import dijkstra

    allowed = np.ones_like(goals) if allowed is None else allowed
    last = np.flatnonzero((goals & allowed).any(axis=1))
    steps = dijkstra(under(onward, allowed).T, indices=last, unweighted=True, min_only=True)
    return np.where(np.isfinite(steps), steps + 1, 0).astype(np.int64)


def total(chain: "csr_array", amounts: Floats, gamma: float) -> Floats:
    """The discounted sum of the states' `amounts` along a chain: v = amounts + gamma chain v."""
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import splu

    # Pivots on the diagonal keep small values as exact, relatively, as large ones.
    system = (eye_array(len(amounts)) - gamma * chain).tocsc()
    return np.asarray(splu(system, diag_pivot_thresh=0).solve(amounts))


def optimal_values(onward: "csr_array", rewards: Floats, sizes: Floats, gamma: float) -> Floats:
    """Q* by value iteration, for expected `rewards` whose expected absolute values are `sizes`.

    Sweeps alone converge slowly for a gamma near 1, so after each batch the values jump to those
    of the greedy policy. It ends when no action improves on that policy by more than rounding.
    """

    def backed_up(amounts: Floats, values: Floats) -> Floats:
        return np.asarray(amounts + gamma * (onward @ values).reshape(amounts.shape))

    states, values = np.arange(len(rewards)), np.zeros(len(rewards))
    for _ in range(_ROUNDS):
        for _ in range(_SWEEPS):
            values = backed_up(rewards, values).max(axis=1)
        policy = backed_up(rewards, values).argmax(axis=1)
        taken = np.column_stack([rewards[states, policy], sizes[states, policy]])
        values, size = total(onward[states * rewards.shape[1] + policy], taken, gamma).T
        q_values = backed_up(rewards, values)
        doubt = backed_up(sizes, size) * SAME + np.finfo(float).tiny
        if (q_values - values[:, None] <= doubt / 10 + doubt[states, policy, None] / 10).all():
            return _merged(q_values, doubt)
    raise LimitError(
        f"value iteration does not converge with gamma {gamma}; use a gamma further from 1"
    )


def _merged(values: Floats, doubt: Floats) -> Floats:
    """Neighbours within each other's doubt become one number, that of the least doubtful."""
    flat = np.where(np.abs(values) <= doubt, 0.0, values).ravel()
    order = np.argsort(flat)
    rising, doubts = flat[order], doubt.ravel()[order]
    is_first = np.append(True, np.diff(rising) > (doubts[1:] + doubts[:-1]) / 2)
    groups = np.cumsum(is_first) - 1
    flat[order] = rising[np.lexsort((doubts, groups))[is_first]][groups]
    return flat.reshape(values.shape)


def least_steps(onward: "csr_array", ending: Floats, allowed: Mask) -> Floats:
    """The least mean steps to the end by `allowed` actions; infinite where it may never come."""
    while True:
        distances = steps_to(onward, ending > 0, allowed)
        is_lost = distances == 0
        safe = allowed & ((onward @ is_lost.astype(float)).reshape(allowed.shape) == 0)
        if np.array_equal(safe, allowed):
            break
        allowed = safe
    # A policy that can always come nearer ends, and so does each improvement of it.
    nearer = _nearer(onward, distances).reshape(allowed.shape) + ending
    policy = np.eye(allowed.shape[1])[(nearer * allowed).argmax(axis=1)] * allowed
    for _ in range(_ROUNDS):
        steps = total(under(onward, policy), 1.0 * ~is_lost, 1.0)
        after = np.where(allowed, 1 + (onward @ steps).reshape(allowed.shape), np.inf)
        if not (after.min(axis=1) < steps * (1 - SAME)).any():
            return np.where(is_lost, np.inf, steps)
        for _ in range(_SWEEPS):
            steps = np.where(is_lost, 0, after.min(axis=1))
            after = np.where(allowed, 1 + (onward @ steps).reshape(allowed.shape), np.inf)
        policy = np.eye(allowed.shape[1])[after.argmin(axis=1)] * allowed
    raise LimitError(
        "computing the optimal number of steps does not converge; make the rarest moves more "
        "probable"
    )


def _nearer(onward: "csr_array", distances: NDArray[np.int64]) -> Floats:
    """The chance that each action leads to a state nearer the end."""
    entries = onward.tocoo()
    here = distances[entries.row // (onward.shape[0] // onward.shape[1])]
    chances = entries.data * (distances[entries.col] < here)
    return np.bincount(entries.row, chances, onward.shape[0]).astype(float)


def most_unended(onward: "csr_array", steps: int) -> float:
    """The greatest chance, from any state and by any actions, of no end within `steps`."""
    going = np.ones(onward.shape[1])
    for _ in range(steps):
        before, going = going, (onward @ going).reshape(len(going), -1).max(axis=1)
        if np.allclose(before, going, rtol=SAME, atol=SAME):
            break
    return min(1.0, float(going.max()))


def visits(
    onward: "csr_array", policy: NDArray[Any], starts: Floats, max_steps: int, gamma: float
) -> Floats:
    shares = policy / policy.sum(axis=1, keepdims=True)
    forward = (gamma * under(onward, shares)).T.tocsr()
    here, seen = starts, np.zeros_like(starts)
    for _ in range(max_steps):
        if np.array_equal(seen + here, seen):
            break
        here, seen = forward @ here, seen + here
    return np.asarray(seen[:, None] * shares)
