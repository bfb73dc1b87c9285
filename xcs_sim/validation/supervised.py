"""What is expected of UCS on a problem, stated before any run. The margins are XCS's."""

from functools import cache
from itertools import starmap

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.learners.parameters import Parameters
from xcs_sim.prediction.supervised import paying
from xcs_sim.validation import expectations as xcs
from xcs_sim.validation.claims import Prediction
from xcs_sim.validation.statistics import Interval, mean_interval
from xcs_theory.analysis import Analysis
from xcs_theory.difficulty.niches import Niches
from xcs_theory.problems.problem import Problem, mean_and_error


def expect_supervised(
    best: Analysis, niches: Niches, parameters: Parameters, time_limit: float
) -> xcs.Expectation:
    """`best` is the analysis of the best action map."""
    problem, notes = best.problem, list[str]()
    predictions = [*xcs.behaviour(best, "most-voted"), *_population(best, parameters, notes)]
    if problem.noise and problem.noise.kind == "gaussian":
        notes.append(
            "Nothing is claimed about the rules' accuracy estimates, because the noise is Gaussian."
        )
    else:
        text = (
            "Experienced rules estimate their accuracy correctly: the mean difference between the "
            "estimate and the probability that the rule's action is correct on an input that it "
            "matches."
        )
        predictions.append(Prediction("accuracy", text, 0.0, -xcs.PAYOFF_MARGIN, xcs.PAYOFF_MARGIN))
    return xcs.Expectation(best, tuple(predictions), tuple(notes))


def _population(best: Analysis, parameters: Parameters, notes: list[str]) -> list[Prediction]:
    if best.ties is None or best.maximally_general is None:
        why = best.reasons["ties" if best.ties is None else "maximally_general"]
        notes.append(f"Nothing is claimed about the rules that UCS ends with: {why}.")
        return []
    if best.optima != 1:
        notes.append(
            f"The best action map is not unique: several different sets of {best.size} rules are "
            "equally small. Each run is compared with the set that is closest to its final "
            "population."
        )
    if not best.attainable:
        notes.append(
            "UCS is not expected to find all of the best action map, because some of its rules "
            "could be made more general and stay accurate. The map needs such rules only to avoid "
            "overlap, which UCS allows. No claim is made either way, and no specificity is "
            "predicted."
        )
        return xcs.generality(best, parameters)
    text = (
        "The rules of the best action map become experienced and numerous: the percentage of them "
        "that do."
    )
    established = Prediction("established", text, 100.0, low=100 - xcs.ESTABLISHED_MARGIN)
    if best.dont_cares:
        notes.append(xcs.NO_SPECIFICITY)
        return [established]
    if best.problem.space.ordered:
        notes.append(xcs.SPECIFICITY_OF_BOXES)
    return [established, xcs.settled_specificity(best, "the best action map", parameters)]


class TrueAccuracy:
    """The chance that a rule's action is told to be right, over the inputs that it matches. It is
    NaN for a rule that matches none. Gaussian noise is left out."""

    def __init__(self, problem: Problem) -> None:
        clean = Problem(problem.name, problem.source)
        payoffs = clean.payoffs.payoffs
        if clean.noisy:  # Conflicting observations, each of which pays one class.
            right = (payoffs - clean.paid_bounds[0]) / clean.reward_range
            worst = 1 - right
        else:
            right = (payoffs == payoffs.max(axis=1, keepdims=True)).astype(float)
            worst = (payoffs == payoffs.min(axis=1, keepdims=True)).astype(float)
        if problem.noise and problem.noise.kind == "flip":  # All of an input's payoffs at once.
            right += problem.noise.amount * (worst - right)
        self._problem = paying(clean, right)
        self._shares = cache(self._problem.payoff_shares)

    def __call__(self, condition: str, action: int) -> float:
        return self.of([(condition, action)])[0]

    def of(self, rules: list[tuple[str, int]]) -> list[float]:
        regions = self._problem.regions
        found = regions.payoff_shares_of(rules) if regions else starmap(self._shares, rules)
        return [mean_and_error(shares)[0] if shares else np.nan for shares in found]


def observe_supervised(results: Results) -> dict[str, Interval]:
    truth, gaps = TrueAccuracy(results.experiment.problem), []
    for run in results.runs:
        assert run.classifiers is not None
        experienced = run.classifiers["experience"] > results.experiment.parameters.theta_sub
        if len(rules := run.classifiers[experienced]):
            true = truth.of([(c.decode(), a) for c, a in rules[["condition", "action"]].tolist()])
            gaps.append(np.average(rules["accuracy"] - true, weights=rules["numerosity"]))
    return {"accuracy": mean_interval(gaps, xcs.CONFIDENCE)}
