"""`check`: predict, simulate, compare."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from xcs_sim.experiments.experiment import RUNS, TIME_LIMIT, Experiment, Results, configured
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.learners import LEARNERS
from xcs_sim.parameters import Parameters
from xcs_sim.prediction.guides import caveats, guide_for
from xcs_sim.validation.baseline import Baseline, q_learning
from xcs_sim.validation.claims import Claim, claims_html
from xcs_sim.validation.expectations import CONFIDENCE as CONFIDENCE
from xcs_sim.validation.expectations import Expectation, expect
from xcs_sim.validation.observed import observations, payoff_gaps, time_claim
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

ANSWER_HEADER = ("verdict", "claim", f"observed ({CONFIDENCE:.0%} interval)", "holds if within", "")
_VERBS = (
    ("fails", "fails", "fail"),
    ("inconclusive", "is inconclusive", "are inconclusive"),
    ("holds", "holds", "hold"),
)
CLASS_HEADER = ("class", "mean performance", "in the worst run")


@dataclass(frozen=True, repr=False)
class Check:
    """A problem's `claims`, judged on the `results` of runs, and their `verdict` as a whole.

    `analysis` is exact; `expected` is the analysis under eps0, where that differs. A sequential
    problem also has its `states`, one by one, and Q-learning's `baseline`. `advised` has the
    settings that were taken from the advice.
    """

    analysis: Analysis
    expected: Analysis
    results: Results
    claims: tuple[Claim, ...]
    notes: tuple[str, ...]
    states: States | None = None
    baseline: Baseline | None = None
    advised: Mapping[str, Any] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        verdicts = {claim.verdict for claim in self.claims}
        return next(v for v in ("fails", "inconclusive", "holds") if v in verdicts)

    @property
    def answer(self) -> str:
        """The verdicts, in a sentence."""
        parts = []
        for verdict, one, many in _VERBS:
            if ids := [claim.id for claim in self.claims if claim.verdict == verdict]:
                subject = (
                    f"{len(ids)} of {len(self.claims)} claims"
                    if verdict == "holds"
                    else ", ".join(ids)
                )
                parts.append(f"{subject} {one if len(ids) == 1 else many}")
        return f"{'; '.join(parts)}."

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
        """The rows under ANSWER_HEADER, the worst verdicts first."""
        order, rows = [verdict for verdict, *_ in _VERBS], list[tuple[object, ...]]()
        for claim in sorted(self.claims, key=lambda claim: order.index(claim.verdict)):
            name, verdict, _, accepted, observed, interval = claim.row()
            rows.append((verdict, name, f"{cell(observed)} ({interval})", accepted, claim.reason))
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
            "claims": [claim.to_dict() for claim in self.claims],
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
        announce: Gets the plan and the predictions before the first run.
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

    def judge(self, results: Results) -> Check:
        experiment, expectation, analysis = results.experiment, self.expectation, self.analysis
        _, observe = _CLAIMS[_kind(experiment.problem, experiment.parameters)]
        observed = observations(results) | observe(results)
        for prediction, measure in expectation.probes:
            measured = [measure(experiment.seed, run) for run in range(min(experiment.runs, RUNS))]
            observed[prediction.id] = mean_interval(measured, CONFIDENCE, POSITIVE)
        states, baseline, found = None, None, []
        if analysis.difficulty:
            states, baseline = States.of(results, analysis.difficulty), q_learning(experiment)
            observed |= observe_states(results, states)
            found = [states.where_it_breaks(), cost_of_generalising(results, baseline)]
        claims = tuple(
            time_claim(p, results) if p.id == "mastered_at" else p.judge(observed[p.id])
            for p in expectation.predictions
        )
        notes = (*found, *expectation.notes, *self.why, *caveats(experiment.parameters))
        return Check(
            analysis, expectation.analysis, results, claims, notes, states, baseline, self.advised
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
    expectation = expected_of(analysis, niches, advice, parameters, time_limit)
    ties = expectation.analysis.ties
    experiment = Experiment.of(
        problem,
        preset,
        settings,
        runs=runs,
        trials=sized_trials(problem, niches, parameters) if trials is None else trials,
        seed=seed,
        against=analysis.kind if ties else None,
        tolerance=expectation.analysis.tolerance,
        time_limit=time_limit,
        keep_population=True,
    )
    return Plan(experiment, expectation, analysis, advised, why)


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
