"""Fitting the models of times at any length on generated problems, and testing them on the
field's benchmarks."""

import math
import sys
import zlib
from collections.abc import Sequence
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
from xcs_sim.prediction.advice import advise
from xcs_sim.prediction.bench import Bench
from xcs_sim.prediction.calibration import calibrate
from xcs_sim.prediction.fitting import Sample, fit, score
from xcs_sim.prediction.generated import LENGTHS, generated
from xcs_sim.prediction.model import CONFIDENCE, Form, half_width
from xcs_sim.prediction.times import FORMS, LAGS, TIMES_FORMAT, Familiar, TimeModel, terms_of
from xcs_sim.running import BEHAVIOUR_VERSION, ENGINE
from xcs_theory.difficulty.niches import Niches, niches_of
from xcs_theory.difficulty.survey import Survey, survey_of
from xcs_theory.loading import load_problem
from xcs_theory.problems.problem import Problem

PROBLEMS, RUNS = 400, 5
# By model: the longest fitted run, and the longest tested one, up to which times are given.
HORIZONS = {
    "advised solved": (200_000, 1_200_000),
    "advised mastered": (200_000, 200_000),
    "standard solved": (50_000, 50_000),
}
# A problem that is advised more rules costs too much to fit on.
_MOST_RULES, _STANDARD_SIZES, _SOLVER_SECONDS = 15_000, (200, 8000), 2
# The share of the problems that fit the standard preset, whose failures are dear.
_STANDARD_SHARE = 0.6
_IN_RANGE = 0.99
# The benchmarks of up to 10 bits. They set no weight, but may widen the intervals.
_SHORT = "short_benchmarks"
# In logistic scales. It keeps the exponential of a wild miss within a float.
_WORST_MISS = 30


def _members(family: str, sizes: str) -> list[str]:
    return [f"{family}:{size}" for size in sizes.split()]


BENCHMARKS = {
    "benchmarks": (
        *_members("mux", "11 20 37 70"),
        *_members("layered-mux", "11 20 37"),
        *_members("hidden-parity", "2,20 2,70 3,12 3,20 3,40 4,12 4,20 4,30 5,15 5,20 6,12"),
        *_members("count-ones", "3,30 3,70 5,20 5,50 7,11 7,20"),
        *_members("layered-count-ones", "3,20 4,40 5,20"),
        *_members("carry", "12 14"),
        *_members("majority", "11 12"),
        *_members("parity-mux", "2,6 4,3"),
        "position:11",
        "exactly:3,11",
    ),
    # Listed after the rule for the intervals was settled, to confirm it.
    "fresh_benchmarks": (
        *_members("hidden-parity", "1,50 2,12 2,35 2,55 3,16 3,28 3,55 4,16 4,24 4,36 5,12 5,18"),
        *_members("count-ones", "3,15 3,45 4,25 5,12 5,35 5,70 6,16 7,30 9,14"),
        *_members("layered-count-ones", "2,60 3,12 3,45 4,20 5,30 6,14"),
        *_members("exactly", "0,11 1,11"),
        "parity-of:10010000100001",
        "parity-of:" + "0100000000" * 3,
    ),
    # Listed after the model was shipped, with the first list's families in about its shares, and
    # measured once. No multiplexer of 11 to 70 bits was left but the layered one.
    "third_benchmarks": (
        "layered-mux:70",
        *_members("hidden-parity", "2,25 2,45 3,14 3,33 3,64 4,14 4,27 4,44 5,14 5,24 6,14 7,11"),
        *_members("count-ones", "3,22 3,60 5,16 5,42 7,14 7,44 9,20"),
        *_members("layered-count-ones", "3,28 4,66 5,14 7,24"),
        *_members("parity-mux", "3,6 2,11"),
        *("carry:16", "majority:13", "parity:11", "position:12", "exactly:2,11"),
    ),
    "noise_and_imbalance": tuple(
        f"{name}@{change}"
        for name in ("mux:11", "hidden-parity:3,12", "count-ones:5,20", "mux:20")
        for change in ("noise=gaussian:100", "noise=gaussian:250", "noise=flip:0.05", "imbalance=8")
    ),
    _SHORT: (
        *("mux:6", "layered-mux:6", "dv1", "hidden-parity:3,6", "hidden-parity:4,10"),
        *_members("parity", "4 5 6 7"),
        *_members("majority", "5 7 9"),
        *_members("carry", "6 8 10"),
        *("count-ones:5,10", "exactly:3,7", "parity-mux:3,3", "position:6", "decoder:4"),
    ),
}


@dataclass(frozen=True, eq=False)
class Case:
    """`group` is the problem's generator or, for a benchmark, its list."""

    group: str
    problem: Problem

    @cached_property
    def niches(self) -> Niches:
        return niches_of(self.problem, _SOLVER_SECONDS)

    @cached_property
    def advised(self) -> Parameters:
        return parameters_for(self.problem, settings=advise(self.problem, self.niches).settings)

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
        return terms_of(self.problem, self.niches, self.survey, getattr(self, settings))

    @property
    def likeness(self) -> tuple[object, ...]:
        """The same for a generated problem as for a benchmark that it happens to be."""
        problem, niches = self.problem, self.niches
        return problem.length, problem.actions, round(niches.count), niches.period, niches.error


def measured(
    bench: Bench, cases: Sequence[Case], name: str, horizon: int
) -> tuple[list[Case], Sample]:
    """The cases that the model of this name serves, and their medians less the lag."""
    settings, goal = name.split()
    cases = [c for c in cases if goal == "solved" or c.problem.inputs.count <= MASTERY_INPUTS]
    pairs = [(case.problem, getattr(case, settings)) for case in cases]
    medians = [time - LAGS[goal] for time in bench.medians(pairs, goal, RUNS, horizon)]
    return cases, Sample.of([case.terms(settings) for case in cases], medians, horizon - LAGS[goal])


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
    form: Form, sample: Sample, groups: Sequence[str]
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
    widening = max(growth, 0.0)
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


def training_cases(count: int, tests: Sequence[Case]) -> list[Case]:
    tested = {case.likeness for case in tests}
    cases = [Case(*each) for each in islice(generated(1), count)]
    return [
        case
        for case in track(cases, "Analysing", transient=True)
        if case.advised.population_size <= _MOST_RULES and case.likeness not in tested
    ]


def refit_times(folder: Path, count: int = PROBLEMS, jobs: int | None = None) -> dict[str, Any]:
    """The models' document. Runs are stored in `folder`, so a stopped refit carries on."""
    tests = [Case(group, load_problem(n)) for group, names in BENCHMARKS.items() for n in names]
    return document_of(Bench(folder, jobs), training_cases(count, tests), tests)


def document_of(bench: Bench, training: Sequence[Case], tests: Sequence[Case]) -> dict[str, Any]:
    models, evaluation, fitted = {}, {}, {}
    for name, form in FORMS.items():
        settings, goal = name.split()
        share = _STANDARD_SHARE if settings == "standard" else 1
        horizon, longest = HORIZONS[name]
        cases, sample = measured(bench, training[: math.ceil(share * len(training))], name, horizon)
        model, left_out = calibrated(form, sample, [case.group for case in cases])
        evaluation[name], fitted[name] = {"generator_left_out": left_out}, len(cases)
        cases, sample = measured(bench, tests, name, longest)
        model = widened(model, sample.where(np.array([case.group == _SHORT for case in cases])))
        models[name] = asdict(replace(model, horizon=longest))
        for group in dict.fromkeys(case.group for case in cases):
            own = np.array([case.group == group for case in cases])
            evaluation[name][group] = scored(model, sample.where(own), LAGS[goal])
    return {
        "format": TIMES_FORMAT,
        "models": models,
        "bounds": calibrate(bench),
        "range": {"length": list(LENGTHS)},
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
