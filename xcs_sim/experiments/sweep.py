"""A sweep file: problems x named arms x a grid of parameters x runs, in TOML."""

import math
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    create_model,
)

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import RUNS, Experiment, spoiled_by
from xcs_sim.experiments.holdout import holdout_of
from xcs_sim.learners.importing import beside
from xcs_sim.learners.parameters import spelled
from xcs_sim.prediction.sizing import require_one_gamma
from xcs_sim.runs.results import COMPACT_MEASURES, MEASURES, TEST_MEASURES
from xcs_theory.errors import InputError, LimitError, unknown
from xcs_theory.loading import load_observations, load_problem
from xcs_theory.problem_options import OPTIONS, key_of
from xcs_theory.problems.names import Named, is_name
from xcs_theory.problems.problem import Problem
from xcs_theory.suites.manifest import suite_at
from xcs_theory.suites.saving import MANIFEST
from xcs_theory.suites.suite import Suite

MAX_SWEEP_BYTES, MAX_ARMS, MAX_SWEEP_RUNS = 10**7, 10**5, 10**7
OF_A_RULE_SET = ("percent_optimal", "percent_established", "regret")
_SHORT = 32
_AS_LIST = BeforeValidator(
    lambda value: list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
)
_AS_TABLE = BeforeValidator(lambda value: value if isinstance(value, Mapping) else {"name": value})
_AS_TEXT = BeforeValidator(lambda value: os.fspath(value) if isinstance(value, Path) else value)
_Whole = Annotated[int, BeforeValidator(str)]  # through text, so that `true` is no number


def _respelled(table: dict[str, Any]) -> dict[str, Any]:
    named = {spelled(name): value for name, value in table.items()}
    if len(named) < len(table):
        raise ValueError("a parameter is given twice, in two spellings")
    return named


_BY_NAME = AfterValidator(_respelled)
_Values = Annotated[list[Any], _AS_LIST, Field(min_length=1)]


_OPTION_FIELDS: dict[str, Any] = {
    key_of(keyword): (_Whole | None if kind == int | None else kind, None)
    for keyword, (kind, _) in OPTIONS.items()
}


class _Entry(create_model("_Options", **_OPTION_FIELDS)):  # type: ignore[misc]
    model_config = ConfigDict(extra="forbid")

    name: Annotated[str | InstanceOf[Problem] | InstanceOf[Named] | InstanceOf[Suite], _AS_TEXT]
    trials: _Whole | None = None
    test: Annotated[str | None, _AS_TEXT] = None
    folds: _Whole | None = None
    settings: Annotated[dict[str, Any], _BY_NAME] = Field(default_factory=dict)


class _Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    problems: Annotated[list[Annotated[_Entry, _AS_TABLE]], _AS_LIST, Field(min_length=1)]
    preset: str | None = None
    runs: _Whole = RUNS
    trials: _Whole | None = None
    seed: _Whole = 0
    first_run: _Whole = 0
    until: str | None = None
    folds: _Whole | None = None
    compact: bool = False
    record_every: _Whole | None = None
    against: str | None = "auto"
    measure: str | None = None
    time_limit: float | None = None
    settings: Annotated[dict[str, Any], _BY_NAME] = {}
    arms: dict[str, Annotated[dict[str, Any], _BY_NAME]] = {}
    grid: Annotated[dict[str, _Values], _BY_NAME] = {}


class Arm(NamedTuple):
    """`group` numbers the problem. `choice` holds this arm's values from the grid and, under `arm`,
    its name if it has one."""

    group: int
    problem: str
    choice: Mapping[str, object]
    results: Results

    @property
    def label(self) -> str:
        parts = (str(v) if k == "arm" else f"{k}={as_typed(v)}" for k, v in self.choice.items())
        return ", ".join(parts) or "all runs"

    @property
    def short_problem(self) -> str:
        """A long name loses its middle, and is told apart by its place in the sweep."""
        name = self.problem
        return name if len(name) <= _SHORT else f"{name[:12]}...{name[-10:]} ({self.group + 1})"


def as_typed(value: object) -> str:
    """A setting's value as a sweep file or `--set` spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def by_problem(arms: Iterable[Arm]) -> list[list[Arm]]:
    return [list(own) for _, own in groupby(arms, key=lambda arm: arm.group)]


def _read(source: Path | Mapping[str, Any], path: str) -> _Plan:
    if isinstance(source, Path) and source.stat().st_size > MAX_SWEEP_BYTES:
        raise LimitError(f"{path} is past the limit of {MAX_SWEEP_BYTES:,} bytes for a sweep file")
    try:
        keys = tomllib.loads(source.read_text("utf-8-sig")) if isinstance(source, Path) else source
        return _Plan.model_validate(keys)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        if first["type"] == "extra_forbidden":
            known = (_Entry if len(first["loc"]) > 1 else _Plan).model_fields
            wrong = unknown("key", str(first["loc"][-1]), known)
            raise InputError(
                f"{path}: {wrong} Parameters go under [settings], [grid] or [arms.NAME]."
            ) from None
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _sources(entry: _Entry, folder: Path) -> Mapping[str, Path | str | Problem]:
    """By name, what to load for each of the entry's problems. Files lie beside the sweep file."""
    if isinstance(entry.name, Problem):
        return {entry.name.name: entry.name}
    if not isinstance(entry.name, str):
        members = entry.name if isinstance(entry.name, Suite) else [entry.name]
        return {member.spec: member.spec for member in members}
    beside = folder / entry.name
    if not os.path.exists(beside) or (beside.is_dir() and is_name(entry.name)):
        return {entry.name: entry.name}
    if listed := suite_at(beside):
        return listed
    if beside.is_dir():
        raise InputError(
            f"the folder {beside} has no {MANIFEST}; name the files in it, or a folder that "
            "`xcslab suite --out` wrote"
        )
    return {entry.name: beside}


def _choices(plan: _Plan) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """For each arm of a problem, its `choice` and its own settings."""
    named = [({"arm": name}, own) for name, own in plan.arms.items()] or [({}, {})]
    for (name, own), *values in product(named, *plan.grid.values()):
        choice = dict(zip(plan.grid, values, strict=True))
        yield name | choice, own | choice


def _measure(plan: _Plan) -> str:
    tested = plan.folds is not None or all(e.test or e.folds is not None for e in plan.problems)
    if plan.measure is None:
        if tested:
            return "test_accuracy"
        return f"{plan.until}_at" if plan.until else "mean_loss"
    if (measure := spelled(plan.measure)) not in MEASURES:
        raise unknown("measure", plan.measure, MEASURES)
    if plan.against in ("none", None) and measure in OF_A_RULE_SET:
        raise InputError(
            f'{measure} needs a rule set; remove against = "none", or rank on another measure'
        )
    if measure in TEST_MEASURES and not tested:
        raise InputError(f'{measure} needs folds = K, or a test = "FILE" for every problem')
    if reason := spoiled_by(plan.until).get(measure):
        raise InputError(
            f"the arms cannot be ranked on {measure}: {reason}; choose another measure"
        )
    return measure


class Planned(NamedTuple):
    """A sweep before its runs. `arms` has the first three fields of each experiment's Arm."""

    arms: list[tuple[int, str, Mapping[str, object]]]
    experiments: list[Experiment]
    measure: str


def read_sweep(given: Path | str | Mapping[str, Any], **overrides: Any) -> Planned:
    """Check the whole plan. `overrides` that are not None take the place of its keys."""
    written = given if isinstance(given, Mapping) else Path(given)
    path, folder = (
        (str(given), written.parent) if isinstance(written, Path) else ("the sweep", Path())
    )
    overrides = {key: value for key, value in overrides.items() if value is not None}
    plan = _read(written, path).model_copy(update=overrides)
    problems = [(e, *each) for e in plan.problems for each in _sources(e, folder).items()]
    arms = len(problems) * max(len(plan.arms), 1) * math.prod(map(len, plan.grid.values()))
    if arms > MAX_ARMS or arms * plan.runs > MAX_SWEEP_RUNS:
        raise LimitError(
            f"a sweep has at most {MAX_ARMS:,} arms and {MAX_SWEEP_RUNS:,} runs; split {path}"
        )
    fixed = chain(plan.settings, *plan.arms.values(), *(e.settings for e in plan.problems))
    for name in plan.grid.keys() & fixed:
        raise InputError(f"{path}: {name} is both a setting and in the grid; keep one")
    planned = Planned([], [], _measure(plan))
    for group, (entry, name, source) in enumerate(problems):
        options = entry.model_dump(include=set(_OPTION_FIELDS), exclude_none=True)
        problem = load_problem(source, **options)
        label = " ".join([name, *(f"{k}={v}" for k, v in (options | entry.settings).items())])
        test = entry.test and load_observations(folder / entry.test, under=problem, **options)
        folds = plan.folds if entry.folds is None and not test else entry.folds
        holdout = holdout_of(problem, test or None, folds)
        for choice, own in _choices(plan):
            settings = plan.settings | entry.settings | own
            settings = {name: beside(folder, value) for name, value in settings.items()}
            preset, seed = settings.pop("preset", plan.preset), settings.pop("seed", plan.seed)
            experiment = Experiment.of(
                problem,
                None if preset is None else str(preset),
                settings,
                runs=plan.runs,
                trials=plan.trials if entry.trials is None else entry.trials,
                seed=seed,
                record_every=plan.record_every,
                first_run=plan.first_run,
                until=plan.until,
                holdout=holdout,
                compact=plan.compact or planned.measure in COMPACT_MEASURES,
                against=plan.against,
                **plan.model_dump(include={"time_limit"}, exclude_none=True),
            )
            require_one_gamma(options.get("gamma"), experiment.parameters)
            planned.arms.append((group, label, choice))
            planned.experiments.append(experiment)
    return planned
