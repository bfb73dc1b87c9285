"""Adding and removing classifiers, while keeping the population's indexes and running sums true.

The indexes are a hash table that finds a rule by its condition and action, a bitset of slots for
each action, and the two lists that deletion draws from. `state.Population` describes each.
"""

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.runtime.jit import ALL, ONE, ZERO, compiled, inlined, lowest_one, signed, word
from xcs_sim.kernel.runtime.memory import prefix
from xcs_sim.kernel.runtime.structs import NONE, Record, Words
from xcs_sim.kernel.state import UNKNOWN, ActionSet, Population

# Deletion's threshold, delta x mean fitness, moves with every update. Rules are listed as low in
# fitness up to this multiple of it, so that the list seldom has to be made again.
LOW_FITNESS_MARGIN = 1.2


@inlined
def scratch_slot(pop: Population) -> int:
    """The first of the two slots in which new rules are made."""
    return len(pop.rules) - 2


@inlined
def live_slots(pop: Population) -> Words:
    """The slots that hold a rule, as a bitset."""
    bitset: Words = pop.slots_by_action[pop.settings.actions]
    return bitset


@inlined
def _bucket_of(pop: Population, table: Representation, row: int, action: int) -> int:
    return signed(table.hash(row, action) & word(len(pop.buckets) - 1))


@inlined
def find(pop: Population, table: Representation, row: int, action: int) -> int:
    """The slot of the rule that has this action and the condition in a table's row, or NONE."""
    slot = signed(pop.buckets[_bucket_of(pop, table, row, action)])
    while slot != NONE:
        if (pop.rules[slot].action == action) & pop.conditions.equals(slot, table, row):
            break
        slot = pop.slot_info[slot].next_in_bucket
    return slot


@inlined
def copy_rule(pop: Population, source: int, target: int) -> None:
    """Copy its condition, action, estimates and own fields; not its numerosity or time stamp."""
    rule, model = pop.rules[target], pop.rules[source]
    rule.prediction, rule.error, rule.fitness = model.prediction, model.error, model.fitness
    rule.set_size, rule.action, rule.experience = model.set_size, model.action, model.experience
    rule.order = pop.conditions.copy(target, pop.conditions, source)
    for field in range(len(pop.initial_fields)):
        pop.fields[target][field] = pop.fields[source][field]


@inlined
def has_low_fitness(pop: Population, rule: Record) -> bool:
    """True of every rule whose deletion vote is raised by low fitness, and of a few more."""
    return bool(
        (rule.experience > pop.settings.deletion_delay)
        & (rule.fitness < pop.status.low_fitness_limit * rule.numerosity)
    )


@inlined
def track_low_fitness(pop: Population, slot: int) -> None:
    """Add the slot to `low_fitness_slots`, if it belongs there and is not there yet."""
    rule, status = pop.rules[slot], pop.status
    added = has_low_fitness(pop, rule) & (rule.listed_as_low == 0)
    rule.listed_as_low |= added
    # The slot is always written and only sometimes counted, as a branch would be unpredictable.
    pop.low_fitness_slots[status.low_fitness_count] = slot
    status.low_fitness_count += added


@inlined
def add_micro(pop: Population, slot: int) -> None:
    """Raise a rule's numerosity by 1."""
    status, rule = pop.status, pop.rules[slot]
    micro = status.free_micro
    if micro == NONE:
        micro = status.micros_used
        status.micros_used += 1
    else:
        status.free_micro = pop.micros[micro].next
    pop.micros[micro].slot = slot
    pop.micros[micro].next = pop.slot_info[slot].first_micro
    pop.slot_info[slot].first_micro = micro
    rule.numerosity += 1
    status.micro_count += 1
    status.order_sum += rule.order
    status.error_sum += rule.error
    track_low_fitness(pop, slot)


@inlined
def remove_micro(pop: Population, slot: int) -> None:
    """Lower a rule's numerosity by 1, and delete the rule if none is left."""
    status, rule = pop.status, pop.rules[slot]
    micro = pop.slot_info[slot].first_micro
    pop.slot_info[slot].first_micro = pop.micros[micro].next
    pop.micros[micro].slot = NONE
    pop.micros[micro].next = status.free_micro
    status.free_micro = micro
    rule.numerosity -= 1
    status.micro_count -= 1
    status.order_sum -= rule.order
    status.error_sum -= rule.error
    if rule.numerosity == 0:
        _free_slot(pop, slot)


@inlined
def _free_slot(pop: Population, slot: int) -> None:
    status, rule = pop.status, pop.rules[slot]
    others = ~(ONE << word(slot & 63))
    pop.slots_by_action[rule.action][slot >> 6] &= others
    live_slots(pop)[slot >> 6] &= others
    status.first_free_word = min(status.first_free_word, slot >> 6)
    status.macro_count -= 1
    status.fitness_sum -= rule.fitness
    status.changes += 1

    # Unlink it from its bucket of the hash table.
    info = pop.slot_info[slot]
    before = pop.buckets[info.bucket]
    if before == slot:
        pop.buckets[info.bucket] = info.next_in_bucket
    else:
        while pop.slot_info[before].next_in_bucket != slot:
            before = pop.slot_info[before].next_in_bucket
        pop.slot_info[before].next_in_bucket = info.next_in_bucket


@compiled
def fill_slot(pop: Population, source: int, slot: int) -> None:
    """Copy a rule into a free slot, and index it. Its numerosity is 0 until `add_micro`."""
    status, rule, info = pop.status, pop.rules[slot], pop.slot_info[slot]
    pop.conditions.reindex(slot, source)
    copy_rule(pop, source, slot)
    status.changes += 1
    rule.time_stamp, info.inserted_at = status.clock, status.changes
    info.target, info.first_micro = UNKNOWN, NONE
    info.bucket = _bucket_of(pop, pop.conditions, slot, rule.action)
    info.next_in_bucket, pop.buckets[info.bucket] = pop.buckets[info.bucket], slot

    column, bit = slot >> 6, ONE << word(slot & 63)
    pop.slots_by_action[rule.action][column] |= bit
    live_slots(pop)[column] |= bit
    status.used_words = max(status.used_words, column + 1)
    status.macro_count += 1
    status.fitness_sum += rule.fitness
    status.set_size_bound = max(status.set_size_bound, rule.set_size)


@inlined
def _lowest_free_slot(pop: Population) -> int:
    """Filling the lowest slot first keeps the bitsets short."""
    status, live = pop.status, live_slots(pop)
    while live[status.first_free_word] == ALL:
        status.first_free_word += 1
    return signed(64 * status.first_free_word + lowest_one(~live[status.first_free_word]))


@inlined
def insert_in_population(pop: Population, new: int) -> None:
    """Insert the rule in scratch slot `new`, or raise the numerosity of an identical rule."""
    slot = find(pop, pop.conditions, new, pop.rules[new].action)
    if slot == NONE:
        slot = _lowest_free_slot(pop)
        fill_slot(pop, new, slot)
    add_micro(pop, slot)


@inlined
def without_deleted(pop: Population, action_set: ActionSet) -> ActionSet:
    """The set without the rules deleted since it was formed, whose slots may hold new rules."""
    (slots, situation, formed_at), kept = action_set, 0
    if formed_at == pop.status.changes:
        return action_set
    for slot in slots:
        slots[kept] = slot
        kept += (pop.rules[slot].numerosity > 0) & (pop.slot_info[slot].inserted_at <= formed_at)
    return ActionSet(prefix(slots, kept), situation, pop.status.changes)


@compiled
def compact_slots(pop: Population) -> None:
    """Move the rules in the highest slots down into free ones, so that matching reads fewer words.

    Rules change their slots, so no match set or action set may be in use.
    """
    for slot in range(64 * pop.status.used_words - 1, pop.status.macro_count + 8 | 63, -1):
        old = pop.rules[slot]
        if old.numerosity:
            moved = _lowest_free_slot(pop)
            fill_slot(pop, slot, moved)
            new, micro = pop.rules[moved], pop.slot_info[slot].first_micro
            new.time_stamp, new.numerosity, old.numerosity = old.time_stamp, old.numerosity, 0
            pop.slot_info[moved].target = pop.slot_info[slot].target
            pop.slot_info[moved].first_micro = micro
            while micro != NONE:
                pop.micros[micro].slot = moved
                micro = pop.micros[micro].next
            _free_slot(pop, slot)
    recompute_status(pop)
    pop.status.next_compaction = pop.status.clock + 128 + 16 * pop.status.used_words


@compiled
def recompute_status(pop: Population) -> None:
    """Recompute the running sums, so that rounding cannot build up, and deletion's two bounds."""
    status = pop.status
    while status.used_words and live_slots(pop)[status.used_words - 1] == ZERO:
        status.used_words -= 1
    fitness_sum = error_sum = largest = 0.0
    for rule in prefix(pop.rules, 64 * status.used_words):
        alive = 1.0 if rule.numerosity else 0.0
        fitness_sum += alive * rule.fitness
        error_sum += rule.numerosity * rule.error
        largest = max(largest, alive * rule.set_size)
    status.fitness_sum, status.error_sum, status.set_size_bound = fitness_sum, error_sum, largest
    status.low_fitness_limit = (
        LOW_FITNESS_MARGIN * pop.settings.delta * fitness_sum / max(status.micro_count, 1)
    )
    for slot in range(64 * status.used_words):
        track_low_fitness(pop, slot)
