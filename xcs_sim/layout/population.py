"""The kernel's settings, and an empty population."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from xcs_sim.kernel import state
from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.runtime.structs import (
    BLOCK_WORDS,
    NEVER,
    NONE,
    Record,
    Settings,
    aligned_zeros,
    new_record,
)
from xcs_sim.kernel.state import Population
from xcs_sim.learners.parameters import Parameters
from xcs_sim.learners.plugin import PlugIn
from xcs_theory.problems.problem import Problem

# The kernel gets these in another form.
_DERIVED = ("learner", "mu", "theta_del", "error_scale", "condensation_trials")


def representation_of(problem: Problem) -> type[Representation]:
    from xcs_sim.kernel.build import REPRESENTATIONS

    return REPRESENTATIONS[problem.space.kind]


def values_of(problem: Problem, parameters: Parameters) -> dict[str, Any]:
    """The numeric parameters, as operators see them."""
    values = {name: value for name, value in parameters if isinstance(value, int | float)}
    tolerance = float(parameters.tolerance(problem))
    shape = {"length": problem.length, "actions": problem.actions, "levels": problem.inputs.levels}
    return values | shape | {"epsilon_0": tolerance}


def settings_of(problem: Problem, parameters: Parameters) -> dict[str, Any]:
    """The members of the kernel's settings. A plug-in's place is left for its link."""
    from xcs_sim.kernel.build import CHOICES
    from xcs_sim.kernel.runtime.caching import SOURCES

    values = values_of(problem, parameters)
    del values["levels"]
    for name, value in parameters:
        if isinstance(value, PlugIn):
            values[name] = NONE
        elif value in CHOICES.get(name, ()):
            values[name] = CHOICES[name].index(value)
        elif name not in _DERIVED and (isinstance(value, str) or f"settings.{name}" not in SOURCES):
            raise NotImplementedError(f"the simulator does not support {name}={value}")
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


def new_generator(seed: np.random.SeedSequence, log_unmutated: float = 0) -> Record:
    source = np.random.SFC64(seed)
    chance = ((source.random_raw() >> 11) + 1) / 2**53
    gap = min(math.log(chance) / log_unmutated, NEVER) if log_unmutated else NEVER
    a, b, c, count = source.state["state"]["state"]
    return new_record(state.GENERATOR, a=a, b=b, c=c, count=count, mutation_gap=int(gap))


def _slot_count(population_size: int) -> int:
    """Room for the GA's two offspring before deletion, in whole blocks of the bitsets."""
    block = 64 * BLOCK_WORDS
    return -(-(population_size + 2) // block) * block


def new_conditions(problem: Problem, settings: dict[str, Any]) -> Representation:
    slots = _slot_count(settings["population_size"])
    return representation_of(problem)(problem.inputs, slots + 2, slots, settings)


def new_population(
    settings: Settings,
    conditions: Representation,
    generator: Record,
    initial_fields: Collection[float],
    replay_shape: tuple[int, int],
    logged_ga_calls: int,
) -> Population:
    """`replay_shape` is the most steps that a hook may replay at once, and a situation's words."""
    slots = _slot_count(settings.population_size)
    rules = aligned_zeros((slots + 2,), state.RULE)
    rules["fitness"] = state.INITIAL_FITNESS
    return Population(
        settings=settings,
        generator=generator,
        status=new_record(state.STATUS, free_micro=NONE),
        rules=rules,
        slot_info=np.zeros(slots, state.SLOT_INFO),
        conditions=conditions,
        slots_by_action=aligned_zeros((settings.actions + 1, slots // 64), np.uint64),
        buckets=np.full(4 << (slots - 1).bit_length(), NONE, np.int32),
        micros=np.zeros(slots, state.MICRO),
        low_fitness_slots=np.zeros(slots + 1, np.uint32),
        fields=np.zeros((slots + 2, len(initial_fields))),
        initial_fields=np.array(list(initial_fields), float),
        ga_log=np.zeros((logged_ga_calls, replay_shape[1] + 1), np.uint64),
        match_set=aligned_zeros((slots // 64,), np.uint64),
        # Sets are listed four slots at a time.
        action_sets=np.zeros((3, slots + 4), np.uint32),
        listed=np.zeros(slots + 4, np.uint32),
        scores=np.zeros(slots),
        predictions=np.zeros(settings.actions),
        weights=np.zeros(settings.actions),
        replays=np.zeros(replay_shape[0], state.REPLAY),
        replay_inputs=np.zeros(replay_shape, np.uint64),
    )
