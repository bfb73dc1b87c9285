"""What is expected of XCS on a sequential problem, stated before any run."""

from dataclasses import replace

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.layout import mastery_is_measured
from xcs_sim.learners.parameters import Parameters, system_name
from xcs_sim.validation import expectations as xcs
from xcs_sim.validation.baseline import Baseline
from xcs_sim.validation.claims import Prediction
from xcs_sim.validation.states import States, wander
from xcs_sim.validation.statistics import POSITIVE, SHARE, Interval, mean_interval, share_interval
from xcs_theory.analysis import Analysis
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.sequential import Difficulty
from xcs_theory.display import cell, counted
from xcs_theory.problems.table import Floats

CHAIN_MARGIN = 0.05


def expect_sequential(
    exact: Analysis, niches: Niches, parameters: Parameters, time_limit: float
) -> xcs.Expectation:
    problem, measures = exact.problem, exact.difficulty
    assert measures
    notes: list[str] = []
    if exact.aliased:
        return xcs.Expectation(exact, tuple(_aliased(measures, notes)), tuple(notes))
    analysis, scale = exact, problem.reward_range or 1
    predictions = [
        *_behaviour(measures),
        Prediction(
            "chain",
            "The final population chooses an optimal action in nearly every state: the share of "
            "states in which it does.",
            1.0,
            low=1 - CHAIN_MARGIN,
            kind="learning",
        ),
        Prediction(
            "values",
            "Each state's highest prediction is close to its optimal value: the mean absolute "
            "difference, as a share of the reward range.",
            0.0,
            high=xcs.PAYOFF_MARGIN + float(wander(measures, parameters.beta_p).mean()) / scale,
        ),
    ]
    if problem.noisy or not measures.process.deterministic:
        notes.append(
            "Nothing is claimed about the rules that XCS ends with, because outcomes are random. "
            "Every rule then keeps some error, so XCS's accuracy does not single out [O]."
        )
    else:
        analysis = xcs.as_xcs_sees_it(exact, niches, parameters, time_limit, notes)
        if mastery_is_measured(problem):
            predictions.append(xcs.mastery())
        predictions += [*xcs.population(analysis, parameters, time_limit, notes), *xcs.estimates()]
    return xcs.Expectation(analysis, tuple(predictions), tuple(notes))


def _behaviour(measures: Difficulty) -> list[Prediction]:
    process = measures.process
    within = float(process.solved_within(measures.max_steps))
    if process.scored_by == "steps":
        text = (
            "The runs end with a nearly optimal number of steps to food: the mean over the last "
            "100 exploit episodes."
        )
        performance = Prediction("performance", text, measures.optimal_steps, high=within)
    else:
        text = (
            "The runs end with a nearly optimal policy: its mean value over the last 100 exploit "
            "episodes."
        )
        least = process.start_value - within - 1e-9 * abs(process.start_value)
        performance = Prediction("performance", text, process.start_value, low=least)
    text = "Most runs reach nearly optimal performance at some point: the share of runs that do."
    return [replace(p, kind="learning") for p in (performance, Prediction("solved", text, 1, 0.5))]


def _aliased(measures: Difficulty, notes: list[str]) -> list[Prediction]:
    process, best = measures.process, measures.memoryless
    assert best
    steps, _ = measures.memoryless_episode
    proof = (
        "proved best"
        if best.proved
        else f"UNPROVED: a better one may reach up to {cell(best.upper_bound)}"
    )
    notes.append(
        "A policy that always takes the same action on the same input reaches a start value of "
        f"{cell(best.value)} ({proof}), against {cell(process.start_value)} if all states could "
        "be told apart. XCS can beat that policy only while its predictions change within an "
        "episode."
    )
    # One prediction serves a whole group, so it is at best the median of the states' values.
    values = process.q_values.max(axis=1)
    missed = sum(np.abs(values[[*g]] - np.median(values[[*g]])).sum() for g in process.aliased)
    notes += [
        "Aliased states must share one prediction, so predictions differ from the optimal values "
        f"by at least {cell(missed / len(values))}, averaged over the states."
    ] * bool(missed)
    within = float(process.solved_within(measures.max_steps))
    shortfall = steps if process.scored_by == "steps" else process.start_value - best.value
    if shortfall <= within:
        return _behaviour(measures)
    text = (
        "Aliasing keeps most runs from reaching nearly optimal performance: the share of runs "
        "that reach it."
    )
    return [Prediction("not-solved", text, 0.0, high=0.5)]


def observe_states(results: Results, states: States | None) -> dict[str, Interval]:
    count = int(np.isfinite(results.values("solved_at")).sum())
    solved = share_interval(count, len(results.runs), xcs.CONFIDENCE)
    observed = {"solved": solved, "not-solved": solved}
    if states:
        scale = results.experiment.problem.reward_range or 1
        misses = np.abs(states.values - states.true_values).mean(axis=1) / scale
        observed["chain"] = mean_interval(states.right.mean(axis=1), xcs.CONFIDENCE, SHARE)
        observed["values"] = mean_interval(misses, xcs.CONFIDENCE, POSITIVE)
    return observed


def cost_of_generalising(results: Results, baseline: Baseline) -> str:
    def solving(times: Floats) -> str:
        solved, median = int(np.isfinite(times).sum()), float(np.median(times))
        when = f", after a median of {median:,.0f} trials" if np.isfinite(median) else ""
        return f"solved the problem in {solved} of {counted(len(times), 'run')}{when}"

    rules = results.values("macroclassifiers").mean()
    size = "" if np.isnan(rules) else f", with {rules:,.0f} rules at the end,"
    learner = system_name(results.experiment.parameters)
    return (
        f"Tabular Q-learning, with {baseline.entries:,} entries, {solving(baseline.solved_at)}; "
        f"{learner}{size} {solving(results.values('solved_at'))}."
    )
