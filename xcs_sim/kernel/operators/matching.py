"""Match sets, covering and action sets."""

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.operators.deletion import insert_and_delete
from xcs_sim.kernel.population import live_slots, scratch_slot
from xcs_sim.kernel.runtime.blocks import load, overlap, prefetch
from xcs_sim.kernel.runtime.jit import (
    ONE,
    ZERO,
    Word,
    compiled,
    count_ones,
    inlined,
    is_plug_in,
    lowest_one,
    operator,
    signed,
)
from xcs_sim.kernel.runtime.memory import prefix
from xcs_sim.kernel.runtime.structs import BLOCK_WORDS, NONE, Record, Settings, Slots, Words
from xcs_sim.kernel.state import INITIAL_FITNESS, ActionSet, Population

_MOST_TRIES = 10_000
_RULES_AHEAD = 48


@inlined
def match(pop: Population, situation: Words) -> Words:
    """The slots whose rules match an input, as a bitset."""
    match_set = prefix(pop.match_set, pop.status.used_words)
    pop.conditions.match(situation, live_slots(pop), match_set)
    return match_set


@inlined
def _take_two(bits: Word, into: Slots, at: int, base: int) -> Word:
    """List the slots of the two lowest bits, and return the other bits."""
    into[at] = base + lowest_one(bits)
    bits &= bits - ONE
    into[at + 1] = base + lowest_one(bits)
    return bits & (bits - ONE)


@inlined
def advocates(pop: Population, match_set: Words, action: int, into: Slots) -> Slots:
    """List the matching rules that advocate an action; all of them for `settings.actions`."""
    count = 0
    for w in range(len(match_set)):
        bits = match_set[w] & pop.slots_by_action[action][w]
        at, count = count, count + count_ones(bits)
        # Writing four at a time, wanted or not, is cheaper than mispredicting the loop's end.
        while True:
            bits = _take_two(_take_two(bits, into, at, 64 * w), into, at + 2, 64 * w)
            at += 4
            if bits == ZERO:
                break
    return prefix(into, count)


@inlined
def rule_with_prefetch(pop: Population, slots: Slots, i: int) -> Record:
    """Rule i of a new set. It also asks for a later rule, which may not be in the CPU's cache."""
    if i + _RULES_AHEAD < len(slots):
        prefetch(pop.rules, signed(slots[i + _RULES_AHEAD]))
    return pop.rules[slots[i]]


@inlined
def _missing_action(pop: Population, match_set: Words) -> int:
    for action in range(pop.settings.actions):
        for w in range(0, len(match_set), BLOCK_WORDS):
            if overlap(load(match_set, w), load(pop.slots_by_action[action], w)):
                break
        else:
            return action
    return NONE


@inlined
def _at_random(
    table: Representation, row: int, situation: Words, generator: Record, settings: Settings
) -> None:
    table.specialise(row, situation, settings.p_wildcard, generator, settings)


_cover_condition = operator("covering", {"random": _at_random})


@compiled
def cover(
    pop: Population, situation: Words, action: int, prediction: float, fitness: float, tries: int
) -> None:
    if tries > _MOST_TRIES * pop.settings.actions and is_plug_in(pop.settings.deletion):
        raise OverflowError("covering never ends, as each rule that it adds is deleted")
    pop.status.coverings += 1
    slot = scratch_slot(pop)
    pop.conditions.clear(slot)
    for field in range(len(pop.initial_fields)):
        pop.fields[slot][field] = pop.initial_fields[field]
    _cover_condition(pop.conditions, slot, situation, pop.generator, pop.settings)
    rule = pop.rules[slot]
    rule.prediction, rule.error, rule.fitness = prediction, 0.0, fitness
    rule.set_size, rule.experience, rule.action = 1.0, 0, action
    insert_and_delete(pop, slot)


@inlined
def generate_match_set(pop: Population, situation: Words) -> Words:
    """[M], after covering has supplied every missing action."""
    tries = 0
    while True:
        match_set = match(pop, situation)
        action = _missing_action(pop, match_set)
        if action == NONE:
            return match_set
        tries += 1
        cover(pop, situation, action, pop.settings.initial_prediction, INITIAL_FITNESS, tries)


@inlined
def generate_action_set(
    pop: Population, match_set: Words, action: int, situation: Words, row: int
) -> ActionSet:
    """[A]. It stays valid until that row of `pop.action_sets` is used again."""
    slots = advocates(pop, match_set, action, pop.action_sets[row])
    return ActionSet(slots, situation, pop.status.changes)


@inlined
def empty_set(pop: Population) -> ActionSet:
    return ActionSet(prefix(pop.listed, 0), prefix(pop.match_set, 0), 0)
