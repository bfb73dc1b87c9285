"""A problem as the kernel's `Environment`."""

from typing import Any

import numpy as np

from xcs_sim.kernel.runtime.structs import Floats, Integers, Record
from xcs_sim.kernel.state import Environment
from xcs_sim.layout import MASTERY_INPUTS
from xcs_sim.layout.population import representation_of
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import Transitions

# A problem leaves the parts that its kind does not use like this.
_EMPTY: dict[str, Any] = {
    **dict.fromkeys(("keeps", "masses", "thresholds", "cumulative", "step_rewards"), np.zeros(0)),
    **dict.fromkeys(("aliases", "next_states"), np.zeros(0, np.int32)),
    "nodes": np.zeros((0, 3), np.int32),
    "spans": np.zeros((0, 2), np.int32),
    "offsets": np.zeros(0, np.int64),
    "rewards": np.zeros((0, 1)),
}


def states_of(problem: Problem) -> dict[str, Any]:
    """The members of `Environment` that all runs share."""
    from xcs_sim.kernel.runtime.jit import CHOICES

    if problem.transitions:
        parts = _sequential(problem.transitions)
    elif problem.regions:
        parts = _regions(problem)
    elif problem.diagram and problem.inputs.count > MASTERY_INPUTS:
        parts = _diagram(problem)
    else:
        parts = _listed(problem)
    noise = {problem.noise.kind: problem.noise.amount} if problem.noise else {}
    members = _EMPTY | parts
    members["inputs"] = representation_of(problem)(problem.inputs, 0).situations(parts["inputs"])
    members.setdefault("best", parts["values"] == parts["values"].max(axis=1, keepdims=True))
    members["best"] = members["best"].astype(np.uint8)
    low, high = problem.paid_bounds if "flip" in noise else (0.0, 0.0)
    return {
        name: np.ascontiguousarray(members[name]) for name in sorted(members.keys() - {"kind"})
    } | {
        "kind": CHOICES["kind"].index(parts["kind"]),
        "noise_sd": noise.get("gaussian", 0.0),
        "flip_chance": noise.get("flip", 0.0),
        "low": low,
        "high": high,
    }


def _listed(problem: Problem) -> dict[str, Any]:
    """Rows of data that conflict are a state each, with one input and one expected payoff."""
    paid, expected = problem.source.tabulate(), problem.table
    rows, rewards, chances = paid.observed
    even = paid.weights is None and paid.outcomes is None
    parts = {"inputs": paid.inputs[rows], "rewards": rewards, "values": expected.payoffs[rows]}
    return parts | _drawn_by(None if even else chances)


def _diagram(problem: Problem) -> dict[str, Any]:
    paid: Any = problem.source
    return {
        "kind": "diagram" if paid.weights is None else "weighted diagram",
        "inputs": np.zeros((1, problem.length), np.uint8),
        "rewards": paid.payoffs,
        "values": problem.payoffs.payoffs,
        "nodes": paid.nodes.astype(np.int32),
        "masses": paid.masses,
    }


def _regions(problem: Problem) -> dict[str, Any]:
    paid: Any = problem.source
    return {
        "kind": "regions",
        "inputs": np.zeros((1, problem.length)),
        "rewards": paid.payoffs,
        "values": problem.payoffs.payoffs,
        "nodes": paid.nodes.astype(np.int32),
        "spans": paid.spans.astype(np.int32),
        "thresholds": paid.thresholds,
    } | ({} if paid.weights is None else {"keeps": paid.weights / paid.weights.max()})


def _sequential(transitions: Transitions) -> dict[str, Any]:
    offsets, cumulative = transitions.offsets, transitions.chances.astype(float)
    # Place by place, since one running sum over all moves would lose precision.
    for place in range(1, np.diff(offsets).max()):
        at = offsets[:-1][np.diff(offsets) > place] + place
        cumulative[at] += cumulative[at - 1]
    return _drawn_by(transitions.starts) | {
        "inputs": transitions.inputs,
        "values": transitions.q_values,
        "best": transitions.best,
        "offsets": offsets.astype(np.int64),
        "next_states": transitions.next_states.astype(np.int32),
        "cumulative": cumulative,
        "step_rewards": transitions.rewards.astype(float),
    }


def _drawn_by(chances: Floats | None) -> dict[str, Any]:
    if chances is None:
        return {"kind": "listed"}
    keeps, aliases = alias_table(chances)
    return {"kind": "weighted", "keeps": keeps, "aliases": aliases}


def alias_table(chances: Floats) -> tuple[Floats, Integers]:
    """Walker's method: draw a state evenly, and keep it with its chance or else take its alias."""
    keeps = (chances * (len(chances) / chances.sum())).tolist()
    aliases = list(range(len(keeps)))
    small, large = ([s for s in aliases if (keeps[s] < 1) == side] for side in (True, False))
    while small and large:
        state = small.pop()
        aliases[state] = large[-1]
        keeps[large[-1]] -= 1 - keeps[state]
        if keeps[large[-1]] < 1:
            small.append(large.pop())
    return np.array(keeps), np.array(aliases, np.int32)


def has_own_stream(problem: Problem) -> bool:
    """Whether the environment has generators of its own, so that arms share inputs and noise.

    Plain problems draw from the learner's generator; changing that would change their stored runs.
    """
    process = problem.transitions
    drawn = process is not None and (process.starts is not None or not process.deterministic)
    return drawn or problem.noisy or problem.weighted or not problem.inputs.binary


def new_environment(states: dict[str, Any], generator: Record, noise: Record) -> Environment:
    # Inputs that are not listed are drawn into the one row, so every run needs its own.
    own = {"inputs": states["inputs"].copy()} if len(states["nodes"]) else {}
    feedback = np.zeros(states["values"].shape[1])
    return Environment(**states | own, generator=generator, noise=noise, feedback=feedback)
