"""A rule's accuracy, from its error."""

import math

from xcs_sim.kernel.runtime.jit import CHOICES, compiled, inlined, likely, operator
from xcs_sim.kernel.runtime.structs import Record, Settings, Slots
from xcs_sim.kernel.state import Population


@inlined
def power(rule: Record, settings: Settings) -> float:
    ratio = settings.epsilon_0 / max(rule.error, settings.epsilon_0)
    if likely(settings.nu == 5):
        falloff = (ratio * ratio) * (ratio * ratio) * ratio
    else:
        falloff = math.pow(ratio, settings.nu)
    # A maximum, because the branch would be unpredictable.
    return float(max(falloff * settings.alpha, 1.0 * (rule.error < settings.epsilon_0)))


@inlined
def exponential(rule: Record, settings: Settings) -> float:
    excess = rule.error - settings.epsilon_0
    return 1.0 if excess <= 0 else 0.1 * math.exp(settings.log_alpha * excess / settings.epsilon_0)


accuracy = operator("accuracy", {"power": power, "exponential": exponential})
_EXPONENTIAL = CHOICES["accuracy"].index("exponential")


@compiled
def rescale_accuracies(pop: Population, slots: Slots) -> float:
    """Where every accuracy underflows, take each relative to the set's best: only ratios count."""
    settings, least, total = pop.settings, 1e300, 0.0
    for slot in slots:
        least = min(least, pop.rules[slot].error)
    for i in range(len(slots)):
        rule = pop.rules[slots[i]]
        if settings.accuracy == _EXPONENTIAL:
            relative = math.exp(settings.log_alpha * (rule.error - least) / settings.epsilon_0)
        else:
            relative = math.pow(least / rule.error, settings.nu)
        pop.scores[i] = relative * rule.numerosity
        total += pop.scores[i]
    return total
