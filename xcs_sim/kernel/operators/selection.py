"""Choosing two parents from an action set. `scores` is scratch space, one entry a rule."""

import math

from xcs_sim.kernel.runtime.draws import below, failures, spin
from xcs_sim.kernel.runtime.jit import compiled, inlined, operator
from xcs_sim.kernel.runtime.structs import Floats, Record, Records, Settings, Slots


@inlined
def roulette(
    rules: Records, slots: Slots, scores: Floats, generator: Record, settings: Settings
) -> tuple[int, int]:
    total = 0.0
    for i in range(len(slots)):
        total += rules[slots[i]].fitness
        scores[i] = total
    return slots[spin(generator, scores)], slots[spin(generator, scores)]


@compiled
def _ranked(rules: Records, slots: Slots, scores: Floats, generator: Record, rank: int) -> int:
    """The rule of the micro-classifier with this rank by score. Ties are broken at random."""
    level, tied = math.inf, 0
    while rank >= 0:
        above, level, tied = level, 0.0, 0
        for i in range(len(slots)):
            # Seldom true in a large set, where this is worth a branch.
            if level <= scores[i] < above:
                tied = rules[slots[i]].numerosity + (tied if scores[i] == level else 0)
                level = scores[i]
        rank -= tied
    place, chosen = below(generator, tied), -1
    while place >= 0:
        chosen += 1
        if scores[chosen] == level:
            place -= rules[slots[chosen]].numerosity
    return chosen


@inlined
def tournament(
    rules: Records, slots: Slots, scores: Floats, generator: Record, settings: Settings
) -> tuple[int, int]:
    """Each micro-classifier enters with chance tau, so the winner's rank is geometric.

    Drawing an empty tournament again is the same as taking the rank modulo the set's size.
    """
    micros, log_out = 0, math.log1p(-settings.tau)
    for i in range(len(slots)):
        micros += rules[slots[i]].numerosity
        scores[i] = rules[slots[i]].fitness / rules[slots[i]].numerosity
    first = _ranked(rules, slots, scores, generator, failures(generator, log_out) % micros)
    second = _ranked(rules, slots, scores, generator, failures(generator, log_out) % micros)
    return slots[first], slots[second]


select_parents = operator("selection", {"roulette": roulette, "tournament": tournament})
