"""An experienced, accurate rule takes over the rules whose inputs it all matches."""

from xcs_sim.kernel.population import add_micro, remove_micro, without_deleted
from xcs_sim.kernel.runtime.draws import below
from xcs_sim.kernel.runtime.jit import choices, compiled, inlined, operator, signed
from xcs_sim.kernel.runtime.structs import NONE, Record, Settings, Slots
from xcs_sim.kernel.state import ActionSet, Population

_OFF, _PARENTS, _NICHE = choices("ga_subsumption", "off", "parents", "niche")


@inlined
def _accurate(rule: Record, settings: Settings) -> bool:
    return bool((rule.experience > settings.theta_sub) & (rule.error < settings.epsilon_0))


could_subsume = operator("subsumer", {"accurate": _accurate})


@inlined
def _does_subsume(pop: Population, slot: int, child: int) -> bool:
    able = could_subsume(pop.rules[slot], pop.settings) & pop.conditions.contains(slot, child)
    if pop.settings.strict_subsumption:
        return able & (not pop.conditions.contains(child, slot))
    return able


@inlined
def subsumer_of(pop: Population, child: int, parents: tuple[int, int], niche: Slots) -> int:
    """The first parent that subsumes a child, else any such rule of the niche, else NONE."""
    kind = pop.settings.ga_subsumption
    if kind == _OFF or pop.rules[child].action != pop.rules[parents[0]].action:
        return NONE
    by_first = _does_subsume(pop, parents[0], child)
    if by_first | _does_subsume(pop, parents[1], child):
        return signed(parents[0] if by_first else parents[1])
    if kind != _NICHE:
        return NONE
    found = 0
    for slot in niche:
        pop.listed[found] = slot
        found += _does_subsume(pop, slot, child)
    return signed(pop.listed[below(pop.generator, found)]) if found else NONE


@compiled
def do_action_set_subsumption(pop: Population, action_set: ActionSet) -> ActionSet:
    """The most general rule that could subsume takes over. Returns what is left of the set."""
    general, least, tied = NONE, pop.conditions.max_order + 1, 0
    for slot in action_set.slots:
        order = pop.rules[slot].order
        if (order <= least) & could_subsume(pop.rules[slot], pop.settings):
            tied = tied + 1 if order == least else 1
            if tied == 1 or below(pop.generator, tied) == 0:
                general, least = signed(slot), order
    if general == NONE:
        return action_set
    for slot in action_set.slots:
        if slot != general and pop.conditions.contains(general, signed(slot)):
            for _ in range(pop.rules[slot].numerosity):
                remove_micro(pop, signed(slot))
                add_micro(pop, general)
    return without_deleted(pop, action_set)
