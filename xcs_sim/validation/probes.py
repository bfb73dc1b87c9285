"""What XCS's update rule makes of one rule's error under noise or imbalance.

In an evolved population the rules that survive are those whose errors happen to be low, and each
is seen once. So these claims are judged on a probe: the rule alone, on the problem itself, with no
GA, and its error averaged over time. The margins are fixed here, for every problem.

A limit is read between probes at 2/3, 1 and 3/2 of the predicted level. There are as many probes as
runs, up to 20, and they are not stored. None is made for a sequential problem, data with conflicts,
XCSG or a user's operators, and `imbalance-limit` is not claimed under normal noise.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xcs_sim.learners.parameters import Parameters
from xcs_sim.prediction.bounds import error_factor, estimated_error
from xcs_sim.runs.running import Run, Setup
from xcs_sim.runs.starting import StartingPopulation
from xcs_sim.validation.claims import Prediction
from xcs_theory.analysis import Analysis
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.window import Pair
from xcs_theory.display import cell
from xcs_theory.problems.noise import Noise
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.sampling import MAX_RATIO
from xcs_theory.symbolic import learning
from xcs_theory.symbolic import noise as laws

# Both are shares of the predicted value. At the standard beta, XCS's estimate under normal noise is
# 5.4% above the irreducible error, so the first margin tells those two apart.
ERROR_MARGIN, LIMIT_MARGIN = 0.03, 0.15
# A limit is read between probes at these multiples of the predicted one, and never outside them.
_LADDER = (1 / 1.5, 1.0, 1.5)
# In units of 1 / beta updates: the wait for the error to settle, and that between two readings.
_SETTLING, _APART = 10, 2
_LEAST_READINGS, _MOST_READINGS, _MOST_TRIALS = 20, 3000, 10**6
_ALONE = {"theta_ga": 1e15, "specify": False, "as_subsumption": False, "exploit_updates": False}
_NEVER = 2**40
_NO_IMBALANCE_CLAIM = "No claim is made about how much imbalance can be tolerated, because"


class Probe(NamedTuple):
    """`measure` gives the claim's statistic for a seed and a run's number."""

    prediction: Prediction
    measure: Callable[[int, int], float]


def probes(
    analysis: Analysis, niches: Niches, parameters: Parameters, notes: list[str]
) -> list[Probe]:
    problem = analysis.problem
    if not (problem.noise or problem.weighted):
        return []
    why = None
    if problem.transitions:
        why = "in a sequential problem a rule's payoff also depends on other rules' predictions"
    elif parameters.program:
        why = (
            "testing it needs runs that start from given rules, which an outside learner cannot "
            "make"
        )
    elif parameters.gradient or parameters.plug_ins:
        why = "the theory covers only XCS's standard update"
    elif replace(problem, noise=None).noisy:
        why = "rows with the same input and different classes give each rule its own level of noise"
    if why:
        notes.append(
            f"No claim is made about how much noise or imbalance can be tolerated, because {why}."
        )
        return []
    found = _of_noise(analysis, problem.noise, parameters, notes) if problem.noise else []
    if problem.weighted and niches.overgeneral:
        found += _of_imbalance(problem, niches.overgeneral[0], parameters, notes)
    return found


def _of_noise(
    analysis: Analysis, noise: Noise, parameters: Parameters, notes: list[str]
) -> list[Probe]:
    problem, tolerance = analysis.problem, parameters.tolerance(analysis.problem)
    if not analysis.rules:
        return []
    commonest = max(analysis.rules[:100], key=lambda r: problem.inputs.frequency(r.condition))
    rule, gaussian = (commonest.condition, commonest.action), noise.kind == "gaussian"
    floor = problem.prediction_and_error(*rule)[1]
    if not floor or not _affordable(problem, rule, parameters):
        notes.append(
            "No claim is made about a rule's error under noise, because the most used optimal "
            "rule has no error, or matches too rarely for its error to be measured."
        )
        return []
    estimate = estimated_error(problem, floor, parameters)
    text = (
        "An accurate rule's error estimate is what theory derives from the noise: the mean "
        f"estimate of the rule {_called(problem, rule)}, when it is updated alone, without the "
        f"GA. With a perfect prediction its error would be {cell(floor)}."
    )
    watched = _Watched(problem, rule, parameters)
    found = [
        Probe(
            _within("noise-error", text, estimate, ERROR_MARGIN),
            partial(watched.mean_error, ERROR_MARGIN),
        )
    ]
    reached = tolerance / (error_factor(parameters) or math.nan)
    if gaussian and reached > 0:
        limit = laws.GAUSSIAN_LIMIT(epsilon_0=reached, beta=parameters.beta_p)
    elif reached < problem.reward_range / 2 and not noise.erases:
        limit = laws.FLIP_LIMIT(epsilon_0=reached, R=problem.reward_range)
    else:
        notes.append(
            "No claim is made about how much noise can be tolerated, because theory gives no such "
            "limit for this kind of noise and this epsilon_0."
        )
        return found
    text = (
        "Correct rules stop counting as accurate at the predicted level of noise: the "
        f"{'standard deviation' if gaussian else 'flip probability'} at which that rule's mean "
        f"error reaches epsilon_0 ({cell(tolerance)})."
    )
    amounts = [limit * step if gaussian else min(limit * step, 0.5) for step in _LADDER]
    ladder = [replace(problem, noise=Noise(noise.kind, amount)) for amount in amounts]
    measure = partial(_crossing, amounts, [_Watched(p, rule, parameters) for p in ladder])
    return [*found, Probe(_within("noise-limit", text, limit, LIMIT_MARGIN), measure)]


def _of_imbalance(
    problem: Problem, condition: str, parameters: Parameters, notes: list[str]
) -> list[Probe]:
    """Under imbalance the rule's odds of meeting class 0 grow in proportion to the ratio."""
    payoffs, tolerance = problem.before_noise.payoffs, parameters.tolerance(problem)
    flips = problem.noise.amount if problem.noise else 0.0
    reached = tolerance / (error_factor(parameters) or math.nan)
    if not (problem.two_level and problem.actions == 2 and np.ptp(payoffs, axis=1).all()):
        notes.append(f"{_NO_IMBALANCE_CLAIM} the theory covers only two classes and two payoffs.")
        return []
    if problem.noise and problem.noise.kind == "gaussian":
        notes.append(f"{_NO_IMBALANCE_CLAIM} the theory does not cover Gaussian noise.")
        return []
    least = 2 * problem.reward_range * flips * (1 - flips)
    if not least < reached < problem.reward_range / 2:
        notes.append(f"{_NO_IMBALANCE_CLAIM} theory gives no such limit at this epsilon_0.")
        return []

    def odds(of: Problem) -> float:
        wrong, right = of.before_noise.payoff_shares(condition, 0).values()
        return right / wrong

    hiding = learning.HIDING_IMBALANCE(R=problem.reward_range, epsilon_0=reached)
    wrong = (1 / (1 + hiding) - min(flips, 1 - flips)) / abs(1 - 2 * flips)
    direction = 1 if odds(problem) >= 1 else -1
    limit = ((1 - wrong) / wrong) ** direction / odds(problem.with_imbalance(1))
    ratios, rule = [limit * step**-direction for step in _LADDER], (condition, 0)
    if not (min(ratios) >= 1 / MAX_RATIO and max(ratios) <= MAX_RATIO) or not _affordable(
        problem.with_imbalance(limit), rule, parameters
    ):
        notes.append(
            "In theory an overgeneral rule passes for accurate at an imbalance ratio of "
            f"{cell(limit)}, but testing that would take too many trials."
        )
        return []
    text = (
        "An overgeneral rule passes for accurate at the predicted imbalance: the ratio at which "
        f"the mean error of the rule {_called(problem, rule)}, updated alone without the GA, "
        f"falls below epsilon_0 ({cell(tolerance)})."
    )
    ladder = [_Watched(problem.with_imbalance(ratio), rule, parameters) for ratio in ratios]
    prediction = _within("imbalance-limit", text, limit, LIMIT_MARGIN)
    return [Probe(prediction, partial(_crossing, ratios, ladder))]


def _called(problem: Problem, rule: Pair) -> str:
    return f"{problem.space.describe(rule[0])} for action {rule[1]}"


def _within(name: str, text: str, value: float, margin: float) -> Prediction:
    return Prediction(name, text, value, value * (1 - margin), value * (1 + margin))


def _trials_apart(problem: Problem, rule: Pair, parameters: Parameters) -> int:
    updates = _APART / min(parameters.beta, parameters.beta_p)
    return math.ceil(updates * problem.actions / problem.inputs.frequency(rule[0]))


def _affordable(problem: Problem, rule: Pair, parameters: Parameters) -> bool:
    return _trials_apart(problem, rule, parameters) * _LEAST_READINGS <= _MOST_TRIALS


class _Watched:
    """One rule among rules of # alone, which leave nothing to cover."""

    def __init__(self, problem: Problem, rule: Pair, parameters: Parameters) -> None:
        self.tolerance = parameters.tolerance(problem)
        self._apart = _trials_apart(problem, rule, parameters)
        # An estimate's variance over its mean squared, which is large where misses are rare.
        error = problem.prediction_and_error(*rule)[1]
        gaussian = problem.noise and problem.noise.kind == "gaussian"
        self._spread = parameters.beta * (0.4 if gaussian else 0.7 * problem.reward_range / error)
        general = ((problem.space.anything, action) for action in range(problem.actions))
        rules = [
            {"condition": condition, "action": action, "prediction": 0}
            for condition, action in dict.fromkeys([rule, *general])
        ]
        alone = parameters.model_copy(update=_ALONE | {"population_size": 2 * len(rules)})
        start = StartingPopulation.of(rules, problem, alone)
        self._setup = Setup(problem, alone, None, _NEVER, start)

    def mean_error(self, margin: float, seed: int, number: int) -> float:
        """With enough readings for a standard error of a third of `margin`, if they can be had."""
        wanted = math.ceil(self._spread * (3 / margin) ** 2)
        readings = max(_LEAST_READINGS, min(wanted, _MOST_READINGS, _MOST_TRIALS // self._apart))
        run = Run(self._setup, seed, number)
        run.advance(self._apart * _SETTLING // _APART)
        errors, total = run.pop.rules["error"], 0.0
        for _ in range(readings):
            run.advance(self._apart)
            total += float(errors[0])
        return total / readings


def _crossing(levels: Sequence[float], ladder: Sequence[_Watched], seed: int, run: int) -> float:
    """The level at which the mean error reaches epsilon_0. Errors should rise along the ladder,
    whose ends only set the slope."""
    margins = 2 * LIMIT_MARGIN, LIMIT_MARGIN, 2 * LIMIT_MARGIN
    errors = [
        watched.mean_error(margin, seed, len(ladder) * run + step)
        for step, (watched, margin) in enumerate(zip(ladder, margins, strict=True))
    ]
    rising = np.log(np.maximum.accumulate(np.maximum(errors, 1e-300)))
    return float(np.exp(np.interp(math.log(ladder[0].tolerance), rising, np.log(levels))))
