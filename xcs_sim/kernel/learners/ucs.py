"""UCS (Bernadó-Mansilla & Garrell 2003), which is told the right action of each explore problem.

A rule's `prediction` holds its accuracy, the share of its matches in which it was right, and its
`error` the rest. So the GA, subsumption and deletion are XCS's own.
"""

import math

from xcs_sim.kernel.environments import feedback, is_best, start
from xcs_sim.kernel.measures import note_explore_set
from xcs_sim.kernel.operators.actions import best_action, highest
from xcs_sim.kernel.operators.genetics import run_ga
from xcs_sim.kernel.operators.hook import after_update, has_replay, next_replay
from xcs_sim.kernel.operators.matching import advocates, cover, generate_action_set, match
from xcs_sim.kernel.operators.subsumption import do_action_set_subsumption
from xcs_sim.kernel.population import track_low_fitness, without_deleted
from xcs_sim.kernel.runtime.jit import compiled, inlined, is_plug_in, likely
from xcs_sim.kernel.runtime.structs import Floats, Record, Settings, Words
from xcs_sim.kernel.state import NEGLIGIBLE, ActionSet, Environment, Measures, Population


@inlined
def predict(pop: Population, match_set: Words) -> Floats:
    """Each rule votes for its action with its fitness."""
    votes = pop.predictions
    for action in range(len(votes)):
        votes[action] = 0.0
    for slot in advocates(pop, match_set, len(votes), pop.listed):
        votes[pop.rules[slot].action] += pop.rules[slot].fitness
    return votes


@inlined
def _raw_fitness(rule: Record, right: bool, settings: Settings) -> float:
    """A rule's fitness; or with sharing, its accuracy x numerosity, before that is normalised."""
    if not settings.fitness_sharing:
        return float(rule.prediction**settings.nu * rule.numerosity)
    if not right:
        return 0.0
    falloff = settings.alpha * math.pow(rule.prediction / settings.acc_0, settings.nu)
    return float(rule.numerosity * (1.0 if rule.prediction > settings.acc_0 else falloff))


@compiled
def _update(pop: Population, match_set: Words, correct_set: ActionSet, payoffs: Floats) -> None:
    settings, status, most = pop.settings, pop.status, highest(payoffs)
    slots, micros, total = advocates(pop, match_set, len(payoffs), pop.listed), 0, NEGLIGIBLE
    for slot in correct_set.slots:
        micros += pop.rules[slot].numerosity
    for i in range(len(slots)):
        rule = pop.rules[slots[i]]
        right = payoffs[rule.action] == most
        # Recover the whole number of right answers, so that no rounding builds up.
        correct = math.floor(rule.prediction * rule.experience + 0.5) + right
        rule.experience += 1
        rule.prediction = correct / rule.experience
        status.error_sum += (1 - rule.prediction - rule.error) * rule.numerosity
        rule.error = 1 - rule.prediction
        if right:
            rule.set_size += (micros - rule.set_size) / correct
        pop.scores[i] = _raw_fitness(rule, right, settings)
        total += pop.scores[i]
    for i in range(len(slots)):
        rule, fitness = pop.rules[slots[i]], pop.scores[i]
        if settings.fitness_sharing:
            fitness = rule.fitness + settings.beta * (fitness / total - rule.fitness)
        fitness = max(fitness, NEGLIGIBLE)
        status.fitness_sum += fitness - rule.fitness
        status.set_size_bound = max(status.set_size_bound, rule.set_size)
        rule.fitness = fitness
        track_low_fitness(pop, slots[i])


@inlined
def single_step(
    pop: Population, env: Environment, measures: Measures, explore: bool
) -> tuple[float, int]:
    """An explore problem is learnt from. An exploit problem is only answered."""
    state, situation = start(env)
    # The noise is drawn on every problem, as it is for XCS.
    match_set, payoffs = match(pop, situation), feedback(env, state)
    if not explore:
        return 1.0 * is_best(env, state, best_action(predict(pop, match_set), pop.generator)), 1
    pop.status.clock += 1
    label, replaying = best_action(payoffs, pop.generator), False
    # Steps that a user's hook replays go through the same loop, so that it is compiled only once.
    while True:
        correct_set, covered = generate_action_set(pop, match_set, label, situation, 0), 0
        while not len(correct_set.slots):
            covered += 1
            cover(pop, situation, label, 1.0, 1.0, covered)
            match_set = match(pop, situation)
            correct_set = generate_action_set(pop, match_set, label, situation, 0)
        if not replaying:
            note_explore_set(measures, pop, correct_set)
        _update(pop, match_set, correct_set, payoffs)
        if pop.settings.as_subsumption:
            correct_set = do_action_set_subsumption(pop, correct_set)
        if is_plug_in(pop.settings.after_update) and not replaying:
            updated = advocates(pop, match_set, len(payoffs), pop.listed)
            after_update(updated, situation, label, payoffs[label], explore, pop.settings)
            correct_set = without_deleted(pop, correct_set)
        run_ga(pop, correct_set)
        if likely(not has_replay(pop)):
            return 0.0, 1
        situation, label, _ = next_replay(pop)
        match_set, replaying = match(pop, situation), True
        for action in range(len(payoffs)):
            payoffs[action] = 1.0 * (action == label)
