"""Fitting the models of times on generated problems, and testing them on the benchmarks."""

import math
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import track

from xcs_sim.layout import MASTERY_INPUTS
from xcs_sim.parameters import Parameters, parameters_for
from xcs_sim.prediction.bench import Bench
from xcs_sim.prediction.benchmarks import PUBLISHED, SHORT, sequential_tests, single_step_tests
from xcs_sim.prediction.calibration import calibrate
from xcs_sim.prediction.fitting import Sample, fit, score
from xcs_sim.prediction.generated import LENGTHS, generated
from xcs_sim.prediction.generated_sequential import STATES, generated_sequential
from xcs_sim.prediction.guides import Guide, guide_for
from xcs_sim.prediction.model import CONFIDENCE, Form, half_width
from xcs_sim.prediction.sequential_times import SEQUENTIAL, sequential_terms
from xcs_sim.prediction.times import SINGLE_STEP, TIMES_FORMAT, Familiar, TimeModel, Times, terms_of
from xcs_sim.running import BEHAVIOUR_VERSION, ENGINE
from xcs_theory.difficulty.niches import Niches
from xcs_theory.difficulty.survey import Survey, survey_of
from xcs_theory.problems.problem import Problem

RUNS = 5
# A problem that is advised more rules costs too much to fit on.
_MOST_RULES, _STANDARD_SIZES, _SOLVER_SECONDS = 15_000, (200, 8000), 2
# The share of the problems that fit the standard preset, whose failures are dear.
_STANDARD_SHARE = 0.6
_IN_RANGE = 0.99
# In logistic scales. It keeps the exponential of a wild miss within a float.
_WORST_MISS = 30


@dataclass(frozen=True)
class Plan:
    """How the models of `times` are made. They are fitted on the first `count` problems that
    `generate` gives for a seed, and tested on `tests`, whose list named `covered` may widen the
    intervals. `horizons` holds each model's longest fitted run and its longest tested one, up to
    which times are given. A scale grows with at least the power `least_widening` of novelty."""

    times: Times
    generate: Callable[[int], Iterator[tuple[str, Problem]]]
    count: int
    tests: Callable[[], list[tuple[str, Problem]]]
    covered: str
    horizons: Mapping[str, tuple[int, int]]
    least_widening: float = 0.0


SINGLE_STEP_PLAN = Plan(
    SINGLE_STEP,
    generated,
    400,
    single_step_tests,
    SHORT,
    {
        "advised solved": (200_000, 1_200_000),
        "advised mastered": (200_000, 200_000),
        "standard solved": (50_000, 50_000),
    },
)
SEQUENTIAL_PLAN = Plan(
    SEQUENTIAL,
    generated_sequential,
    900,
    sequential_tests,
    PUBLISHED,
    {"advised solved": (8000, 8000)},
    # Left-out generators are of the fitted sizes, so their misses say nothing of larger problems.
    least_widening=0.5,
)


@dataclass(frozen=True, eq=False)
class Case:
    """`group` is the problem's generator or, for a benchmark, its list."""

    group: str
    problem: Problem

    @property
    def _guide(self) -> Guide:
        return guide_for(self.problem, self.standard)

    @cached_property
    def niches(self) -> Niches:
        return self._guide.niches(self.problem, _SOLVER_SECONDS)

    @cached_property
    def advised(self) -> Parameters:
        advice = self._guide.advise(self.problem, self.niches)
        return parameters_for(self.problem, settings=advice.settings)

    @cached_property
    def standard(self) -> Parameters:
        random = np.random.default_rng(zlib.crc32(self.problem.name.encode()))
        size = round(math.exp(random.uniform(*np.log(_STANDARD_SIZES))))
        return parameters_for(self.problem, settings={"population_size": size})

    @cached_property
    def survey(self) -> Survey:
        survey = survey_of(self.problem)
        assert survey
        return survey

    def terms(self, settings: str) -> dict[str, float]:
        parameters = getattr(self, settings)
        if self.problem.transitions:
            return sequential_terms(self.problem, parameters)
        return terms_of(self.problem, self.niches, self.survey, parameters)

    @property
    def likeness(self) -> tuple[object, ...]:
        """The same for a generated problem as for a benchmark that it happens to be."""
        problem, niches = self.problem, self.niches
        return problem.length, problem.actions, round(niches.count), niches.period, niches.error


def measured(
    bench: Bench, cases: Sequence[Case], name: str, horizon: int, lag: int
) -> tuple[list[Case], Sample]:
    """The cases that the model of this name serves, and their medians less the `lag`."""
    settings, goal = name.split()
    cases = [c for c in cases if goal == "solved" or c.problem.inputs.count <= MASTERY_INPUTS]
    pairs = [(case.problem, getattr(case, settings)) for case in cases]
    medians = [time - lag for time in bench.medians(pairs, goal, RUNS, horizon)]
    return cases, Sample.of([case.terms(settings) for case in cases], medians, horizon - lag)


def _familiar(form: Form, sample: Sample) -> Familiar:
    """Over the plain quantities that the form's terms are made of."""
    names = sorted(
        {part for terms in form.values() for term in terms for part in term.split(" * ")}
    )
    values = np.transpose([sample.terms[name] for name in names])
    variances, axes = np.linalg.eigh(np.cov(values.T) + 1e-6 * np.eye(len(names)))
    whitening = (axes / np.sqrt(variances)).round(5)
    return Familiar(names, values.mean(axis=0).round(5).tolist(), whitening.tolist())


def _plain(form: Form, sample: Sample) -> TimeModel:
    weights = fit(form, sample).weights
    return TimeModel(weights, _familiar(form, sample), 1.0, 0.0, math.inf, sample.horizon)


def calibrated(
    form: Form, sample: Sample, groups: Sequence[str], least_widening: float = 0.0
) -> tuple[TimeModel, dict[str, float | None]]:
    """The model, and its score on generators that are left out in turn. Those misses set the
    interval: how fast it widens by their likelihood, and its margin by the share that it covers."""
    centre, spread, excess = np.zeros((3, len(groups)))
    for fold in (np.equal(groups, group) for group in set(groups)):
        model, tested = _plain(form, sample.where(~fold)), sample.where(fold).terms
        centre[fold], spread[fold] = model.distribution(tested)
        excess[fold] = np.maximum(model.familiar.novelty(tested), 1)
    given = centre <= math.log(sample.horizon)
    misses = (np.log(np.minimum(sample.medians, sample.horizon)) - centre) / spread
    terms = {"1": sample.terms["1"], "ln novelty": np.log(excess)}
    scaled = Sample(terms, np.exp(misses.clip(-_WORST_MISS, _WORST_MISS)), sys.maxsize).where(given)
    growth = fit({"base": (), "spread": ("ln novelty",)}, scaled).weights["spread"]["ln novelty"]
    widening = max(growth, least_widening)
    covering = np.quantile((abs(misses) / excess**widening)[given], CONFIDENCE)
    margin, model = round(float(covering) / half_width(CONFIDENCE), 4), _plain(form, sample)
    reach = round(float(np.quantile(model.familiar.novelty(sample.terms), _IN_RANGE)), 2)
    model = replace(model, margin=margin, widening=widening, reach=reach)
    return model, score(centre, spread * margin * excess**widening, sample)


def widened(model: TimeModel, sample: Sample) -> TimeModel:
    """So that its intervals also cover their share of these problems, which are new to it."""
    centre, scale = model.distribution(sample.terms)
    misses = abs(np.log(np.minimum(sample.medians, sample.horizon)) - centre) / scale
    needed = np.quantile(misses[centre <= math.log(sample.horizon)], CONFIDENCE)
    factor = max(1.0, float(needed) / half_width(CONFIDENCE))
    return replace(model, margin=round(model.margin * factor, 4))


def scored(model: TimeModel, sample: Sample, lag: int) -> dict[str, float | None]:
    """`error` and `span`, the median ratio of an interval's ends, are of the times with the lag."""
    centre, scale = model.distribution(sample.terms)
    figures = score(centre, scale, sample)
    given, factor = centre <= math.log(sample.horizon), np.exp(half_width(CONFIDENCE) * scale)
    if not given.any():
        return figures
    time = np.exp(centre)
    errors = abs(np.log((lag + sample.medians) / (lag + time)))[given]
    spans = ((lag + time * factor) / (lag + time / factor))[given]
    error = float(np.exp(np.median(errors)))
    return figures | {
        "error": round(error, 3) if math.isfinite(error) else None,
        "span": round(float(np.median(spans)), 2),
        "greatest_span": round(float(spans.max()), 2),
    }


def training_cases(plan: Plan, tests: Sequence[Case]) -> list[Case]:
    tested = {case.likeness for case in tests}
    cases = [Case(*each) for each in islice(plan.generate(1), plan.count)]
    return [
        case
        for case in track(cases, "Analysing", transient=True)
        if case.advised.population_size <= _MOST_RULES and case.likeness not in tested
    ]


def refit_times(folder: Path, jobs: int | None = None) -> dict[str, Any]:
    """The single-step document. Runs are stored in `folder`, so a stopped refit carries on."""
    bench = Bench(folder, jobs)
    own = {"bounds": calibrate(bench), "range": {"length": list(LENGTHS)}}
    return document_of(bench, SINGLE_STEP_PLAN) | own


def refit_sequential(folder: Path, jobs: int | None = None) -> dict[str, Any]:
    """The same for sequential problems."""
    own = {"range": {"states": list(STATES)}}
    return document_of(Bench(folder, jobs), SEQUENTIAL_PLAN) | own


def document_of(bench: Bench, plan: Plan) -> dict[str, Any]:
    tests = [Case(*each) for each in plan.tests()]
    training = training_cases(plan, tests)
    models, evaluation, fitted = {}, {}, {}
    for name, form in plan.times.forms.items():
        settings, goal = name.split()
        share = _STANDARD_SHARE if settings == "standard" else 1
        (horizon, longest), lag = plan.horizons[name], plan.times.lag(goal)
        cases = training[: math.ceil(share * len(training))]
        cases, sample = measured(bench, cases, name, horizon, lag)
        groups = [case.group for case in cases]
        model, left_out = calibrated(form, sample, groups, plan.least_widening)
        evaluation[name], fitted[name] = {"generator_left_out": left_out}, len(cases)
        cases, sample = measured(bench, tests, name, longest, lag)
        model = widened(model, sample.where(np.array([c.group == plan.covered for c in cases])))
        models[name] = asdict(replace(model, horizon=longest))
        for group in dict.fromkeys(case.group for case in cases):
            own = np.array([case.group == group for case in cases])
            evaluation[name][group] = scored(model, sample.where(own), lag)
    return {
        "format": TIMES_FORMAT,
        "models": models,
        "provenance": {
            "command": "make refit",
            "date": date.today().isoformat(),
            "behaviour_version": BEHAVIOUR_VERSION,
            "engine": ENGINE,
            "versions": {name: version(name) for name in ("xcslab", "numpy", "scipy")},
            "runs": RUNS,
            "fitted_problems": fitted,
        },
        "evaluation": evaluation,
    }
