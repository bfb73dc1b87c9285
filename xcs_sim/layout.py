"""A problem, its settings and its optima, turned into the arrays that the kernel works on."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from xcs_sim.kernel import state
from xcs_sim.kernel.state import (
    NEVER,
    NONE,
    Environment,
    Measures,
    Population,
    Record,
    Words,
    new_record,
)
from xcs_sim.parameters import Parameters
from xcs_sim.plugins.plugin import PlugIn
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Bits
from xcs_theory.rulesets.presence import established_numerosity
from xcs_theory.rulesets.ties import Ties

_CURVE_ROWS = 256
# The kernel gets these in another form.
_DERIVED = ("learner", "mu", "theta_del", "error_scale", "condensation_trials")
MASTERY_INPUTS = 4096
WINDOW, SOLVED_RIGHT = 1000, 990
MAZE_WINDOW, SOLVED_SLACK = 100, (16, 15)


def pack(bits: Bits) -> Words:
    """Rows of bits to rows of words."""
    packed = np.packbits(bits, axis=1, bitorder="little")
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)


def pack_conditions(conditions: Sequence[str], length: int) -> tuple[Words, Words]:
    symbols = np.frombuffer("".join(conditions).encode(), dtype=np.uint8).reshape(-1, length)
    return pack(symbols != ord("#")), pack(symbols == ord("1"))


def unpack_conditions(care: Words, value: Words, length: int) -> list[str]:
    cared, bits = (
        np.unpackbits(words.view(np.uint8), axis=1, count=length, bitorder="little")
        for words in (care, value)
    )
    symbols = np.where(cared, bits + ord("0"), ord("#")).astype(np.uint8)
    conditions: list[str] = symbols.view(f"S{length}").ravel().astype(str).tolist()
    return conditions


def values_of(problem: Problem, parameters: Parameters) -> dict[str, Any]:
    """The numeric parameters, as operators see them."""
    values = {name: value for name, value in parameters if isinstance(value, int | float)}
    tolerance = float(parameters.tolerance(problem))
    return values | {"epsilon_0": tolerance, "length": problem.length, "actions": problem.actions}


def settings_of(problem: Problem, parameters: Parameters) -> dict[str, Any]:
    """The members of the kernel's settings. A plug-in's place is left for its link."""
    from xcs_sim.kernel.caching import SOURCES
    from xcs_sim.kernel.jit import WORDS

    values = values_of(problem, parameters)
    for name, value in parameters:
        if isinstance(value, PlugIn):
            values[name] = NONE
        elif value in WORDS.get(name, ()):
            values[name] = WORDS[name].index(value)
        elif name not in _DERIVED and (isinstance(value, str) or f"settings.{name}" not in SOURCES):
            raise NotImplementedError(f"the kernel does not take {name}={value}")
    action_sites = {"other": min(problem.actions - 1, 1), "bits": problem.actions.bit_length() - 1}
    derived = {
        "deletion_delay": {"t2": -1, "t3": parameters.theta_del}.get(
            str(parameters.deletion), NEVER
        ),
        "action_sites": action_sites.get(parameters.action_mutation, 0),
        "log_alpha": math.log(parameters.alpha),
        "log_unmutated": math.log1p(-parameters.mu) if parameters.mu < 1 else -math.inf,
    }
    return values | derived


def states_of(problem: Problem) -> dict[str, Any]:
    """The members of `Environment` that all runs share."""
    from xcs_sim.kernel.jit import WORDS

    moves: state.Integers = np.zeros((0, 3), np.int32)
    kind, nodes = "listed", moves
    if transitions := problem.transitions:
        inputs, values, moves = transitions.inputs, transitions.q_values, transitions.moves
    elif problem.diagram and problem.inputs.count > MASTERY_INPUTS:
        kind, values, nodes = "diagram", problem.diagram.payoffs, problem.diagram.nodes
        inputs = np.zeros((1, problem.length), np.uint8)
    else:
        inputs, values = problem.table.inputs, problem.table.payoffs
    return {
        "kind": WORDS["kind"].index(kind),
        "inputs": pack(inputs),
        "rewards": np.where(moves == NONE, values, 0) if transitions else values,
        "values": values,
        "best": values.max(axis=1),
        "moves": np.ascontiguousarray(moves, np.int32),
        "nodes": np.ascontiguousarray(nodes, np.int32),
    }


def new_environment(states: dict[str, Any], generator: Record) -> Environment:
    # A diagram draws each input into its one row, so every run needs its own.
    own = {"inputs": states["inputs"].copy()} if len(states["nodes"]) else {}
    return Environment(**states | own, generator=generator)


def targets_of(problem: Problem, parameters: Parameters, ties: Ties | None) -> dict[str, Any]:
    """The members of `Measures` that all runs share."""
    rules = ties.rules if ties else ()
    care, value = pack_conditions([rule.condition for rule in rules], problem.length)
    if rules and problem.dont_cares:
        inputs = pack(problem.table.inputs)
        for target, rule in enumerate(rules):
            matched = inputs[problem.table.matched(rule.condition)]
            care[target] = ~np.bitwise_or.reduce(matched ^ matched[0])
            value[target] = matched[0] & care[target]
    size = len(ties.closest([0] * len(rules))) if ties else 0
    least, most, states = SOLVED_RIGHT, WINDOW, problem.inputs.count
    if transitions := problem.transitions:
        slack, par = SOLVED_SLACK
        least, most = 0, MAZE_WINDOW * transitions.optimal_steps * slack // par
        states = len(transitions.inputs)
    return {
        "mastery_states": states if problem.inputs.count <= MASTERY_INPUTS else 0,
        "solved_least": least,
        "solved_most": most,
        "care": care,
        "value": value,
        "actions": np.array([rule.action for rule in rules], np.int32),
        "edges": np.ascontiguousarray(ties.edges if ties else np.zeros((0, 3)), np.int32),
        "target_size": size,
        "dont_cares": problem.dont_cares > 0,
        "established_numerosity": established_numerosity(parameters.population_size, size or 1),
    }


def new_measures(targets: dict[str, Any], record_every: int, sequential: bool) -> Measures:
    return Measures(
        **targets,
        record_every=int(record_every),
        tally=new_record(state.TALLY, solved_at=NONE, mastered_at=NONE, next_grid=10, missing=1),
        recent=np.zeros(MAZE_WINDOW if sequential else WINDOW, np.int32),
        curves=np.zeros((_CURVE_ROWS, len(state.CURVES))),
        held=np.zeros((len(targets["actions"]), 2), np.int32),
        paths=np.zeros((targets["edges"][:, 1].max(initial=0) + 1, 2), np.int32),
    )


def new_generator(seed: np.random.SeedSequence, log_unmutated: float) -> Record:
    source = np.random.SFC64(seed)
    chance = ((source.random_raw() >> 11) + 1) / 2**53
    gap = min(math.log(chance) / log_unmutated, NEVER) if log_unmutated else NEVER
    a, b, c, count = source.state["state"]["state"]
    return new_record(state.GENERATOR, a=a, b=b, c=c, count=count, mutation_gap=int(gap))


def new_population(settings: state.Settings, generator: Record, status: Record) -> Population:
    # Room for the GA's two offspring, in whole blocks of the four words matched at once.
    slots = -(-(settings.population_size + 2) // 256) * 256
    rows, words = slots + 2, -(-settings.length // 64)
    rules = np.zeros(rows, state.RULE)
    rules["fitness"] = state.INITIAL_FITNESS
    return Population(
        settings=settings,
        generator=generator,
        status=status,
        rules=rules,
        care=np.zeros((rows, words), np.uint64),
        value=np.zeros((rows, words), np.uint64),
        accepts=np.zeros((4 * -(-settings.length // 2), slots // 64), np.uint64),
        advocates=np.zeros((settings.actions + 1, slots // 64), np.uint64),
        buckets=np.full(4 << (slots - 1).bit_length(), NONE, np.int32),
        micros=np.zeros(slots, state.MICRO),
        suspects=np.zeros(slots, np.uint32),
        match_set=np.zeros(slots // 64, np.uint64),
        # Sets are listed four slots at a time.
        action_sets=np.zeros((2, slots + 4), np.uint32),
        listed=np.zeros(slots + 4, np.uint32),
        scores=np.zeros(slots),
        predictions=np.zeros(settings.actions),
        weights=np.zeros(settings.actions),
    )
