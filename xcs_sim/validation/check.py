"""`check`: predict, simulate, compare."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import RUNS, TIME_LIMIT, Experiment, RunOptions
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.learners.parameters import Parameters, system_name
from xcs_sim.prediction.bounds import Bound
from xcs_sim.prediction.forecast import Forecast, forecast
from xcs_sim.prediction.guides import bounds_of, caveats
from xcs_sim.prediction.sizing import base_of, size_up
from xcs_sim.validation.assumptions import NOT_LEARNT, Assumptions, assumptions
from xcs_sim.validation.baseline import Baseline, q_learning
from xcs_sim.validation.claims import (
    WORST_FIRST,
    Claim,
    Kind,
    Verdict,
    by_reason,
    why_inconclusive,
    worst,
)
from xcs_sim.validation.expectations import CONFIDENCE as CONFIDENCE
from xcs_sim.validation.expectations import Expectation, expect, learning_time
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
    short,
)
from xcs_sim.validation.supervised import expect_supervised, observe_supervised
from xcs_theory.analysis import Analysis, analyze
from xcs_theory.display import cell, counted, listed
from xcs_theory.display.document import (
    Block,
    Details,
    Document,
    Grid,
    Result,
    Styled,
    Text,
    paragraph,
)
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTIONS: dict[Kind, str] = {
    "laws": "Do the rules that were learnt agree with theory?",
    "learning": "Did these settings learn the problem?",
    "time": "Did learning take as long as predicted?",
}
_DECIDED_BY_THE_CLAIMS = ("until", "population", "against", "tolerance", "keep_population")
CLASS_HEADER = ("class", "share answered correctly", "in the worst run")


@dataclass(frozen=True, repr=False)
class Check(Result):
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
        return "; ".join(f"{kind}: {v or 'not tested'}" for kind, v in self.verdicts.items()) + "."

    @property
    def setting(self) -> str:
        """What was run, in a line."""
        analysis, experiment = self.analysis, self.results.experiment
        name = "The best action map" if analysis.kind == "best" else "The optimal population [O]"
        if analysis.aliased or not analysis.rules:
            size = "No accurate rule set exists for this problem"
        elif analysis.proved:
            size = f"{name} has {counted(analysis.size, 'rule')}"
        else:
            size = f"{name} has at most {counted(analysis.size, 'rule')} (UNPROVED: fewer may do)"
        return (
            f"{counted(experiment.runs, 'run')} of {counted(experiment.trials, 'trial')}, with "
            f"N = {experiment.parameters.population_size}. {size}"
        )

    def claims_table(self, in_words: bool = False) -> Grid:
        """The claims by kind, with the worst verdicts first, and `in_words` what each says."""
        rows = []
        for claim in sorted(self.claims, key=lambda c: (c.kind, WORST_FIRST.index(c.verdict))):
            name, _, _, accepted, observed, interval = claim.row()
            interval = "no interval" if interval == "unknown" else interval
            verdict, seen = Styled(claim.verdict, claim.verdict), f"{cell(observed)} ({interval})"
            said = [f"{claim.prediction.gist}."] * in_words
            rows.append((claim.kind, name, verdict, seen, accepted, *said))
        header = "kind", "claim", "verdict", f"observed ({CONFIDENCE:.0%} interval)", "holds if"
        return Grid((*header, *["the claim in words"] * in_words), rows, "claims")

    def _why_claims_do_not_hold(self) -> list[str]:
        failed = [
            f'{claim.id} fails. The runs contradict the claim "{claim.prediction.gist}".'
            for claim in self.claims
            if claim.verdict == "fails"
        ]
        return [*failed, *why_inconclusive((claim.id, claim.reason) for claim in self.claims)]

    def brief_notes(self) -> list[tuple[str, str]]:
        """Each note as its first sentence and the rest. A terminal shows only the former."""
        taken = ", ".join(f"{name} = {cell(value)}" for name, value in self.advised.items())
        return [
            (f"These settings were advised for this problem: {taken}.", note)
            if note.startswith("Advised ")
            else _split(note)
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
        """The document that `xcslab check --json` prints.

        It has `verdict`; `verdicts`, with `laws`, `learning` and `time`, each null if it was not
        tested; `claims`; `unjudged`, the reason for each law that was left out; `notes`;
        `analysis`; and the keys of `Results.to_dict`. The command adds the path of its `report`. A
        sequential problem adds `states`, `breaks` and `q_learning`.

        Each claim has `id`, `kind`, `statement`, `predicted`, `accepted` (the range), `observed`,
        `interval` and `verdict`, all unrounded. `source` is `paper` or `ours`, and a paper's claim
        has its `section`. An inconclusive claim has a `reason`, and one that is not judged by its
        interval has a `note`. A `learning` claim's `predicted` is null where theory expects the
        runs to fail.
        """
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

    def records(self) -> list[dict[str, Any]]:
        """A row a claim."""
        return [claim.to_dict() for claim in self.claims]

    def plot(self) -> "Figure":
        """The learning curves, with the predicted levels as dashed lines."""
        from xcs_sim.report.check_page import curves_figure

        return curves_figure(self)

    def blocks(self, in_words: bool = False) -> Iterator[Block]:
        system, name = system_name(self.results.experiment.parameters), self.analysis.problem.name
        yield Text("answer", f"Verdict: {self.verdict}, for {system} on {name}.")
        answers = [
            (kind, QUESTIONS[kind], Styled(verdict, verdict) if verdict else "not tested")
            for kind, verdict in self.verdicts.items()
        ]
        yield Grid(None, answers)
        yield self.claims_table(in_words)
        yield from map(paragraph, self._why_claims_do_not_hold())
        if classes := self.class_rows():
            yield Grid(CLASS_HEADER, classes)
        yield Text("aside", f"{self.setting}.")
        for first, rest in self.brief_notes():
            yield Details(first, [Text("aside", rest)]) if rest else Text("note", first)

    def _repr_html_(self) -> str:
        return Document(self.blocks(in_words=True)).html()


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
    why: Sequence[str]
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


def _split(note: str) -> tuple[str, str]:
    first, stop, rest = note.partition(". ")
    return first + stop.strip(), rest
