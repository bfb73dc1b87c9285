"""What the laws assume. `check` does not judge a law whose assumptions were not met."""

from collections.abc import Sequence
from typing import NamedTuple

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.prediction.advice import Advice
from xcs_sim.prediction.bounds import Bound
from xcs_sim.prediction.memorising import memorises
from xcs_sim.prediction.sizing import BOX_FACTOR, GRADIENT_FACTOR
from xcs_theory.analysis import Analysis
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell, listed

NOT_LEARNT = "these runs did not learn the problem"
# The laws of the rules that a population ends with.
_OF_RULES = ("established", "ceiling", "generality", "specificity")
# In a sequential problem a rule's target is the next state's prediction, so these depend on all.
_OF_ESTIMATES = ("values", "prediction", "error")
_GA_EVENTS_A_BIT, _RULES_A_NICHE, _MOST_MU = 20, 10, 0.1


class Assumptions(NamedTuple):
    """`unmet` has the reason for each law whose assumptions the settings do not meet. The laws in
    `if_learnt` also assume that the runs learn the problem."""

    unmet: dict[str, str]
    if_learnt: set[str]


def assumptions(
    experiment: Experiment,
    expected: Analysis,
    niches: Niches,
    advice: Advice,
    bounds: Sequence[Bound],
) -> Assumptions:
    if expected.aliased or not expected.rules:  # No rule set is expected, so no law speaks of one.
        return Assumptions({}, set())
    parameters = experiment.parameters
    size, advised = parameters.population_size, advice.settings["population_size"]
    # The rule set that is expected under a tolerance already allows for the hidden rules.
    allowed = ("hidden overgeneral rule", "payoff gap") if expected.tolerance else ()
    unmet = [b.name for b in bounds if not (b.met or b.given or b.name in allowed)]
    needed = _trials_to_settle(experiment, expected, niches)
    # A mutation moves a bound by a step, where it would change a whole symbol.
    mutation = parameters.mu * (parameters.mutation_step if experiment.problem.regions else 1)
    reasons = {
        "these settings only memorise": memorises(parameters),
        f"the theory's conditions for learning are not met ({listed(unmet)})": bool(unmet),
        f"N = {size:,} allows fewer than {_RULES_A_NICHE} copies of each of the {expected.size:,} "
        "optimal rules": size < min(advised, _RULES_A_NICHE * expected.size),
        f"the GA needs about {cell(float(f'{needed:.2g}'))} trials to converge in the rarest "
        f"niche, and these runs have only {experiment.trials:,}": experiment.trials < needed,
        f"mu = {cell(parameters.mu)} is a higher mutation rate than the accepted ranges allow "
        "for": mutation > _MOST_MU,
    }
    reason = next((reason for reason, applies in reasons.items() if applies), None)

    # With all that theory asks for, failing to find the rules is itself a failure of the laws.
    too_small = any(b.fails_below and size < b.fails_below[0] for b in bounds)
    if_learnt = set(_OF_RULES) - {"established"}
    if reason or too_small or size < advised:
        if_learnt |= {"established", *(_OF_ESTIMATES if expected.difficulty else ())}
    return Assumptions(dict.fromkeys(_OF_RULES, reason) if reason else {}, if_learnt)


def _trials_to_settle(experiment: Experiment, expected: Analysis, niches: Niches) -> float:
    """The GA acts in a niche once in theta_ga steps plus the wait for a visit."""
    parameters, measures = experiment.parameters, expected.difficulty
    steps = _GA_EVENTS_A_BIT * niches.length * (parameters.theta_ga + niches.period)
    trials = steps / measures.explore_steps if measures else steps
    trials *= BOX_FACTOR if experiment.problem.space.ordered else 1
    return trials * (GRADIENT_FACTOR if parameters.gradient and not measures else 1)
