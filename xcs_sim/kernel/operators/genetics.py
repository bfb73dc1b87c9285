"""Rule discovery in an action set: the GA, and Lanzi's specify."""

from xcs_sim.kernel.operators.crossover import apply_crossover
from xcs_sim.kernel.operators.deletion import delete_from_population, insert_and_delete
from xcs_sim.kernel.operators.mutation import mutate_action, mutate_condition
from xcs_sim.kernel.operators.selection import select_parents
from xcs_sim.kernel.operators.subsumption import subsumer_of
from xcs_sim.kernel.population import (
    add_micro,
    copy_rule,
    insert_in_population,
    scratch_slot,
    without_deleted,
)
from xcs_sim.kernel.runtime.draws import spin, uniform
from xcs_sim.kernel.runtime.jit import choices, compiled, inlined, signed, word
from xcs_sim.kernel.runtime.memory import prefix
from xcs_sim.kernel.runtime.structs import NONE, Record, Slots
from xcs_sim.kernel.state import NEGLIGIBLE, ActionSet, Population

FITNESS_REDUCTION = 0.1
SPECIFY_ERROR_RATIO = 2
SPECIFY_EXPERIENCE = 20
SPECIFY_CHANCE = 0.5
_PER_MICRO, _ = choices("offspring_fitness", "micro", "macro")


@inlined
def _clone(pop: Population, parent: int, child: int) -> None:
    copy_rule(pop, signed(parent), child)
    sharers = pop.rules[parent].numerosity if pop.settings.offspring_fitness == _PER_MICRO else 1
    rule = pop.rules[child]
    rule.experience, rule.fitness = 0, max(FITNESS_REDUCTION * rule.fitness / sharers, NEGLIGIBLE)


@inlined
def _average(a: Record, b: Record) -> None:
    a.prediction = b.prediction = (a.prediction + b.prediction) / 2
    a.error = b.error = (a.error + b.error) / 2
    a.fitness = b.fitness = (a.fitness + b.fitness) / 2
    a.set_size = b.set_size = (a.set_size + b.set_size) / 2


@inlined
def _ga_is_due(pop: Population, slots: Slots) -> bool:
    waited = micros = 0
    for slot in slots:
        rule = pop.rules[slot]
        waited += (pop.status.clock - rule.time_stamp) * rule.numerosity
        micros += rule.numerosity
    return bool(micros and waited >= pop.settings.theta_ga * micros)


@inlined
def _note_call(pop: Population, action_set: ActionSet) -> None:
    if len(pop.ga_log):
        row, situation = pop.ga_log[pop.status.ga_calls % len(pop.ga_log)], action_set.situation
        for w in range(len(situation)):
            row[w] = situation[w]
        row[len(situation)] = word(pop.rules[action_set.slots[0]].action)
    pop.status.ga_calls += 1


@inlined
def run_ga(pop: Population, action_set: ActionSet) -> ActionSet:
    """Specify and the GA, each if it is due. Returns the set as specify leaves it."""
    settings, generator, varying = pop.settings, pop.generator, not pop.status.condensing
    if settings.specify and varying:
        action_set = _specify(pop, action_set)
    slots, a, b = action_set.slots, scratch_slot(pop), scratch_slot(pop) + 1
    if not _ga_is_due(pop, slots):
        return action_set
    _note_call(pop, action_set)
    for slot in slots:
        pop.rules[slot].time_stamp = pop.status.clock
    parents = select_parents(pop.rules, slots, prefix(pop.scores, len(slots)), generator, settings)
    _clone(pop, parents[0], a)
    _clone(pop, parents[1], b)
    if varying and uniform(generator) < settings.chi:
        apply_crossover(pop.conditions, a, b, generator, settings)
        _average(pop.rules[a], pop.rules[b])
    for child in range(a, b + 1):
        if varying:
            mutate_condition(pop.conditions, child, action_set.situation, generator, settings)
            mutate_action(pop.rules[child], generator, settings)
        subsumer = subsumer_of(pop, child, parents, slots)
        if subsumer == NONE:
            rules_before = pop.status.macro_count
            insert_in_population(pop, child)
            pop.status.new_offspring += pop.status.macro_count - rules_before
        else:
            add_micro(pop, subsumer)
    delete_from_population(pop)
    return action_set


@compiled
def _specify(pop: Population, action_set: ActionSet) -> ActionSet:
    """Where a set's error stands out, add a more specific copy of a rule drawn by its error."""
    slots, error, experience, micros = action_set.slots, 0.0, 0, 0
    for i in range(len(slots)):
        rule = pop.rules[slots[i]]
        error += rule.error * rule.numerosity
        experience += rule.experience * rule.numerosity
        micros += rule.numerosity
        pop.scores[i] = error
    # The running sum cannot resolve errors this small, and they call for no repair.
    noticeable = error > 1e-9 * pop.settings.epsilon_0 * micros
    usual = SPECIFY_ERROR_RATIO * pop.status.error_sum * micros
    stands_out = error * pop.status.micro_count >= usual
    if not (noticeable & stands_out & (experience >= SPECIFY_EXPERIENCE * micros)):
        return action_set
    new, generator = scratch_slot(pop), pop.generator
    _clone(pop, slots[spin(generator, prefix(pop.scores, len(slots)))], new)
    pop.conditions.specialise(
        new, action_set.situation, 1 - SPECIFY_CHANCE, generator, pop.settings
    )
    insert_and_delete(pop, new)
    return without_deleted(pop, action_set)
