"""Each position, then the action or each of its bits, mutates with chance mu.

The gap to the next mutation is drawn, and carried over from one offspring to the next.
"""

from collections.abc import Callable

from xcs_sim.kernel.draws import below, failures
from xcs_sim.kernel.jit import choices, inlined, operator
from xcs_sim.kernel.state import Condition, Record, Settings, Words
from xcs_sim.kernel.symbols import WILDCARD, put_symbol, symbol_at, value_at

_OTHER, _BITS, _OFF = choices("action_mutation", "other", "bits", "off")


def _at_each_position(
    change: Callable[[int, int, int, Record], int],
) -> Callable[[Condition, Words, Record, Settings], None]:
    """`change` gives a symbol for the present one, the input's, and how many values there are."""

    @inlined
    def mutate(
        condition: Condition, situation: Words, generator: Record, settings: Settings
    ) -> None:
        position = generator.mutation_gap
        while position < settings.length:
            symbol, seen = (
                symbol_at(condition, position, settings),
                value_at(situation, position, settings),
            )
            put_symbol(
                condition,
                position,
                change(symbol, seen, settings.levels[position], generator),
                settings,
            )
            position += 1 + failures(generator, settings.log_unmutated)
        generator.mutation_gap = position - settings.length

    return mutate


@_at_each_position
@inlined
def niche(symbol: int, seen: int, values: int, generator: Record) -> int:
    return seen if symbol == WILDCARD else WILDCARD


@_at_each_position
@inlined
def free(symbol: int, seen: int, values: int, generator: Record) -> int:
    other = below(generator, values)
    if symbol == WILDCARD:
        return other
    return WILDCARD if other == values - 1 else other + (other >= symbol)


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
