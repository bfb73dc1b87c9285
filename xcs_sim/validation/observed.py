"""The statistics of runs that `check` sets against its predictions."""

from functools import cache

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.prediction.bounds import estimated_error
from xcs_sim.prediction.forecast import Forecast
from xcs_sim.prediction.supervised import paying
from xcs_sim.validation.claims import Claim, Prediction
from xcs_sim.validation.expectations import CONFIDENCE, LASTING_BY
from xcs_sim.validation.statistics import (
    ANY,
    POSITIVE,
    SHARE,
    Interval,
    mean_interval,
    median_interval,
    share_interval,
)
from xcs_sim.validation.summaries import range_of
from xcs_theory.problems.noise import moments
from xcs_theory.problems.regions import Regions

_NEVER_MATCHES = np.nan, np.nan, 0
_OF_ANSWERS, _OF_ESTIMATES = ("mastery", "chain", "values"), ("prediction", "error")
_OF_ESTABLISHED = ("established", "ceiling")
# The claims that rest on each thing that a learner may give.
_NEEDING = {
    "rules": (*_OF_ANSWERS, *_OF_ESTIMATES, *_OF_ESTABLISHED, "specificity", "generality"),
    "prediction": (*_OF_ANSWERS, *_OF_ESTIMATES),
    "error": _OF_ESTIMATES,
    "experience": (*_OF_ESTIMATES, *_OF_ESTABLISHED),
    "numerosity": (*_OF_ESTABLISHED, "specificity", "generality"),
}


def unobservable(results: Results) -> dict[str, str]:
    """The claims that need what an outside learner did not give, each with the reason."""
    return {claim: why for name, why in results.not_given.items() for claim in _NEEDING[name]}


def observations(results: Results) -> dict[str, Interval]:
    """The statistics that any learner has, each with its interval over runs."""

    def mean(measure: str) -> Interval:
        within = range_of(measure, results.experiment)
        return mean_interval(results.values(measure), CONFIDENCE, within)

    established = mean("percent_established")
    classes = [run.class_performance for run in results.runs if run.class_performance]
    worst = [min(share for share in shares if share is not None) for shares in classes]
    return {
        "class-performance": mean_interval(worst, CONFIDENCE, SHARE),
        "performance": mean("performance"),
        "mastery": lasting_share(results),
        "established": established,
        "ceiling": established,
        "specificity": mean("specificity"),
    }


def lasting_share(results: Results) -> Interval:
    """The share of runs that mastered the problem in time and kept it. A run that ended within a
    window of mastering it could not show that it keeps it, so the interval allows for both."""
    experiment, mastered_at = results.experiment, results.values("mastered_at")
    in_time, count = LASTING_BY * experiment.horizon, len(results.runs)
    kept = int((results.values("lasting_at") <= in_time).sum())
    cut_short = (experiment.horizon - experiment.scale.window < mastered_at) & (
        mastered_at <= in_time
    )
    high = share_interval(kept + int(cut_short.sum()), count, CONFIDENCE).high
    return share_interval(kept, count, CONFIDENCE)._replace(high=high)


def time_claim(prediction: Prediction, results: Results, forecast: Forecast) -> Claim:
    """The model predicts the median of a few runs, so its interval already allows for their noise.
    With at least that many runs, judging an interval here too would count the noise twice."""
    times, experiment = results.values(prediction.id), results.experiment
    within = range_of(prediction.id, experiment, min(np.median(times), experiment.horizon))
    time = median_interval(times, CONFIDENCE, within)
    # All that a censored run shows is that its time lies past the end.
    time = time._replace(low=min(time.low, experiment.horizon))
    if len(times) < getattr(forecast, prediction.id.removesuffix("_at")).runs:
        return prediction.judge(time)
    note = (
        "The verdict rests on the median, not on its interval, because the predicted range "
        "already allows for the variation between runs."
    )
    return Claim(prediction, time, note, (min(time.estimate, experiment.horizon), time.estimate))


def general_share(results: Results) -> Interval:
    """The share of a final population's numerosity that is accurate and maximally general."""
    problem = results.experiment.problem
    supervised = results.experiment.parameters.algorithm.supervised
    best = problem.payoffs.payoffs == problem.payoffs.payoffs.max(axis=1, keepdims=True)
    judged = paying(problem, best.astype(float)) if supervised else problem

    @cache
    def accurate(condition: str, action: int) -> bool:
        shares = judged.payoff_shares(condition, action)
        return list(shares) == [1] if supervised else len(shares) == 1

    def general(condition: str, action: int) -> bool:
        specified = (at for at, symbol in enumerate(condition) if symbol != "#")
        wider = (f"{condition[:at]}#{condition[at + 1 :]}" for at in specified)
        return accurate(condition, action) and not any(accurate(w, action) for w in wider)

    shares = []
    for run in results.runs:
        assert run.classifiers is not None
        rules = run.classifiers[["condition", "action"]].tolist()
        flags = [general(condition.decode(), action) for condition, action in rules]
        shares.append(np.average(flags, weights=run.classifiers["numerosity"]))
    return mean_interval(shares, CONFIDENCE, SHARE)


def payoff_gaps(results: Results) -> dict[str, Interval]:
    """For each run that has such rules, how far the experienced ones are from the payoff table."""
    problem, parameters = results.experiment.problem, results.experiment.parameters
    if problem.transitions and problem.transitions.aliased:
        return {}
    scale, tolerance = problem.reward_range or 1, parameters.tolerance(problem)
    gaussian = bool(problem.noise and problem.noise.kind == "gaussian")

    @cache
    def truth(condition: bytes, action: int) -> tuple[float, float, int]:
        """The rule's mean payoff, its error, and how many expected payoffs it meets."""
        if not (levels := len(problem.payoff_shares(condition.decode(), action))):
            return _NEVER_MATCHES
        return *problem.prediction_and_error(condition.decode(), action), levels

    def truths(rules: list[tuple[bytes, int]]) -> list[tuple[float, float, int]]:
        if not isinstance(paid := problem.source, Regions):
            return [truth(*rule) for rule in rules]
        # Runs share no boxes, so these are found together instead of being remembered.
        found = paid.payoff_shares_of([(text.decode(), action) for text, action in rules])
        return [
            (*moments(shares, problem.noise, problem.paid_bounds), len(shares))
            if shares
            else _NEVER_MATCHES
            for shares in found
        ]

    prediction_gaps: list[float] = []
    error_gaps: list[float] = []
    for run in results.runs:
        assert run.classifiers is not None
        rules = run.classifiers[run.classifiers["experience"] > parameters.theta_sub]
        true = np.array(truths(rules[["condition", "action"]].tolist()))
        payoff, error, levels = true.reshape(-1, 3).T
        accurate, missed = error < tolerance, abs(rules["prediction"] - payoff)
        if problem.noisy:
            outward = np.where(2 * payoff < sum(problem.paid_bounds), -1, 1)
            accurate, missed = levels == 1, (rules["prediction"] - payoff) * outward
        estimate = error * estimated_error(problem, 1.0, parameters)
        for gaps, chosen, gap in (
            (prediction_gaps, accurate, missed),
            (error_gaps, accurate if gaussian else error >= 0, rules["error"] - estimate),
        ):
            if chosen.any():
                gaps.append(
                    float(np.average(gap[chosen], weights=rules["numerosity"][chosen])) / scale
                )
    return {
        "prediction": mean_interval(
            prediction_gaps, CONFIDENCE, ANY if problem.noisy else POSITIVE
        ),
        "error": mean_interval(error_gaps, CONFIDENCE),
    }
