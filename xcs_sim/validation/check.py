"""`check`: predict, simulate, compare."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import RUNS, TIME_LIMIT, Experiment, configured
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.learners import LEARNERS
from xcs_sim.parameters import Parameters
from xcs_sim.prediction.bounds import Bound
from xcs_sim.prediction.forecast import Forecast, forecast
from xcs_sim.prediction.guides import bounds_of, caveats, guide_for
from xcs_sim.validation.assumptions import NOT_LEARNT, Assumptions, assumptions
from xcs_sim.validation.baseline import Baseline, q_learning
from xcs_sim.validation.claims import WORST_FIRST, Claim, Kind, Verdict, claims_html, worst
from xcs_sim.validation.expectations import CONFIDENCE as CONFIDENCE
from xcs_sim.validation.expectations import Expectation, expect, learning_time
from xcs_sim.validation.observed import general_share, observations, payoff_gaps, time_claim
from xcs_sim.validation.sequential import cost_of_generalising, expect_sequential, observe_states
from xcs_sim.validation.sizing import sized_settings, sized_trials
from xcs_sim.validation.states import States
from xcs_sim.validation.statistics import (
    POSITIVE,
    mean_interval,
    short,
)
from xcs_sim.validation.supervised import expect_supervised, observe_supervised
from xcs_theory.analysis import Analysis, analyze
from xcs_theory.display import cell
from xcs_theory.problems.problem import Problem

ANSWER_HEADER = (
    "kind",
    "claim",
    "verdict",
    f"observed ({CONFIDENCE:.0%} interval)",
    "holds if within",
    "",
)
QUESTIONS: dict[Kind, str] = {
    "laws": "Do the theory's laws hold?",
    "learning": "Did these settings learn the problem?",
    "time": "Was the learning time predicted?",
}
CLASS_HEADER = ("class", "mean performance", "in the worst run")


@dataclass(frozen=True, repr=False)
class Check:
    """A problem's `claims`, judged on the `results` of runs, and their `verdicts` by kind.

    `analysis` is exact; `expected` is the analysis under eps0, where that differs. A sequential
    problem also has its `states`, one by one, and Q-learning's `baseline`. `advised` has the
    settings that were taken from the advice, and `unjudged` says why each law was left out whose
    assumptions were not met.
    """

    analysis: Analysis
    expected: Analysis
    results: Results
    claims: tuple[Claim, ...]
    notes: tuple[str, ...]
    states: States | None = None
    baseline: Baseline | None = None
    advised: Mapping[str, Any] = field(default_factory=dict)
    unjudged: Mapping[str, str] = field(default_factory=dict)

    @property
    def verdicts(self) -> dict[Kind, Verdict | None]:
        """For `laws`, `learning` and `time`: the worst verdict of that kind's claims, if any."""
        return {kind: worst(c.verdict for c in self.claims if c.kind == kind) for kind in QUESTIONS}

    @property
    def verdict(self) -> Verdict:
        """The worse of `laws` and `learning`."""
        return worst(self.verdicts[kind] for kind in ("laws", "learning")) or "inconclusive"

    @property
    def answer(self) -> str:
        """The three verdicts, in a sentence."""
        return "; ".join(f"{kind}: {verdict}" for kind, _, verdict in self.answer_rows()) + "."

    def answer_rows(self) -> list[tuple[str, str, str]]:
        """Each kind, its question and its verdict."""
        return [(kind, QUESTIONS[kind], v or "not tested") for kind, v in self.verdicts.items()]

    @property
    def setting(self) -> str:
        """What was run, in a line."""
        analysis, experiment = self.analysis, self.results.experiment
        name = "the best action map's size" if analysis.kind == "best" else "|[O]|"
        size = f"{name} {'=' if analysis.proved else 'is UNPROVED, at most'} {analysis.size}"
        return (
            f"{experiment.runs} runs of {experiment.trials:,} trials, N = "
            f"{experiment.parameters.population_size}, "
            f"{'no accurate rule set exists' if analysis.aliased else size}"
        )

    def claim_rows(self) -> list[tuple[object, ...]]:
        """The rows under ANSWER_HEADER: by kind, with the worst verdicts first."""
        rows = list[tuple[object, ...]]()
        for claim in sorted(self.claims, key=lambda c: (c.kind, WORST_FIRST.index(c.verdict))):
            name, verdict, _, accepted, observed, interval = claim.row()
            seen = f"{cell(observed)} ({interval})"
            rows.append((claim.kind, name, verdict, seen, accepted, claim.reason))
        return rows

    def brief_notes(self) -> list[tuple[str, str]]:
        """Each note as its first sentence and the rest. The advice's leads with its settings."""
        taken = ", ".join(f"{name} = {cell(value)}" for name, value in self.advised.items())
        return [
            (f"Advised {taken}.", note) if note.startswith("Advised ") else _split(note)
            for note in self.notes
        ]

    def class_rows(self) -> list[tuple[object, ...]]:
        """The rows under CLASS_HEADER, if the runs measured each class."""
        problem = self.analysis.problem
        measured = [run.class_performance for run in self.results.runs if run.class_performance]
        rows: list[tuple[object, ...]] = []
        for action, shares in enumerate(zip(*measured, strict=True)):
            if shares[0] is not None:
                name = problem.classes[action] if problem.classes else action
                rows.append((name, short(np.mean(shares)), short(min(shares))))
        return rows

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "verdicts": self.verdicts,
            "claims": [claim.to_dict() for claim in self.claims],
            "unjudged": dict(self.unjudged),
            "notes": list(self.notes),
            "confidence": CONFIDENCE,
            "analysis": self.analysis.to_dict(),
            **(self.states.to_dict() if self.states else {}),
            **({"q_learning": self.baseline.to_dict()} if self.baseline else {}),
            **self.results.to_dict(),
        }

    def __repr__(self) -> str:
        return f"Check({self.analysis.problem.name!r}, {self.verdict})"

    def _repr_html_(self) -> str:
        return claims_html(self.claims)


def check(
    problem: Problem | str,
    preset: str = "standard",
    settings: Mapping[str, object] | None = None,
    *,
    runs: int = RUNS,
    trials: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: Path | str | None = None,
    time_limit: float = TIME_LIMIT,
    announce: Callable[[Experiment, Expectation], None] | None = None,
    progress: Progress | None = None,
) -> Check:
    """Predict what a learner will do on a problem, run it, and give each prediction a verdict.

    Args:
        problem: A problem, its name or its file.
        preset: `standard` takes the advice of `predict`; the others are run as published.
        settings: Parameters by name, which override the preset and the advice.
        runs: How many runs to make.
        trials: The length of each; by default it suits the problem's rarest niche.
        seed: Run k is seeded with (seed, k).
        jobs: Threads; by default, one a core.
        out: A folder that stores the runs, so that a later call picks up where this one stopped.
        time_limit: The solver's seconds for each rule set.
        announce: Gets the experiment and the claims before the first run.
        progress: Gets the share of the runs that is done.
    """
    plan = plan_check(problem, preset, settings, runs, trials, seed, time_limit)
    if announce:
        announce(plan.experiment, plan.expectation)
    ties = plan.expectation.analysis.ties
    optima = [(ties, None)] if ties else None
    (results,) = run_experiments(
        [plan.experiment], jobs=jobs, out=out, progress=progress, optima=optima
    )
    return plan.judge(results)


class Plan(NamedTuple):
    """A check before its runs. `why` gives the reasons for the `advised` settings."""

    experiment: Experiment
    expectation: Expectation
    analysis: Analysis
    advised: Mapping[str, Any]
    why: Sequence[str]
    forecast: Forecast
    assumed: Assumptions

    def judge(self, results: Results) -> Check:
        experiment, expectation, analysis = results.experiment, self.expectation, self.analysis
        _, observe = _CLAIMS[_kind(experiment.problem, experiment.parameters)]
        observed = observations(results) | observe(results)
        if any(prediction.id == "generality" for prediction in expectation.predictions):
            observed["generality"] = general_share(results)
        for prediction, measure in expectation.probes:
            measured = [measure(experiment.seed, run) for run in range(min(experiment.runs, RUNS))]
            observed[prediction.id] = mean_interval(measured, CONFIDENCE, POSITIVE)
        states, baseline, notes = None, None, []
        if analysis.difficulty:
            states, baseline = States.of(results, analysis.difficulty), q_learning(experiment)
            observed |= observe_states(results, states)
            notes = [states.where_it_breaks(), cost_of_generalising(results, baseline)]
        claims = [
            time_claim(p, results, self.forecast) if p.kind == "time" else p.judge(observed[p.id])
            for p in expectation.predictions
        ]
        unjudged = dict(self.assumed.unmet)
        if not all(claim.estimate_in_range for claim in claims if claim.kind == "learning"):
            unjudged |= {c.id: NOT_LEARNT for c in claims if c.id in self.assumed.if_learnt}
        notes += [*expectation.notes, *_left_out(unjudged), *self.why]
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
        )


def plan_check(
    problem: Problem | str,
    preset: str = "standard",
    settings: Mapping[str, object] | None = None,
    runs: int = RUNS,
    trials: int | None = None,
    seed: int = 0,
    time_limit: float = TIME_LIMIT,
) -> Plan:
    problem, parameters = configured(problem, preset, settings)
    guide = guide_for(problem, parameters)
    expected_of, _ = _CLAIMS[_kind(problem, parameters)]
    niches = guide.niches(problem, time_limit)
    advice, advised, why = guide.advise(problem, niches), dict[str, Any](), list[str]()
    if preset == "standard":
        advised, why = sized_settings(problem, niches, advice, parameters, settings or {})
        settings = {**advised, **(settings or {})}
        problem, parameters = configured(problem, preset, settings)
    analysis = analyze(problem, rules=LEARNERS[parameters.learner].rule_set, time_limit=time_limit)
    if measures := analysis.difficulty:
        own = replace(
            measures, epsilon_0=parameters.tolerance(problem), max_steps=parameters.max_steps
        )
        analysis = replace(analysis, difficulty=own)
    expectation = expected_of(analysis, niches, parameters, time_limit)
    expected = expectation.analysis
    experiment = Experiment.of(
        problem,
        preset,
        settings,
        runs=runs,
        trials=sized_trials(problem, niches, parameters) if trials is None else trials,
        seed=seed,
        against=analysis.kind if expected.ties else None,
        tolerance=expected.tolerance,
        time_limit=time_limit,
        keep_population=True,
    )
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
        f"These settings miss the {bound.name} bound"
        + (f": {bound.statement}" if bound.given else ".")
        + f" {bound.explanation}"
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
        f"Not judged, because {reason}: "
        f"{', '.join(name for name in unjudged if unjudged[name] == reason)}."
        for reason in dict.fromkeys(unjudged.values())
    ]


def _kind(problem: Problem, parameters: Parameters) -> str:
    return "sequential" if problem.transitions else parameters.learner


def _split(note: str) -> tuple[str, str]:
    first, stop, rest = note.partition(". ")
    return first + stop.strip(), rest


# What is expected of each learner, and the statistics of its own.
_CLAIMS = {
    "xcs": (expect, payoff_gaps),
    "sequential": (expect_sequential, payoff_gaps),
    "ucs": (expect_supervised, observe_supervised),
}
