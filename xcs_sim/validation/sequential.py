"""What is expected of XCS on a sequential problem, stated before any run."""

from dataclasses import replace

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.layout import mastery_is_measured
from xcs_sim.learners.parameters import Parameters
from xcs_sim.validation import expectations as xcs
from xcs_sim.validation.baseline import Baseline
from xcs_sim.validation.claims import Prediction
from xcs_sim.validation.states import States, wander
from xcs_sim.validation.statistics import POSITIVE, SHARE, Interval, mean_interval, share_interval
from xcs_theory.analysis import Analysis
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.sequential import Difficulty
from xcs_theory.display import cell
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
            "The final population acts rightly in nearly every state: the share of states.",
            1.0,
            low=1 - CHAIN_MARGIN,
            kind="learning",
        ),
        Prediction(
            "values",
            "Each state's best prediction is its optimal value: the mean absolute difference, as a "
            "share of the reward range.",
            0.0,
            high=xcs.PAYOFF_MARGIN + float(wander(measures, parameters.beta_p).mean()) / scale,
        ),
    ]
    if problem.noisy or not measures.process.deterministic:
        notes.append(
            "Nothing is claimed about the rules that XCS ends with: chance leaves every rule an "
            "error, so accuracy as XCS sees it does not pick out [O]."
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
        text = "The steps to food reach the optimum: their mean over the last 100 exploit episodes."
        performance = Prediction("performance", text, measures.optimal_steps, high=within)
    else:
        text = (
            "The policy's value reaches the optimum: its mean over the last 100 exploit episodes."
        )
        least = process.start_value - within - 1e-9 * abs(process.start_value)
        performance = Prediction("performance", text, process.start_value, low=least)
    text = "Most runs come to solve the problem: the share that do."
    return [replace(p, kind="learning") for p in (performance, Prediction("solved", text, 1, 0.5))]


def _aliased(measures: Difficulty, notes: list[str]) -> list[Prediction]:
    process, best = measures.process, measures.memoryless
    assert best
    steps, _ = measures.memoryless_episode
    proof = "proved best" if best.proved else f"UNPROVED: at most {cell(best.upper_bound)}"
    notes.append(
        f"With one action an input, a policy reaches a start value of {cell(best.value)} ({proof}) "
        f"where the optimum is {cell(process.start_value)}. XCS can do better than that policy "
        "only while its predictions change within an episode."
    )
    # One prediction serves a whole group, so it is at best the median of the states' values.
    values = process.q_values.max(axis=1)
    missed = sum(np.abs(values[[*g]] - np.median(values[[*g]])).sum() for g in process.aliased)
    notes += [
        f"No predictions can come closer to the optimal values than {cell(missed / len(values))} "
        "a state, on average."
    ] * bool(missed)
    within = float(process.solved_within(measures.max_steps))
    shortfall = steps if process.scored_by == "steps" else process.start_value - best.value
    if shortfall <= within:
        return _behaviour(measures)
    text = "Aliasing keeps most runs from solving the problem: the share that do."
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
        return f"solves it in {solved} of {len(times)} runs{when}"

    rules = results.values("macroclassifiers").mean()
    size = "" if np.isnan(rules) else f", which ends with {rules:,.0f} rules,"
    learner = results.experiment.parameters.program or "XCS"
    return (
        f"Tabular Q-learning, with {baseline.entries:,} entries, {solving(baseline.solved_at)}. "
        f"{learner}{size} {solving(results.values('solved_at'))}."
    )
