"""Adding and removing classifiers, while keeping the population's indexes and sums true."""

from xcs_sim.kernel.jit import (
    ALL,
    ONE,
    ZERO,
    Word,
    compiled,
    count_ones,
    inlined,
    lowest_one,
    signed,
    word,
)
from xcs_sim.kernel.memory import prefix
from xcs_sim.kernel.state import NONE, UNKNOWN, ActionSet, Condition, Population, Record

# Suspects are kept for a threshold this much above the true one, which moves with every update.
HEADROOM = 1.2


@inlined
def scratch_slot(pop: Population) -> int:
    """The first of the two slots in which new rules are made."""
    return len(pop.rules) - 2


@inlined
def condition_of(pop: Population, slot: int) -> Condition:
    return Condition(pop.care[slot], pop.value[slot])


@inlined
def bucket_of(pop: Population, condition: Condition, action: int) -> int:
    mixed = word(action)
    for w in range(len(condition.care)):
        mixed = (mixed + condition.care[w]) * word(0x9E3779B97F4A7C15)
        mixed = ((mixed ^ (mixed >> word(32))) + condition.value[w]) * word(0xD6E8FEB86659FD93)
        mixed ^= mixed >> word(32)
    return signed(mixed & word(len(pop.buckets) - 1))


@inlined
def find(pop: Population, condition: Condition, action: int) -> int:
    """The slot of the rule with this condition and action, or NONE."""
    slot, (care, value) = signed(pop.buckets[bucket_of(pop, condition, action)]), condition
    while slot != NONE:
        differs = word(pop.rules[slot].action ^ action)
        for w in range(len(care)):
            differs |= (pop.care[slot][w] ^ care[w]) | (pop.value[slot][w] ^ value[w])
        if differs == ZERO:
            break
        slot = pop.entries[slot].next_in_bucket
    return slot


@inlined
def copy_rule(pop: Population, source: int, target: int) -> None:
    """Its condition, action and estimates, but not its numerosity or its place in the indexes."""
    rule, model = pop.rules[target], pop.rules[source]
    rule.prediction, rule.error, rule.fitness = model.prediction, model.error, model.fitness
    rule.set_size, rule.action, rule.experience = model.set_size, model.action, model.experience
    rule.order = 0
    for w in range(len(pop.care[source])):
        pop.care[target][w], pop.value[target][w] = pop.care[source][w], pop.value[source][w]
        rule.order += count_ones(pop.care[source][w] & pop.settings.firsts[w])


@inlined
def looks_unfit(pop: Population, rule: Record) -> bool:
    return bool(
        (rule.experience > pop.settings.deletion_delay)
        & (rule.fitness < pop.status.suspect_below * rule.numerosity)
    )


@inlined
def suspect_if_unfit(pop: Population, slot: int) -> None:
    # Written whether it counts or not, since a branch would be unpredictable.
    rule, status = pop.rules[slot], pop.status
    new = looks_unfit(pop, rule) & (rule.suspect == 0)
    rule.suspect |= new
    pop.suspects[status.suspect_count] = slot
    status.suspect_count += new


@inlined
def add_micro(pop: Population, slot: int) -> None:
    status, rule = pop.status, pop.rules[slot]
    micro = status.free_micro
    if micro == NONE:
        micro = status.micro_top
        status.micro_top += 1
    else:
        status.free_micro = pop.micros[micro].next
    pop.micros[micro].slot = slot
    pop.micros[micro].next = pop.entries[slot].first_micro
    pop.entries[slot].first_micro = micro
    rule.numerosity += 1
    status.micro_count += 1
    status.order_sum += rule.order
    status.error_sum += rule.error
    suspect_if_unfit(pop, slot)


@inlined
def remove_micro(pop: Population, slot: int) -> None:
    status, rule = pop.status, pop.rules[slot]
    micro = pop.entries[slot].first_micro
    pop.entries[slot].first_micro = pop.micros[micro].next
    pop.micros[micro].slot = NONE
    pop.micros[micro].next = status.free_micro
    status.free_micro = micro
    rule.numerosity -= 1
    status.micro_count -= 1
    status.order_sum -= rule.order
    status.error_sum -= rule.error
    if rule.numerosity == 0:
        _vacate(pop, slot)


@inlined
def _vacate(pop: Population, slot: int) -> None:
    status, rule = pop.status, pop.rules[slot]
    others = ~(ONE << word(slot & 63))
    pop.advocates[rule.action][slot >> 6] &= others
    pop.advocates[pop.settings.actions][slot >> 6] &= others
    status.open_word = min(status.open_word, slot >> 6)
    status.macro_count -= 1
    status.fitness_sum -= rule.fitness
    status.changes += 1

    entry = pop.entries[slot]
    before = pop.buckets[entry.bucket]
    if before == slot:
        pop.buckets[entry.bucket] = entry.next_in_bucket
    else:
        while pop.entries[before].next_in_bucket != slot:
            before = pop.entries[before].next_in_bucket
        pop.entries[before].next_in_bucket = entry.next_in_bucket


@inlined
def _rejected(care: Word, value: Word, shift: Word) -> Word:
    """Bit v is set if the four bits at `shift` reject the value v."""
    rejected = ZERO
    for bit, ones in ((0, 0xAAAA), (1, 0xCCCC), (2, 0xF0F0), (3, 0xFF00)):
        at = shift + word(bit)
        rejected |= (word(ones) ^ word(0xFFFF) * (value >> at & ONE)) * (care >> at & ONE)
    return rejected


@inlined
def _index(pop: Population, slot: int, new: Condition) -> None:
    """Turn the slot's bits in `rejects` from those of its last condition to those of the new."""
    old, column, bit = condition_of(pop, slot), slot >> 6, ONE << word(slot & 63)
    for w in range(len(new.care)):
        differs = (old.care[w] ^ new.care[w]) | (old.value[w] ^ new.value[w])
        while differs:
            shift = word(lowest_one(differs) & 60)
            differs &= ~(word(15) << shift)
            turned = _rejected(old.care[w], old.value[w], shift)
            turned ^= _rejected(new.care[w], new.value[w], shift)
            while turned:
                pop.rejects[256 * w + 4 * signed(shift) + lowest_one(turned)][column] ^= bit
                turned &= turned - ONE


@compiled
def occupy(pop: Population, source: int, slot: int) -> None:
    """Copy a rule into a vacant slot, where it still awaits its `add_micro`."""
    status, rule, entry = pop.status, pop.rules[slot], pop.entries[slot]
    _index(pop, slot, condition_of(pop, source))
    copy_rule(pop, source, slot)
    status.changes += 1
    rule.time_stamp, entry.born = status.clock, status.changes
    entry.target, entry.first_micro = UNKNOWN, NONE
    entry.bucket = bucket_of(pop, condition_of(pop, slot), rule.action)
    entry.next_in_bucket, pop.buckets[entry.bucket] = pop.buckets[entry.bucket], slot

    column, bit = slot >> 6, ONE << word(slot & 63)
    pop.advocates[rule.action][column] |= bit
    pop.advocates[pop.settings.actions][column] |= bit
    status.used_words = max(status.used_words, column + 1)
    status.macro_count += 1
    status.fitness_sum += rule.fitness
    status.set_size_bound = max(status.set_size_bound, rule.set_size)


@inlined
def _lowest_vacancy(pop: Population) -> int:
    """Filling this first keeps the bitsets short."""
    status, live = pop.status, pop.advocates[pop.settings.actions]
    while live[status.open_word] == ALL:
        status.open_word += 1
    return signed(64 * status.open_word + lowest_one(~live[status.open_word]))


@inlined
def insert_in_population(pop: Population, new: int) -> None:
    """A new rule that has a twin adds to the twin's numerosity."""
    slot = find(pop, condition_of(pop, new), pop.rules[new].action)
    if slot == NONE:
        slot = _lowest_vacancy(pop)
        occupy(pop, new, slot)
    add_micro(pop, slot)


@inlined
def survivors(pop: Population, action_set: ActionSet) -> ActionSet:
    """The set without the rules that were deleted since it was formed."""
    (slots, situation, formed), kept = action_set, 0
    if formed == pop.status.changes:
        return action_set
    for slot in slots:
        slots[kept] = slot
        kept += (pop.rules[slot].numerosity > 0) & (pop.entries[slot].born <= formed)
    return ActionSet(prefix(slots, kept), situation, pop.status.changes)


@compiled
def tidy(pop: Population) -> None:
    """Move the highest rules down into vacant slots, and `refresh`. No set may be in use."""
    for slot in range(64 * pop.status.used_words - 1, pop.status.macro_count + 8 | 63, -1):
        old = pop.rules[slot]
        if old.numerosity:
            moved = _lowest_vacancy(pop)
            occupy(pop, slot, moved)
            new, micro = pop.rules[moved], pop.entries[slot].first_micro
            new.time_stamp, new.numerosity, old.numerosity = old.time_stamp, old.numerosity, 0
            pop.entries[moved].target, pop.entries[moved].first_micro = (
                pop.entries[slot].target,
                micro,
            )
            while micro != NONE:
                pop.micros[micro].slot = moved
                micro = pop.micros[micro].next
            _vacate(pop, slot)
    refresh(pop)
    pop.status.next_refresh = pop.status.clock + 128 + 16 * pop.status.used_words


@compiled
def refresh(pop: Population) -> None:
    """Recompute the running sums, so that rounding cannot build up, and tighten the bounds."""
    status = pop.status
    while status.used_words and pop.advocates[pop.settings.actions][status.used_words - 1] == ZERO:
        status.used_words -= 1
    fitness_sum = error_sum = largest = 0.0
    for rule in prefix(pop.rules, 64 * status.used_words):
        alive = 1.0 if rule.numerosity else 0.0
        fitness_sum += alive * rule.fitness
        error_sum += rule.numerosity * rule.error
        largest = max(largest, alive * rule.set_size)
    status.fitness_sum, status.error_sum, status.set_size_bound = fitness_sum, error_sum, largest
    status.suspect_below = HEADROOM * pop.settings.delta * fitness_sum / max(status.micro_count, 1)
    for slot in range(64 * status.used_words):
        suspect_if_unfit(pop, slot)
