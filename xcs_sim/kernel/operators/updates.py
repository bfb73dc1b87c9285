"""The updates of an action set toward a payoff P.

error      += rate (|P - prediction| - error)
prediction += rate (P - prediction), or with the gradient beta_p (P - prediction) F / sum F
set size   += rate (sum of numerosities - set size)
fitness    += beta (accuracy x numerosity / the set's sum of that - fitness)

The rate is beta, or 1 / experience while that is more, which averages a young rule's updates.
"""

from xcs_sim.kernel.operators.accuracy import accuracy, rescale_accuracies
from xcs_sim.kernel.operators.subsumption import do_action_set_subsumption
from xcs_sim.kernel.population import track_low_fitness
from xcs_sim.kernel.runtime.jit import choices, inlined, is_plug_in, operator
from xcs_sim.kernel.runtime.structs import Record, Settings, Slots
from xcs_sim.kernel.state import NEGLIGIBLE, ActionSet, Population

ERROR_FIRST, _ = choices("update_order", "error-first", "prediction-first")


@inlined
def _averaged(beta: float, rule: Record, settings: Settings) -> float:
    return float(max(beta, 1 / rule.experience)) if settings.averaging else beta


@inlined
def _usual_rate(rule: Record, set_fitness: float, settings: Settings) -> float:
    if settings.gradient:
        return float(settings.beta_p * rule.fitness / set_fitness)
    return _averaged(settings.beta_p, rule, settings)


prediction_rate = operator("prediction_rate", {"beta": _usual_rate})


@inlined
def update_set(pop: Population, action_set: ActionSet, payoff: float) -> ActionSet:
    """Returns the set as action-set subsumption leaves it."""
    settings, status, slots = pop.settings, pop.status, action_set.slots
    if not len(slots):
        return action_set
    micros, fitness_before = 0, 0.0
    for slot in slots:
        micros += pop.rules[slot].numerosity
        fitness_before += pop.rules[slot].fitness
        pop.rules[slot].experience += 1
    # Calls to a user's function cost less in a loop of their own.
    own_rate = is_plug_in(settings.prediction_rate)
    for i in range(len(slots) if own_rate else 0):
        pop.scores[i] = prediction_rate(pop.rules[slots[i]], fitness_before, settings)

    accuracy_sum = error_change = 0.0
    for i in range(len(slots)):
        rule = pop.rules[slots[i]]
        rate = _averaged(settings.beta, rule, settings)
        rate_p = pop.scores[i] if own_rate else prediction_rate(rule, fitness_before, settings)
        prediction = rule.prediction + rate_p * (payoff - rule.prediction)
        judged = rule.prediction if settings.update_order == ERROR_FIRST else prediction
        error = max(rule.error + rate * (abs(payoff - judged) - rule.error), NEGLIGIBLE)
        error_change += (error - rule.error) * rule.numerosity
        rule.prediction = prediction if abs(prediction) > NEGLIGIBLE else 0.0
        rule.error = error
        rule.set_size += rate * (micros - rule.set_size)
        pop.scores[i] = accuracy(rule, settings) * rule.numerosity
        accuracy_sum += pop.scores[i]
    status.error_sum += error_change
    status.fitness_sum += update_fitness(pop, slots, accuracy_sum) - fitness_before
    if settings.as_subsumption:
        return do_action_set_subsumption(pop, action_set)
    return action_set


@inlined
def update_fitness(pop: Population, slots: Slots, accuracy_sum: float) -> float:
    """`pop.scores` holds each rule's accuracy x numerosity. Returns the set's new fitness."""
    if accuracy_sum < 1e-200:
        accuracy_sum = rescale_accuracies(pop, slots)
    total, bound, per_accuracy = 0.0, pop.status.set_size_bound, 1 / accuracy_sum
    for i in range(len(slots)):
        rule, share = pop.rules[slots[i]], pop.scores[i] * per_accuracy
        rule.fitness = max(rule.fitness + pop.settings.beta * (share - rule.fitness), NEGLIGIBLE)
        total += rule.fitness
        bound = max(bound, rule.set_size)
        track_low_fitness(pop, slots[i])
    pop.status.set_size_bound = bound
    return total
