"""The prediction array, and choosing an action from it."""

from xcs_sim.kernel.operators.matching import advocates, rule_with_prefetch
from xcs_sim.kernel.runtime.draws import below
from xcs_sim.kernel.runtime.jit import inlined, operator
from xcs_sim.kernel.runtime.structs import Floats, Record, Settings, Words
from xcs_sim.kernel.state import UNADVOCATED, Population


@inlined
def generate_prediction_array(pop: Population, match_set: Words) -> Floats:
    predictions, weights = pop.predictions, pop.weights
    for action in range(len(predictions)):
        predictions[action] = weights[action] = 0.0
    slots = advocates(pop, match_set, len(predictions), pop.listed)
    for i in range(len(slots)):
        rule = rule_with_prefetch(pop, slots, i)
        action, fitness = rule.action, rule.fitness
        predictions[action] += rule.prediction * fitness
        weights[action] += fitness
    for action in range(len(predictions)):
        weight = weights[action]
        predictions[action] = predictions[action] / weight if weight else UNADVOCATED
    return predictions


@inlined
def highest(predictions: Floats) -> float:
    most = -1e300
    for prediction in predictions:
        most = max(most, prediction)
    return most


@inlined
def best_action(predictions: Floats, generator: Record) -> int:
    """Ties are broken at random, so that no action's number favours it."""
    most, tied, chosen = highest(predictions), 0, 0
    for action in range(len(predictions)):
        tied += predictions[action] == most
        chosen = action if predictions[action] == most else chosen
    if tied > 1:
        for _ in range(below(generator, tied)):
            chosen -= 1
            while predictions[chosen] != most:
                chosen -= 1
    return chosen


@inlined
def _at_random(predictions: Floats, generator: Record, settings: Settings) -> int:
    return below(generator, len(predictions))


_explore = operator("exploration", {"random": _at_random})


@inlined
def select_action(pop: Population, predictions: Floats, explore: bool) -> int:
    if explore:
        return _explore(predictions, pop.generator, pop.settings)
    return best_action(predictions, pop.generator)
