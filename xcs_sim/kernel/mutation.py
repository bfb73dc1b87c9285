"""Each position, then the action or each of its bits, mutates with chance mu.

The gap to the next mutation is drawn, and carried over from one offspring to the next.
"""

from collections.abc import Callable

from xcs_sim.kernel.draws import below, failures
from xcs_sim.kernel.jit import ONE, ZERO, Word, inlined, operator, word, words
from xcs_sim.kernel.state import Condition, Record, Settings, Words

_OTHER, _BITS, _OFF = words("action_mutation", "other", "bits", "off")


def _at_each_position(
    change: Callable[[Word, Word, Word, Word, Record], tuple[Word, Word]],
) -> Callable[[Condition, Words, Record, Settings], None]:
    """`change` gets a word of care, of value and of the input, and the bit that mutates."""

    @inlined
    def mutate(
        condition: Condition, situation: Words, generator: Record, settings: Settings
    ) -> None:
        (care, value), position = condition, generator.mutation_gap
        while position < settings.length:
            w, bit = position >> 6, ONE << word(position & 63)
            care[w], value[w] = change(care[w], value[w], situation[w], bit, generator)
            position += 1 + failures(generator, settings.log_unmutated)
        generator.mutation_gap = position - settings.length

    return mutate


@_at_each_position
@inlined
def niche(care: Word, _: Word, seen: Word, bit: Word, generator: Record) -> tuple[Word, Word]:
    return care ^ bit, (care ^ bit) & seen


@_at_each_position
@inlined
def free(care: Word, value: Word, _: Word, bit: Word, generator: Record) -> tuple[Word, Word]:
    coin = bit if below(generator, 2) else ZERO
    if care & bit == ZERO:
        return care | bit, value | coin
    return care ^ coin, (value ^ bit) & (care ^ coin)


mutate_condition = operator("mutation", {"niche": niche, "free": free})


@inlined
def mutate_action(rule: Record, generator: Record, settings: Settings) -> None:
    site = generator.mutation_gap
    while site < settings.action_sites:
        if settings.action_mutation == _BITS:
            rule.action ^= 1 << site
        else:
            other = below(generator, settings.actions - 1)
            rule.action = other + (other >= rule.action)
        site += 1 + failures(generator, settings.log_unmutated)
    generator.mutation_gap = site - settings.action_sites
