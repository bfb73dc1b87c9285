"""Each position, then the action or each of its bits, mutates with chance mu.

The gap to the next mutation is drawn, and carried over from one offspring to the next.
"""

from collections.abc import Callable

from xcs_sim.kernel.conditions import Representation
from xcs_sim.kernel.runtime.draws import below, failures
from xcs_sim.kernel.runtime.jit import choices, inlined, operator
from xcs_sim.kernel.runtime.structs import Record, Settings, Words

_OTHER, _BITS, _OFF = choices("action_mutation", "other", "bits", "off")


def _mutation(niche: bool) -> Callable[[Representation, int, Words, Record, Settings], None]:
    @inlined
    def mutate(
        table: Representation, row: int, situation: Words, generator: Record, settings: Settings
    ) -> None:
        position = generator.mutation_gap
        while position < settings.length:
            table.mutate(row, position, situation, niche, generator, settings)
            position += 1 + failures(generator, settings.log_unmutated)
        generator.mutation_gap = position - settings.length

    return mutate


mutate_condition = operator("mutation", {"niche": _mutation(True), "free": _mutation(False)})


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
