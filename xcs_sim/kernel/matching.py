"""Match sets, covering and action sets."""

from xcs_sim.kernel.blocks import load, overlap, prefetch, store, union, without
from xcs_sim.kernel.deletion import delete_from_population
from xcs_sim.kernel.draws import uniform
from xcs_sim.kernel.jit import (
    ONE,
    ZERO,
    Word,
    compiled,
    count_ones,
    inlined,
    is_plug_in,
    lowest_one,
    signed,
    word,
)
from xcs_sim.kernel.memory import prefix
from xcs_sim.kernel.population import insert_in_population, scratch_slot
from xcs_sim.kernel.state import (
    BLOCK_WORDS,
    INITIAL_FITNESS,
    INITIAL_PREDICTION,
    NONE,
    ActionSet,
    Population,
    Record,
    Slots,
    Words,
)

_MOST_TRIES = 10_000
_RULES_AHEAD = 48


@inlined
def match(pop: Population, situation: Words) -> Words:
    """The slots whose rules match an input, as a bitset."""
    rejects, live = pop.rejects, pop.advocates[pop.settings.actions]
    for w in range(0, pop.status.used_words, BLOCK_WORDS):
        rejecting = load(rejects[situation[0] & word(15)], w)
        for group in range(1, len(rejects) >> 4):
            seen = situation[group >> 4] >> word(4 * group & 63) & word(15)
            row = rejects[word(16 * group) + seen]
            rejecting = union(rejecting, load(row, w))
            if w > 4 * BLOCK_WORDS:  # more rows than the CPU would follow by itself
                prefetch(row, w + 2 * BLOCK_WORDS)
                prefetch(row, w + 2 * BLOCK_WORDS + BLOCK_WORDS // 2)
        store(pop.match_set, w, without(load(live, w), rejecting))
    return prefix(pop.match_set, pop.status.used_words)


@inlined
def _take_two(bits: Word, into: Slots, at: int, base: int) -> Word:
    into[at] = base + lowest_one(bits)
    bits &= bits - ONE
    into[at + 1] = base + lowest_one(bits)
    return bits & (bits - ONE)


@inlined
def advocates(pop: Population, match_set: Words, action: int, into: Slots) -> Slots:
    """List the matching rules that advocate an action; all of them for `settings.actions`."""
    count = 0
    for w in range(len(match_set)):
        bits = match_set[w] & pop.advocates[action][w]
        at, count = count, count + count_ones(bits)
        # Writing four at a time, wanted or not, is cheaper than mispredicting the loop's end.
        while True:
            bits = _take_two(_take_two(bits, into, at, 64 * w), into, at + 2, 64 * w)
            at += 4
            if bits == ZERO:
                break
    return prefix(into, count)


@inlined
def first_visit(pop: Population, slots: Slots, i: int) -> Record:
    """Rule i of a new set. In a large population the later ones are far from the CPU's caches."""
    if i + _RULES_AHEAD < len(slots):
        prefetch(pop.rules, signed(slots[i + _RULES_AHEAD]))
    return pop.rules[slots[i]]


@inlined
def _missing_action(pop: Population, match_set: Words) -> int:
    for action in range(pop.settings.actions):
        for w in range(0, len(match_set), BLOCK_WORDS):
            if overlap(load(match_set, w), load(pop.advocates[action], w)):
                break
        else:
            return action
    return NONE


@inlined
def specialise(pop: Population, slot: int, situation: Words, p_wildcard: float) -> None:
    """Set each # of a new rule to the input's value, but leave it with chance `p_wildcard`."""
    for position in range(pop.settings.length):
        if uniform(pop.generator) >= p_wildcard:
            w, field = pop.settings.starts[position] >> 6, pop.settings.masks[position]
            pop.value[slot][w] |= situation[w] & field & ~pop.care[slot][w]
            pop.care[slot][w] |= field


@compiled
def cover(
    pop: Population, situation: Words, action: int, prediction: float, fitness: float, tries: int
) -> None:
    if tries > _MOST_TRIES * pop.settings.actions and is_plug_in(pop.settings.deletion):
        raise OverflowError("covering never ends, as each rule that it adds is deleted")
    slot = scratch_slot(pop)
    for w in range(len(situation)):
        pop.care[slot][w] = pop.value[slot][w] = ZERO
    specialise(pop, slot, situation, pop.settings.p_wildcard)
    rule = pop.rules[slot]
    rule.prediction, rule.error, rule.fitness = prediction, 0.0, fitness
    rule.set_size, rule.experience, rule.action = 1.0, 0, action
    insert_in_population(pop, slot)
    delete_from_population(pop)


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
        cover(pop, situation, action, INITIAL_PREDICTION, INITIAL_FITNESS, tries)


@inlined
def generate_action_set(
    pop: Population, match_set: Words, action: int, situation: Words, step: int
) -> ActionSet:
    """[A]. It stays valid through the next step."""
    slots = advocates(pop, match_set, action, pop.action_sets[step & 1])
    return ActionSet(slots, situation, pop.status.changes)


@inlined
def empty_set(pop: Population) -> ActionSet:
    return ActionSet(prefix(pop.listed, 0), prefix(pop.match_set, 0), 0)
