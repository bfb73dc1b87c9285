"""What theory expects of XCS on a problem, stated before any run.

The margins are fixed here, for every problem. They allow for mutation, which keeps a population
slightly off [O], and for the noise of a learning rate that never falls.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from xcs_sim.layout import SOLVED_RIGHT, WINDOW, mastery_is_measured
from xcs_sim.learners.parameters import Parameters
from xcs_sim.prediction.forecast import Forecast
from xcs_sim.prediction.memorising import memorises
from xcs_sim.validation.claims import Prediction
from xcs_sim.validation.probes import Probe, probes
from xcs_theory.analysis import Analysis, analyze
from xcs_theory.conditions import Rule
from xcs_theory.difficulty.metrics import specificity
from xcs_theory.difficulty.niches import Niches
from xcs_theory.display import cell, counted
from xcs_theory.errors import LimitError
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.solve import solve

# Each of the half-dozen claims is judged at this level, so that together they stand near 95%.
CONFIDENCE = 0.99
SPECIFICITY_MARGIN = 0.03
ESTABLISHED_MARGIN = 5.0
PAYOFF_MARGIN = 0.01
# Under noise that margin grows by this share of an accurate rule's error, since selection favours
# the rules whose estimates have been lucky.
NOISE_MARGIN = 0.1
# Mastery must last from this share of the run on, as it can always be caught just before the end.
LASTING_BY = 0.9
NO_SPECIFICITY = (
    "No specificity is predicted, because some inputs never occur. Conditions that differ widely "
    "in specificity can then match exactly the same inputs."
)
SPECIFICITY_OF_BOXES = (
    "Here a rule's specificity is the share of the attributes' ranges that its intervals leave "
    "out. analyze reports another, higher figure: the share of attributes that a rule bounds."
)
_EVOLVES_OPTIMA = "Kovacs & Kerber 2001, section 6"
_TOLERANT_INPUTS = 1024


@dataclass(frozen=True)
class Expectation:
    """`analysis` has the rule set to expect: under eps0, where that differs from the exact one.
    A prediction that has no `kind` is a law."""

    analysis: Analysis
    predictions: tuple[Prediction, ...]
    notes: tuple[str, ...]
    probes: tuple[Probe, ...] = ()


def expect(
    exact: Analysis, niches: Niches, parameters: Parameters, time_limit: float
) -> Expectation:
    notes: list[str] = []
    analysis = as_xcs_sees_it(exact, niches, parameters, time_limit, notes)
    probed = probes(exact, niches, parameters, notes)
    predictions = [
        *behaviour(analysis),
        *population(analysis, parameters, time_limit, notes),
        *(_noisy_estimates(exact.problem, niches) if exact.problem.noisy else estimates()),
        *(probe.prediction for probe in probed),
    ]
    return Expectation(analysis, tuple(predictions), tuple(notes), tuple(probed))


def as_xcs_sees_it(
    exact: Analysis, niches: Niches, parameters: Parameters, time_limit: float, notes: list[str]
) -> Analysis:
    """A rule that meets a second payoff, `gap` away, on a share q of its inputs has an error of
    2 gap q (1 - q). XCS counts it as accurate when that is below eps0."""
    problem, tolerance = exact.problem, parameters.tolerance(exact.problem)
    # Under noise, a tolerance on expected payoffs is not XCS's test. Boxes have no such rule set.
    if problem.noisy or problem.space.ordered or memorises(parameters):
        return exact
    gaps = [(high - low, low, high) for low, high in pairwise(problem.payoff_levels)]
    close = [(low, high) for gap, low, high in gaps if gap / 2 < tolerance]
    if close:
        pairs = ", ".join(f"{cell(low)} and {cell(high)}" for low, high in close[:-4:-1])
        notes.append(
            f"epsilon_0 ({cell(tolerance)}) is too large to separate "
            f"{counted(len(close), 'pair')} of neighbouring payoff levels, such as {pairs}, so a "
            "rule that receives both payoffs counts as accurate. With epsilon_0 below "
            f"{cell(min(gaps)[0] / 2)}, a rule that receives any two payoffs equally often would "
            "be inaccurate."
        )
    inputs = problem.inputs.count
    if problem.weighted:
        hidden = niches.error is not None and niches.error < tolerance
    else:
        hidden = bool(gaps) and 2 * min(gaps)[0] / tolerance < inputs
    if not close and not (hidden and inputs <= _TOLERANT_INPUTS):
        return exact
    # Where [O] is out of reach this nearly always is too, so it gets a short try.
    seconds = time_limit if exact.proved else time_limit / 4
    try:
        tolerant = analyze(problem, tolerance=tolerance, time_limit=seconds)
    except LimitError as error:
        notes.append(
            "The smallest rule set that is accurate within epsilon_0 could not be found "
            f"({error}), so the runs are compared with the exact [O]."
        )
        return exact
    if tolerant.size >= exact.lower_bound:
        return exact
    notes.append(
        f"With epsilon_0 = {cell(tolerance)}, a set of {counted(tolerant.size, 'rule')} is "
        f"accurate enough, where the exact [O] has {exact.size}. XCS is expected to find the "
        "smaller set, so [O] in these claims means that set."
    )
    return tolerant


def behaviour(analysis: Analysis, chosen: str = "best-predicted") -> list[Prediction]:
    text = (
        "The runs end with nearly all answers correct: the share of correct answers in the last "
        "1,000 exploit problems."
    )
    least = SOLVED_RIGHT / WINDOW
    predictions = [Prediction("performance", text, 1.0, low=least, kind="learning")]
    if analysis.problem.weighted:
        text = (
            "Every class is answered correctly, even a rare one: the share of correct answers on "
            "the inputs of the worst class."
        )
        predictions.append(Prediction("class-performance", text, 1.0, low=least, kind="learning"))
    if mastery_is_measured(analysis.problem):
        predictions.append(mastery(chosen))
    return predictions


def mastery(chosen: str = "best-predicted") -> Prediction:
    text = (
        "Most runs learn to answer every input correctly, and do not relapse: the share of runs "
        f"in which the {chosen} action was correct on every input, and performance stayed high "
        "from before the last tenth of the run to its end."
    )
    return Prediction("mastery", text, 1.0, low=0.5, kind="learning")


def learning_time(forecast: Forecast, notes: list[str]) -> list[Prediction]:
    """One time is claimed: mastered_at if its model covers the problem, or else solved_at."""
    for goal in ("mastered", "solved"):
        time = getattr(forecast, goal)
        if time.in_range and time.median and time.scale:
            low, high = time.interval()
            text = (
                f"The problem is {goal} after about as many trials as predicted: the median "
                f"{goal}_at, which must lie in the prediction's {CONFIDENCE:.0%} interval. The "
                f"prediction's 80% interval is {low:,} to {high:,} trials."
            )
            least, most = time.interval(CONFIDENCE)
            return [Prediction(f"{goal}_at", text, time.median, least, most, kind="time")]
    notes += forecast.notes
    return []


def population(
    analysis: Analysis, parameters: Parameters, time_limit: float, notes: list[str]
) -> list[Prediction]:
    ties, general = analysis.ties, analysis.maximally_general
    if ties is None or general is None:
        why = analysis.reasons["ties" if ties is None else "maximally_general"]
        notes.append(f"Nothing is claimed about the rules that XCS ends with: {why}.")
        return []
    if analysis.optima != 1:
        count = f"{analysis.optima:,}" if analysis.optima else "many"
        notes.append(
            f"[O] is not unique: {count} different sets of {analysis.size} rules are equally "
            "small. Each run is compared with the set that is closest to its final population."
        )

    most_general = ties.closest([rule in general for rule in ties.rules])
    if overspecific := [rule for rule in most_general if rule not in general]:
        example = overspecific[0]
        notes.append(
            f"XCS is not expected to find all of [O], because at least {len(overspecific)} of its "
            f"{analysis.size} rules could be made more general and stay accurate. One is "
            f"{example.condition} for action {example.action}. [O] needs such rules only to avoid "
            "overlap, whereas XCS allows overlap and favours the more general rules. No claim is "
            "made either way."
        )
        laws = generality(analysis, parameters)
        # The GA's subsumption checks only offspring, so overspecific rules outlive it.
        if parameters.as_subsumption:
            text = (
                "Only the maximally general rules of [O] become experienced and numerous: the "
                "percentage of [O]'s rules that do."
            )
            ceiling = 100 * (1 - len(overspecific) / analysis.size)
            # Halfway to the whole of [O] at most, so that holding [O] always refutes this.
            high = ceiling + min(ESTABLISHED_MARGIN, (100 - ceiling) / 2)
            laws.append(Prediction("ceiling", text, ceiling, high=high))
    else:
        text = "The rules of [O] become experienced and numerous: the percentage of them that do."
        laws = [Prediction("established", text, 100.0, low=100 - ESTABLISHED_MARGIN)]
        if _as_in_kovacs(analysis, parameters):
            laws = [replace(laws[0], source="paper", section=_EVOLVES_OPTIMA)]

    if analysis.dont_cares:
        notes.append(NO_SPECIFICITY)
        return laws
    if analysis.problem.space.ordered:
        notes.append(SPECIFICITY_OF_BOXES)
    if overspecific:
        return [*laws, *_specificity_of_covers(analysis, parameters, time_limit, notes)]
    return [*laws, settled_specificity(analysis, "[O]", parameters)]


def generality(analysis: Analysis, parameters: Parameters) -> list[Prediction]:
    """Wilson's generalisation hypothesis. It needs selection to favour the more numerous of two
    accurate rules, as roulette does, and accuracy to mean one payoff."""
    problem = analysis.problem
    if problem.noisy or problem.dont_cares or analysis.tolerance or problem.space.ordered:
        return []
    if parameters.selection != "roulette" or parameters.ga_subsumption == "off":
        return []
    text = (
        "Most of the population is accurate and maximally general: the share of such rules, "
        "weighted by numerosity."
    )
    return [Prediction("generality", text, None, low=0.5)]


def _as_in_kovacs(analysis: Analysis, parameters: Parameters) -> bool:
    """Plain XCS on a Boolean function with two rewards, whose inputs all occur alike."""
    problem = analysis.problem
    boolean = problem.two_level and problem.actions == 2 and problem.inputs.binary
    altered = problem.transitions or problem.noisy or problem.weighted or problem.dont_cares
    return boolean and not (
        altered
        or analysis.tolerance
        or parameters.gradient
        or parameters.plug_ins
        or parameters.program
    )


def settled_specificity(analysis: Analysis, name: str, parameters: Parameters) -> Prediction:
    """Between the least and the most specific of the attainable optima."""
    ties, general = analysis.ties, analysis.maximally_general
    assert ties is not None and general is not None
    bonus, own = analysis.size + 1, {r: _rule_specificity(r, analysis.problem) for r in ties.rules}
    ends = [
        _bred_specificity(
            ties.closest([bonus * (r in general) + sign * own[r] for r in ties.rules]),
            analysis.problem,
            parameters,
        )
        for sign in (-1, 1)
    ]
    text = f"The population ends about as specific as {name}."
    law = _specificity(text, sum(ends) / 2, ends)
    if parameters.selection == "roulette":
        return law
    text = (
        f"The population ends at least as specific as {name}: tournament selection also keeps "
        "accurate rules that are more specific."
    )
    return replace(law, statement=text, predicted=None, high=math.inf)


def _bred_specificity(rules: Sequence[Rule], problem: Problem, parameters: Parameters) -> float:
    """With each rule weighted by the copies that it should have. Its niche breeds once in theta_ga
    steps plus the wait for a visit, and deletion's vote grows as the square of its copies."""
    each = [_rule_specificity(rule, problem) for rule in rules]
    if problem.transitions or len(set(each)) == 1:
        return math.fsum(each) / len(each)
    choices = parameters.algorithm.rules_per_input(problem)
    waits = np.array([choices / problem.inputs.frequency(rule.condition) for rule in rules])
    copies = (parameters.theta_ga + waits) ** -0.5
    return float(np.average(each, weights=copies))


def _rule_specificity(rule: Rule, problem: Problem) -> float:
    """As the simulator measures it. Only the families' boxes have ties, and they span 0 to 1."""
    if problem.regions:
        return 1 - float(
            np.diff(problem.inputs.box_space.boxes([rule.condition]).clip(0, 1)).mean()
        )
    return specificity([rule])


def _specificity_of_covers(
    analysis: Analysis, parameters: Parameters, time_limit: float, notes: list[str]
) -> list[Prediction]:
    rule_sets = [
        solve(
            analysis.problem, kind, tolerance=analysis.tolerance, time_limit=time_limit, ties=False
        )
        for kind in ("cover", "general")
    ]
    if not all(rules.proved for rules in rule_sets):
        notes.append(
            "No specificity is predicted, because the smallest set of overlapping rules was not "
            "proved minimal in the time allowed."
        )
        return []
    text = (
        "The population's specificity ends between that of [O] and that of the maximally general "
        "rules."
    )
    ends = [_bred_specificity(rules.rules, analysis.problem, parameters) for rules in rule_sets]
    optimal = float(np.mean([_rule_specificity(rule, analysis.problem) for rule in analysis.rules]))
    return [_specificity(text, sum(ends) / 2, [*ends, optimal])]


def _specificity(text: str, predicted: float, ends: list[float]) -> Prediction:
    margin = SPECIFICITY_MARGIN
    return Prediction("specificity", text, predicted, min(ends) - margin, max(ends) + margin)


def _noisy_estimates(problem: Problem, niches: Niches) -> list[Prediction]:
    if problem.transitions:
        return []
    margin = PAYOFF_MARGIN + NOISE_MARGIN * niches.floor / (problem.reward_range or 1)
    text = (
        "Experienced, accurate rules predict their expected payoff: the mean amount by which a "
        "prediction is too extreme (too far from the middle of the reward range), as a share of "
        "the reward range."
    )
    predictions = [Prediction("prediction", text, 0.0, -margin, margin)]
    gaussian = bool(problem.noise and problem.noise.kind == "gaussian")
    if gaussian and replace(problem, noise=None).noisy:
        return predictions
    text = (
        f"Experienced {'accurate ' * gaussian}rules estimate their error correctly, noise "
        "included: the mean difference between the estimate and its theoretical value, as a share "
        "of the reward range."
    )
    return [*predictions, Prediction("error", text, 0.0, -margin, margin)]


def estimates() -> list[Prediction]:
    return [
        Prediction(
            "prediction",
            "Experienced, accurate rules predict their true payoff: the mean absolute difference, "
            "as a share of the reward range.",
            0.0,
            high=PAYOFF_MARGIN,
        ),
        Prediction(
            "error",
            "Experienced rules estimate their error correctly: the mean difference between the "
            "estimate and its theoretical value, as a share of the reward range.",
            0.0,
            -PAYOFF_MARGIN,
            PAYOFF_MARGIN,
        ),
    ]
