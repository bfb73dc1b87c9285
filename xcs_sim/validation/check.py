"""`check`: predict, simulate, compare."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import RUNS, TIME_LIMIT, Experiment, RunOptions
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.learners.parameters import Parameters
from xcs_sim.prediction.bounds import Bound
from xcs_sim.prediction.forecast import Forecast, forecast
from xcs_sim.prediction.guides import bounds_of, caveats
from xcs_sim.prediction.sizing import base_of, size_up
from xcs_sim.validation.assumptions import NOT_LEARNT, Assumptions, assumptions
from xcs_sim.validation.baseline import q_learning
from xcs_sim.validation.check_result import Check
from xcs_sim.validation.claims import by_reason
from xcs_sim.validation.expectations import CONFIDENCE, Expectation, expect, learning_time
from xcs_sim.validation.observed import (
    general_share,
    observations,
    payoff_gaps,
    time_claim,
    unobservable,
)
from xcs_sim.validation.sequential import cost_of_generalising, expect_sequential, observe_states
from xcs_sim.validation.states import States
from xcs_sim.validation.statistics import (
    POSITIVE,
    Interval,
    mean_interval,
)
from xcs_sim.validation.supervised import expect_supervised, observe_supervised
from xcs_theory.analysis import Analysis, analyze
from xcs_theory.display import listed
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem

_DECIDED_BY_THE_CLAIMS = ("until", "population", "against", "tolerance", "keep_population")


def check(
    problem: Problem | str,
    preset: str = "standard",
    settings: Mapping[str, object] | None = None,
    *,
    jobs: int | None = None,
    out: Path | str | None = None,
    scheduler: str | None = None,
    announce: Callable[[Experiment, Expectation], None] | None = None,
    progress: Progress | None = None,
    **options: Unpack[RunOptions],
) -> Check:
    """Predict what a learner will do on a problem, run it, and give each prediction a verdict.

    By default a run is long enough to meet the rarest niche 120 times for each bit of the input,
    and has at least 20,000 trials. Real-valued inputs get four times as many, XCSG three times as
    many, and a sequential problem 5,000. Under noise a run grows as the advised beta falls, up to
    tenfold. A table with don't-cares or real numbers gets at most 5e8 / N trials, if that is over
    20,000. No run gets more than 2,000,000 unless `trials` asks for it.

    Args:
        problem: A problem, its name or its file.
        preset: `standard` takes the advice of `predict`; the others are run as published.
        settings: Parameters by name, which override the preset and the advice.
        jobs: Threads; by default, one a core.
        out: A folder that stores the runs, so that a later call picks up where this one stopped.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        announce: Gets the experiment and the claims before the first run.
        progress: Gets the share of the runs that is done.
        **options: Such as `runs` and `seed`; see `RunOptions`. By default, `trials` suits the
            problem's rarest niche. `until`, `population`, `against`, `tolerance` and
            `keep_population` are refused, as the claims depend on them.
    """
    plan = plan_check(problem, preset, settings, **options)
    if announce:
        announce(plan.experiment, plan.expectation)
    ties = plan.expectation.analysis.ties
    optima = [(ties, None)] if ties else None
    (results,) = run_experiments(
        [plan.experiment], jobs=jobs, out=out, scheduler=scheduler, progress=progress, optima=optima
    )
    return plan.judge(results)


class Plan(NamedTuple):
    """A check before its runs. `why` gives the reasons for the `advised` settings."""

    experiment: Experiment
    expectation: Expectation
    analysis: Analysis
    advised: Mapping[str, Any]
    why: str | None
    forecast: Forecast
    assumed: Assumptions

    def judge(self, results: Results) -> Check:
        experiment, expectation, analysis = results.experiment, self.expectation, self.analysis
        _, observe = _claims_of(experiment.problem, experiment.parameters)
        lacking = unobservable(results)
        predictions = [p for p in expectation.predictions if p.id not in lacking]
        observed = observations(results) | ({} if "error" in lacking else observe(results))
        if any(prediction.id == "generality" for prediction in predictions):
            observed["generality"] = general_share(results)
        for prediction, measure in expectation.probes:
            measured = [measure(experiment.seed, run) for run in range(min(experiment.runs, RUNS))]
            observed[prediction.id] = mean_interval(measured, CONFIDENCE, POSITIVE)
        states, baseline, notes = None, None, []
        if analysis.difficulty:
            baseline = q_learning(experiment)
            if "values" not in lacking:
                states = States.of(results, analysis.difficulty)
                notes = [states.where_it_breaks()]
            observed |= observe_states(results, states)
            notes.append(cost_of_generalising(results, baseline))
        claims = [
            time_claim(p, results, self.forecast) if p.kind == "time" else p.judge(observed[p.id])
            for p in predictions
        ]
        unjudged = dict(self.assumed.unmet)
        unjudged |= {p.id: lacking[p.id] for p in expectation.predictions if p.id in lacking}
        if not all(claim.estimate_in_range for claim in claims if claim.kind == "learning"):
            unjudged |= {c.id: NOT_LEARNT for c in claims if c.id in self.assumed.if_learnt}
        notes += [*expectation.notes, *_left_out(unjudged), *filter(None, [self.why])]
        return Check(
            analysis,
            expectation.analysis,
            results,
            tuple(claim for claim in claims if claim.id not in unjudged),
            (*notes, *caveats(experiment.parameters)),
            states,
            baseline,
            self.advised,
            unjudged,
            self.why,
        )


def plan_check(
    problem: Problem | str,
    preset: str = "standard",
    settings: Mapping[str, object] | None = None,
    **options: Unpack[RunOptions],
) -> Plan:
    for name in options.keys() & _DECIDED_BY_THE_CLAIMS:
        raise InputError(
            f"check does not take {name}, because its claims assume the default; leave it out, or "
            "use run"
        )
    time_limit = options.get("time_limit", TIME_LIMIT)
    preset = base_of(preset)
    sized = size_up(problem, preset, settings, time_limit)
    problem, parameters, settings, niches, advice, advised, why = sized
    if parameters.program and parameters.program.fits:
        raise InputError(
            f"check tests claims about learning trial by trial, but {parameters.program} is "
            "fitted to all the rows at once; use run"
        )
    expected_of, _ = _claims_of(problem, parameters)
    analysis = analyze(problem, rules=parameters.algorithm.rule_set, time_limit=time_limit)
    if measures := analysis.difficulty:
        own = replace(
            measures, epsilon_0=parameters.tolerance(problem), max_steps=parameters.max_steps
        )
        analysis = replace(analysis, difficulty=own)
    expectation = expected_of(analysis, niches, parameters, time_limit)
    expected = expectation.analysis
    if options.get("trials") is None:
        options["trials"] = sized.trials
    options |= {
        "against": analysis.kind if expected.ties else None,
        "tolerance": expected.tolerance,
        "keep_population": True,
    }
    experiment = Experiment.of(problem, preset, settings, **options)
    bounds = bounds_of(problem, niches, parameters)
    times = forecast(problem, niches, advice, parameters)
    assumed = assumptions(experiment, expected, niches, advice, bounds)
    unmet = {p.id: assumed.unmet[p.id] for p in expectation.predictions if p.id in assumed.unmet}
    expectation = _completed(expectation, bounds, times, unmet)
    return Plan(
        experiment, expectation, analysis, advised, why, times, assumed._replace(unmet=unmet)
    )


def _completed(
    expectation: Expectation, bounds: Sequence[Bound], times: Forecast, unmet: Collection[str]
) -> Expectation:
    """With the claim of a time, and without the `unmet` laws. Learning is always tested, but it is
    predicted only if neither a bound nor the model speaks against it."""
    missed = [bound for bound in bounds if bound.missed]
    notes = [
        f"The population may be too small for {bound.name}: {bound.statement} {bound.explanation}"
        if bound.given
        else f"The problem may not be learnt ({bound.name}): {bound.explanation}"
        for bound in missed
    ]
    doubted = missed or times.solved.failure
    predictions = [
        replace(p, predicted=None)
        if p.kind == "learning" and doubted
        else replace(p, kind=p.kind or "laws")
        for p in expectation.predictions
        if p.id not in unmet
    ]
    predictions += learning_time(times, notes)
    return replace(expectation, predictions=tuple(predictions), notes=(*expectation.notes, *notes))


def _left_out(unjudged: Mapping[str, str]) -> list[str]:
    return [
        f"The claim{'s' * (len(names) > 1)} {listed(names)} could not be judged, because {reason}."
        for reason, names in by_reason(unjudged.items()).items()
    ]


def _claims_of(
    problem: Problem, parameters: Parameters
) -> tuple[Callable[..., Expectation], Callable[[Results], dict[str, Interval]]]:
    """The theory that makes the claims, and the statistics that only this theory needs."""
    if parameters.algorithm.supervised:
        return expect_supervised, observe_supervised
    return expect_sequential if problem.transitions else expect, payoff_gaps
