"""Niches, advice and bounds for a sequential problem, from the measures of its difficulty.

docs/sequential.md says on which problems the constants were chosen, and on which they were tested.
"""

import math
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from xcs_sim.learners.parameters import MAX_POPULATION, Parameters, parameters_for
from xcs_sim.prediction.advice import ADVISED, Advice
from xcs_sim.prediction.advice_rules import Changes, rounded
from xcs_sim.prediction.bounds import Bound, bounds, size_bounds
from xcs_theory.conditions import Rule
from xcs_theory.difficulty.niches import Niches, nearest_to_accurate
from xcs_theory.difficulty.sequential import Difficulty, deviation_of
from xcs_theory.difficulty.window import widened
from xcs_theory.display import cell
from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.transitions import GAMMA, MAX_STEPS, Transitions
from xcs_theory.rulesets.solve import solve

_ALSO_ADVISED = ("gamma", "gradient", "mu", "max_steps")
# Discounting leaves the far end of the longest chain about e to the minus this of the reward.
_DECAY = 2
_GAP_OVER_EPSILON = 16
_STEPS_A_LINK, _MOST_STEPS = 2.5, 100_000
_LEAST_REWARD_CHANCE, _MOST_DOUBLINGS, _WORTH_DOUBLING = 0.05, 4, 1.25
_RATE_A_GAP = 1.5
_RULES_A_NICHE, _LEAST_POPULATION = 30, 400
_MUTATIONS, _MOST_MU = 0.3, 0.1
# Below this P#, covering all but fills a lookup table.
_LEAST_WILDCARDS, _STRAY_MATCHES, _INPUTS_COMPARED = 0.1, 0.25, 256
_SHORT_CHAIN, _STEADY_BETA = 2, 0.02


def _process(problem: Problem) -> Transitions:
    assert problem.transitions
    return problem.transitions


def _episodes(process: Transitions) -> Difficulty:
    """The measures under a cut that lets a greedy episode finish, and a random one be rewarded."""
    measures = Difficulty(process, math.inf)
    steps = math.ceil(_STEPS_A_LINK * max(measures.longest_chain, measures.optimal_steps or 0))
    measures = Difficulty(process, math.inf, min(max(steps, MAX_STEPS), _MOST_STEPS))
    for _ in range(_MOST_DOUBLINGS):
        if measures.reward_chance >= _LEAST_REWARD_CHANCE:
            break
        longer = Difficulty(process, math.inf, min(2 * measures.max_steps, _MOST_STEPS))
        if longer.reward_chance <= _WORTH_DOUBLING * measures.reward_chance:
            break
        measures = longer
    return measures


def _gamma(process: Transitions) -> float:
    """Where more than the end counts, gamma says what is best, and is not the learner's to set."""
    if process.scored_by == "value" or process.gamma != GAMMA:
        return process.gamma
    chain = int(process.distances.max())
    return max(GAMMA, round(1 - _DECAY / chain, max(3, len(str(chain)) + 1)))


def sequential_niches(problem: Problem, time_limit: float) -> Niches:
    """The rules of the smallest cover found or, if states are aliased, each input and action."""
    problem = problem.discounted(_gamma(_process(problem)))
    rules: tuple[Rule, ...] = ()
    measures, inputs = _episodes(_process(problem)), problem.inputs
    if measures.process.aliased:
        count, narrowest = inputs.count * problem.actions, 1 / inputs.count
        visits = (measures.input_visits / problem.actions).tolist()
    else:
        rules = solve(problem, "cover", time_limit=time_limit, ties=False, patient=False).rules
        count, narrowest = len(rules), float(min(inputs.frequency(r.condition) for r in rules))
        visits = measures.niche_visits(rules)
    period = min(measures.explore_steps / min(filter(None, visits)), 1e15)
    length, order = math.log2(inputs.count), -math.log2(narrowest)
    return Niches(count, period, length, order, None, None, False, cover=rules)


def sequential_advice(
    problem: Problem, niches: Niches, population_size: int | None = None, gamma: float | None = None
) -> Advice:
    """With a `gamma`, the other settings that suit it. None of them depends on the population."""
    standard = parameters_for(problem)
    process = _process(problem.discounted(gamma or _gamma(_process(problem))))
    measures = _episodes(process)
    size = min(max(_RULES_A_NICHE * niches.count, _LEAST_POPULATION), MAX_POPULATION)
    changes: Changes = {
        "population_size": (
            population_size or int(rounded(size)),
            f"It gives up to {_RULES_A_NICHE} rules to each of {niches.count:,.0f} niches: one "
            "that is lost breaks every chain through it.",
        ),
        "gamma": (
            process.gamma,
            f"The longest chain has {measures.longest_chain:,} steps, and this keeps the payoffs "
            "at its far end apart.",
        ),
        "max_steps": (
            measures.max_steps,
            "A greedy episode can then finish the longest chain, and an explore episode finds a "
            f"reward with chance {measures.reward_chance:.2g}.",
        ),
        "gradient": (
            measures.longest_chain > _SHORT_CHAIN,
            "An overgeneral rule's error is handed down the chain. With the gradient, unfit rules "
            "move slowly and hand down less.",
        ),
        "mu": (
            rounded(min(_MUTATIONS / problem.length, _MOST_MU)),
            f"It changes {_MUTATIONS} positions of an offspring: enough to supply a missing "
            "specific rule, and too few to swamp the fit ones.",
        ),
        **_wildcards(process, standard),
        **_separation(problem, measures, standard),
        **_rates(measures, niches, standard),
    }
    # beta_p follows beta unless it is set, so it is a change even at its standard value.
    kept = ["beta_p"] * ("beta" in changes)
    changes = {k: c for k, c in changes.items() if c[0] != getattr(standard, k) or k in kept}
    settings = {name: getattr(standard, name) for name in (*ADVISED, *_ALSO_ADVISED)}
    return Advice(
        MappingProxyType(settings | {name: value for name, (value, _) in changes.items()}),
        MappingProxyType({name: reason for name, (_, reason) in changes.items()}),
    )


def _rates(measures: Difficulty, niches: Niches, standard: Parameters) -> Changes:
    rate, changes = standard.beta_p, Changes()
    if measures.longest_chain > _SHORT_CHAIN:
        # Neighbouring payoffs differ by a share 1 - gamma, which suits the chain at 2 / chain.
        share = max(1 - measures.process.gamma, _DECAY / measures.longest_chain)
        rate = min(rate, rounded(_RATE_A_GAP * share))
        changes["beta_p"] = (
            rate,
            "Predictions must move in steps that are small beside the gaps between neighbouring "
            "states, and the gradient slows them further.",
        )
    wait = niches.period / 2 * (standard.beta_p / rate) ** 2
    slower = " Slower predictions lengthen the wait." * (rate < standard.beta_p)
    changes["theta_ga"] = (
        max(standard.theta_ga, rounded(round(wait))),
        f"The rarest niche is met once in {niches.period:,.0f} explore steps. With half that wait, "
        f"frequent niches breed little more often, and leave it room.{slower}",
    )
    return changes


def _wildcards(process: Transitions, standard: Parameters) -> Changes:
    """A rule that covers one input matches another, d positions away, with chance P#^d."""
    inputs, merits = process.shown.inputs, process.merits[process.first_states]
    sample = range(0, len(inputs), -(-len(inputs) // _INPUTS_COMPARED))
    strays = np.zeros(inputs.shape[1] + 1)
    for k in sample:
        apart, differs = (inputs != inputs[k]).sum(axis=1), (merits != merits[k]).mean(axis=1)
        strays += np.bincount(apart, differs, len(strays)) / len(sample)
    choices = np.arange(round(100 * _LEAST_WILDCARDS), round(100 * standard.p_wildcard) + 1) / 100
    matches = np.polynomial.polynomial.polyval(choices, strays)
    chosen = max(0, int((matches <= _STRAY_MATCHES).sum()) - 1)
    reason = (
        f"A covering rule then matches {matches[chosen]:.2g} other inputs that pay differently, so "
        "that accurate rules are there from the start."
    )
    return {"p_wildcard": (float(choices[chosen]), reason)}


def _separation(problem: Problem, measures: Difficulty, standard: Parameters) -> Changes:
    gap, changes = float(measures.action_gaps.min()), Changes()
    if 0 < gap < _GAP_OVER_EPSILON * standard.epsilon_0:
        changes["epsilon_0"] = (
            rounded(gap / _GAP_OVER_EPSILON),
            f"In one state the best action leads by only {cell(gap)}, and a rule that mixes such "
            "payoffs must not count as accurate.",
        )
    if (floor := _error_floor(problem, measures)) > gap / 2:
        reason = (
            f"Chance leaves an accurate rule an error of up to {cell(floor)}, so an overgeneral "
            "one's is only a little greater."
        )
        changes["selection"] = "tournament", f"{reason} A tournament tells them apart by rank."
        changes["beta"] = _STEADY_BETA, "Those errors must be averaged over many updates."
    return changes


def _error_floor(problem: Problem, measures: Difficulty) -> float:
    return float(replace(measures, noise=deviation_of(problem)).errors.max())


def _usual_bounds(problem: Problem, niches: Niches, parameters: Parameters) -> tuple[Bound, ...]:
    """The cover serves every gamma, but the errors of the rules next to it depend on it."""
    if niches.cover and _process(problem).deterministic and not problem.noisy:
        with suppress(LimitError):  # At this gamma the far payoffs underflow.
            accuracy, error = nearest_to_accurate(problem, widened(problem, niches.cover))
            return bounds(problem, replace(niches, accuracy=accuracy, error=error), parameters)
    return tuple(size_bounds(problem, niches, parameters))


def sequential_bounds(
    problem: Problem, niches: Niches, parameters: Parameters
) -> tuple[Bound, ...]:
    process, tolerance = _process(problem), parameters.tolerance(problem)
    measures = Difficulty(process, tolerance, parameters.max_steps)
    gap, floor = float(measures.action_gaps.min()), _error_floor(problem, measures)
    lead = (
        f"The best action's least lead is {cell(gap)}" if gap < math.inf else "No action is worse"
    )
    own = (
        (
            "payoff gap",
            gap / 2 >= tolerance,
            f"{lead}, and epsilon_0 is {cell(tolerance)}. A rule that mixes two payoffs less than "
            "twice epsilon_0 apart counts as accurate, and the chain can break there.",
        ),
        (
            "episode length",
            measures.longest_chain <= parameters.max_steps,
            f"The longest chain has {measures.longest_chain:,} steps, and episodes are cut at "
            f"{parameters.max_steps:,}.",
        ),
        (
            "chance",
            floor <= max(gap / 2, tolerance),
            f"Chance leaves an accurate rule an error of up to {cell(floor)}. Where that hides the "
            "best action's lead, accuracy does not favour the rules that are needed, and XCS can "
            "fail under any settings that generalise.",
        ),
        (
            "aliasing",
            not process.aliased,
            f"{len(process.aliased):,} group(s) of states share an input and pay differently. For "
            "such states no rule is accurate, under any settings.",
        ),
    )
    usual = _usual_bounds(problem, niches, parameters)
    return (*usual, *(Bound(name, met, None, text) for name, met, text in own))
