"""Niches, advice and bounds for a sequential problem, from the measures of its difficulty.

tools/README.md says on which problems the constants were chosen, and on which they were tested.
"""

import math
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from xcs_sim.learners.parameters import MAX_POPULATION, Parameters, parameters_for
from xcs_sim.prediction.advice import ADVISED, Advice
from xcs_sim.prediction.advice_rules import Changes, given_size, rounded
from xcs_sim.prediction.bounds import Bound, bounds, size_bounds
from xcs_sim.prediction.memorising import memorises
from xcs_theory.conditions import Rule
from xcs_theory.difficulty.niches import Niches, nearest_to_accurate
from xcs_theory.difficulty.sequential import Difficulty, deviation_of
from xcs_theory.difficulty.window import widened
from xcs_theory.display import cell
from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import GAMMA, MAX_STEPS, Transitions
from xcs_theory.rulesets.solve import solve

_ALSO_ADVISED = ("gamma", "gradient", "mu", "max_steps", "initial_prediction")
# Discounting leaves the far end of the longest chain about e to the minus this of the reward.
_DECAY = 2
_GAP_OVER_EPSILON = 16
_STEPS_A_LINK, _MOST_STEPS = 2.5, 100_000
_LEAST_REWARD_CHANCE, _MOST_DOUBLINGS, _WORTH_DOUBLING = 0.05, 4, 1.25
_RATE_A_GAP = 1.5
_RULES_A_NICHE, _LEAST_POPULATION = 30, 400
_MUTATIONS, _MOST_MU = 0.3, 0.1
# Below this P#, covering all but fills a lookup table.
_LEAST_WILDCARDS, _WRONG_MATCHES, _INPUTS_COMPARED = 0.1, 0.25, 256
_SHORT_CHAIN, _STEADY_BETA = 2, 0.02
# Past either limit, the advice memorises. The lead is a share of the state's largest Q-value.
_LEAST_RELATIVE_LEAD, _LONGEST_GENERALISED_CHAIN = 0.01, 40
_ERRORS_A_LEAD, _NEGLIGIBLE_RATIO, _NEVER = 10, 0.001, 10**9
_LEAST_BETA, _UPDATES_TO_SETTLE = 0.0015, 1.5
_RANGE_OVER_INITIAL_PREDICTION = 100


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
    problem: Problem,
    niches: Niches,
    population_size: int | None = None,
    gamma: float | None = None,
    may_memorise: bool = True,
) -> Advice:
    """With a `gamma`, the other settings that suit it. None of them depends on the population."""
    standard = parameters_for(problem)
    measures = _episodes(_process(problem.discounted(gamma or _gamma(_process(problem)))))
    measures = replace(measures, noise=deviation_of(problem))
    if may_memorise and (why := _why_memorise(measures, niches)):
        learning = _memorising(measures, why) | _table_rates(measures, standard)
    else:
        learning = _generalising(measures, niches, standard)
    changes = _initial_prediction(problem, standard) | learning | _episode_settings(measures)
    changes |= given_size(population_size) if population_size else {}
    # beta_p follows beta unless it is set, so it is a change even at its standard value.
    kept = ["beta_p"] * ("beta" in changes)
    changes = {k: c for k, c in changes.items() if c[0] != getattr(standard, k) or k in kept}
    settings = {name: getattr(standard, name) for name in (*ADVISED, *_ALSO_ADVISED)}
    return Advice(
        MappingProxyType(settings | {name: value for name, (value, _) in changes.items()}),
        MappingProxyType({name: reason for name, (_, reason) in changes.items()}),
    )


def _episode_settings(measures: Difficulty) -> Changes:
    chain, gamma = int(measures.process.distances.max()), measures.process.gamma
    return {
        "gamma": (
            gamma,
            f"It is 1 - {_DECAY} / {chain:,}, as the farthest state is {chain:,} steps from a "
            f"reward. That state keeps {gamma**chain:.0%} of the reward, so its actions can be "
            "told apart.",
        ),
        "max_steps": (
            measures.max_steps,
            f"It is at least {_STEPS_A_LINK} times the steps of the best route from any state, and "
            f"is doubled up to {_MOST_DOUBLINGS} times if under {_LEAST_REWARD_CHANCE:.0%} of the "
            f"explore episodes find a reward. At this length {measures.reward_chance:.1%} do.",
        ),
    }


def _initial_prediction(problem: Problem, standard: Parameters) -> Changes:
    value = rounded(problem.reward_range / _RANGE_OVER_INITIAL_PREDICTION)
    reason = (
        f"It is 1/{_RANGE_OVER_INITIAL_PREDICTION} of the reward range, "
        f"{cell(problem.reward_range)}. A new rule's prediction is passed back to earlier states, "
        "so a prediction larger than the rewards would hide them at first."
    )
    return {"initial_prediction": (min(value, standard.initial_prediction), reason)}


def _on_the_route(measures: Difficulty) -> Floats:
    """How often an optimal episode is in each state, if the choice of action matters there."""
    process = measures.process
    visits = process.visits(process.best, measures.max_steps).sum(axis=1)
    return np.where(np.isfinite(measures.action_gaps) & (measures.action_gaps > 0), visits, 0)


def _error_over_lead(measures: Difficulty) -> float:
    """The error that chance leaves an accurate rule, over the best action's lead: the geometric
    mean along the optimal route."""
    visits = _on_the_route(measures)
    if not (met := visits > 0).any():
        return 0.0
    ratios = measures.errors.max(axis=1)[met] / measures.action_gaps[met]
    return math.exp(np.average(np.log(ratios.clip(_NEGLIGIBLE_RATIO)), weights=visits[met]))


def _why_memorise(measures: Difficulty, niches: Niches) -> str | None:
    """Why XCS that generalises would probably fail, if a lookup table is little worse than [O]."""
    process, met = measures.process, _on_the_route(measures) > 0
    table = process.shown.count * process.actions
    if process.aliased or not met.any() or not table <= min(2 * niches.count, MAX_POPULATION):
        return None
    if (ratio := _error_over_lead(measures)) > 1:
        return (
            f"chance leaves an accurate rule an error of about {ratio:.1f} times the best action's "
            "lead, so accuracy cannot tell it from an overgeneral rule"
        )
    lead = (measures.action_gaps[met] / abs(process.q_values[met]).max(axis=1)).min()
    if process.deterministic and lead < _LEAST_RELATIVE_LEAD:
        return (
            f"in one state the best action leads by only {100 * lead:.2g}% of the largest payoff "
            "or cost, so the vote of any overgeneral rule overturns it"
        )
    if measures.longest_chain > _LONGEST_GENERALISED_CHAIN:
        return (
            f"the best route has up to {measures.longest_chain:,} steps, and beyond "
            f"{_LONGEST_GENERALISED_CHAIN} the errors that overgeneral rules pass back along it "
            "break it"
        )
    return None


def _memorising(measures: Difficulty, why: str) -> Changes:
    inputs, actions = measures.process.shown.count, measures.process.actions
    return {
        "population_size": (
            max(inputs, 2) * actions,
            f"It is one rule for each of {inputs:,} inputs and {actions} actions.",
        ),
        "p_wildcard": (
            0.0,
            "As a last resort, XCS memorises: covering makes a rule for each input and action. "
            f"Generalising could save at most half the rules, and would probably fail: {why}.",
        ),
        "mu": (0.0, "Mutation would make rules more general."),
        "theta_ga": (_NEVER, "It turns the GA off, as a lookup table needs no new rules."),
    }


def _table_rates(measures: Difficulty, standard: Parameters) -> Changes:
    """A lower beta averages out more of the chance, but forgets the first estimates later."""
    ratio = max(_error_over_lead(measures), _NEGLIGIBLE_RATIO)
    wanted = 2 / (_ERRORS_A_LEAD * ratio) ** 2
    if (beta := rounded(max(wanted, _LEAST_BETA))) >= standard.beta:
        return {}
    reason = (
        f"Chance makes a prediction vary by about {ratio:.2g} x sqrt(beta / 2) times the best "
        f"action's lead. A rate of {wanted:.2g} brings that down to 1/{_ERRORS_A_LEAD} of the lead."
    )
    if wanted < _LEAST_BETA:
        reason += f" The rate is kept at {beta}, as a lower one would take too long to settle."
    return {
        "beta": (beta, reason),
        "beta_p": (beta, "It equals beta."),
        "initial_prediction": (
            rounded(float(measures.process.q_values.max(axis=1).mean())),
            "It is the mean of the states' optimal values. At so low a beta, a first guess that "
            "is far from them would take long to fade.",
        ),
    }


def table_trials(problem: Problem, niches: Niches, parameters: Parameters) -> float:
    """The episodes in which the prediction of a lookup table's rarest rule settles."""
    measures = Difficulty(_process(problem), math.inf, parameters.max_steps)
    return _UPDATES_TO_SETTLE * niches.period / measures.explore_steps / parameters.beta_p


def _generalising(measures: Difficulty, niches: Niches, standard: Parameters) -> Changes:
    process, length = measures.process, measures.process.inputs.shape[1]
    size = min(max(_RULES_A_NICHE * niches.count, _LEAST_POPULATION), MAX_POPULATION)
    return {
        "population_size": (
            int(rounded(size)),
            f"It is {_RULES_A_NICHE} rules for each of {niches.count:,.0f} niches, within "
            f"{_LEAST_POPULATION} and {MAX_POPULATION:,}. A niche that loses its rules breaks "
            "every route through it.",
        ),
        "gradient": (
            measures.longest_chain > _SHORT_CHAIN,
            f"The best route has up to {measures.longest_chain:,} steps, and an overgeneral rule's "
            "error is passed back along it. With the gradient, unfit rules change slowly and pass "
            "back less.",
        ),
        "mu": (
            rounded(min(_MUTATIONS / length, _MOST_MU)),
            f"It is {_MUTATIONS} mutations an offspring over {length} positions, and at most "
            f"{_MOST_MU}. That supplies a missing specific rule without swamping the fit ones.",
        ),
        **_wildcards(process, standard),
        **_error_settings(measures, standard),
        **_rates(measures, niches, standard),
    }


def _rates(measures: Difficulty, niches: Niches, standard: Parameters) -> Changes:
    rate, changes = standard.beta_p, Changes()
    if measures.longest_chain > _SHORT_CHAIN:
        # Neighbouring payoffs differ by a share 1 - gamma, which suits the chain at 2 / chain.
        share = max(1 - measures.process.gamma, _DECAY / measures.longest_chain)
        rate = min(rate, rounded(_RATE_A_GAP * share))
        changes["beta_p"] = (
            rate,
            f"Neighbouring states' payoffs differ by about {share:.1%}, and predictions must move "
            f"in steps that do not hide that. This is {_RATE_A_GAP} times that share, and at most "
            f"{standard.beta_p}.",
        )
    slower = (standard.beta_p / rate) ** 2
    reason = (
        f"It is half the {niches.period:,.0f} steps between visits to the rarest niche, so that "
        "the common niches do not crowd out its rules with their offspring."
    )
    if slower > 1:
        reason += f" It is multiplied by ({standard.beta_p} / beta_p)^2, to let predictions settle."
    changes["theta_ga"] = max(standard.theta_ga, rounded(round(niches.period / 2 * slower))), reason
    return changes


def _wildcards(process: Transitions, standard: Parameters) -> Changes:
    """A rule that covers one input matches another, d positions away, with chance P#^d."""
    inputs, merits = process.shown.inputs, process.merits[process.first_states]
    sample = range(0, len(inputs), -(-len(inputs) // _INPUTS_COMPARED))
    wrongly_matched = np.zeros(inputs.shape[1] + 1)
    for k in sample:
        apart, differs = (inputs != inputs[k]).sum(axis=1), (merits != merits[k]).mean(axis=1)
        wrongly_matched += np.bincount(apart, differs, len(wrongly_matched)) / len(sample)
    choices = np.arange(round(100 * _LEAST_WILDCARDS), round(100 * standard.p_wildcard) + 1) / 100
    matches = np.polynomial.polynomial.polyval(choices, wrongly_matched)
    chosen = max(0, int((matches <= _WRONG_MATCHES).sum()) - 1)
    reason = (
        f"So that covering makes accurate rules, a new rule should match on average at most "
        f"{_WRONG_MATCHES} other inputs that pay differently. This is the greatest such value, or "
        f"else {_LEAST_WILDCARDS}, and gives {matches[chosen]:.2g}."
    )
    return {"p_wildcard": (float(choices[chosen]), reason)}


def _error_settings(measures: Difficulty, standard: Parameters) -> Changes:
    gap, changes = float(measures.action_gaps.min()), Changes()
    if 0 < gap < _GAP_OVER_EPSILON * standard.epsilon_0:
        changes["epsilon_0"] = (
            rounded(gap / _GAP_OVER_EPSILON),
            f"In one state the best action leads by only {cell(gap)}. This is that lead divided by "
            f"{_GAP_OVER_EPSILON}, so that a rule that mixes such payoffs counts as inaccurate.",
        )
    if (floor := float(measures.errors.max())) > gap / 2:
        changes["selection"] = (
            "tournament",
            f"Chance leaves an accurate rule an error of up to {cell(floor)}, and an overgeneral "
            "one's is only a little greater. A tournament favours the better rule however slight "
            "the difference.",
        )
        changes["beta"] = (
            _STEADY_BETA,
            f"It averages each error over about {1 / _STEADY_BETA:.0f} updates, so that chance "
            "does not hide which of two rules is the more accurate.",
        )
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
        f"In one state the best action leads the next best by only {cell(gap)}"
        if gap < math.inf
        else "All actions are equally good"
    )
    own = (
        (
            "payoff gap",
            gap / 2 >= tolerance,
            f"{lead}, and epsilon_0 is {cell(tolerance)}. A rule that mixes two payoffs less than "
            "twice epsilon_0 apart counts as accurate, so XCS may choose wrongly there.",
        ),
        (
            "episode length",
            measures.longest_chain <= parameters.max_steps,
            f"The best route to a reward has up to {measures.longest_chain:,} steps, and episodes "
            "are cut at "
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
            f"{len(process.aliased):,} group(s) of states look alike but pay differently. For "
            "such states no rule is accurate, under any settings.",
        ),
    )
    found = [Bound(name, met, None, text) for name, met, text in own]
    if memorises(parameters):
        text = "A lookup table needs a rule for each input and action."
        table = Bound.on_size("covering", process.shown.count * process.actions, text, parameters)
        return (table, *(bound for bound in found if bound.name in ("episode length", "aliasing")))
    return (*_usual_bounds(problem, niches, parameters), *found)
