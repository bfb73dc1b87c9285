"""A sweep: problems x a grid of parameters x runs, read from a TOML file."""

import math
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
)

from xcs_sim.experiments.experiment import RUNS, TIME_LIMIT, Experiment, Results, require_one_gamma
from xcs_sim.experiments.runner import Progress, run_experiments
from xcs_sim.parameters import spelled
from xcs_sim.results import MEASURES, TIMES
from xcs_theory.errors import InputError, LimitError, unknown
from xcs_theory.loading import load_problem
from xcs_theory.problem_options import OPTIONS, key_of

if TYPE_CHECKING:
    import pandas as pd

MAX_SWEEP_BYTES, MAX_ARMS, MAX_SWEEP_RUNS = 10**7, 10**5, 10**7
_AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_AS_TABLE = BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)
_Whole = Annotated[int, BeforeValidator(str)]  # through text, so that `true` is no number


def _respelled(table: dict[str, Any]) -> dict[str, Any]:
    named = {spelled(name): value for name, value in table.items()}
    if len(named) < len(table):
        raise ValueError("a parameter stands twice, in two spellings")
    return named


_BY_NAME = AfterValidator(_respelled)
_Values = Annotated[list[Any], _AS_LIST, Field(min_length=1)]


_OPTION_FIELDS: dict[str, Any] = {
    key_of(keyword): (_Whole | None if kind == int | None else kind, None)
    for keyword, (kind, _) in OPTIONS.items()
}


class _Entry(create_model("_Options", **_OPTION_FIELDS)):  # type: ignore[misc]
    model_config = ConfigDict(extra="forbid")

    name: str
    trials: _Whole | None = None
    settings: Annotated[dict[str, Any], _BY_NAME] = Field(default_factory=dict)


class _Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    problems: Annotated[list[Annotated[_Entry, _AS_TABLE]], _AS_LIST, Field(min_length=1)]
    preset: str = "standard"
    runs: _Whole = RUNS
    trials: _Whole | None = None
    seed: _Whole = 0
    first_run: _Whole = 0
    until: str | None = None
    record_every: _Whole | None = None
    against: str = "optimal"
    time_limit: float = TIME_LIMIT
    settings: Annotated[dict[str, Any], _BY_NAME] = {}
    grid: Annotated[dict[str, _Values], _BY_NAME] = {}


class Arm(NamedTuple):
    """`group` numbers the problem, and `choice` holds this arm's values from the grid."""

    group: int
    problem: str
    choice: Mapping[str, object]
    results: Results

    @property
    def label(self) -> str:
        return ", ".join(f"{k}={str(v).lower()}" for k, v in self.choice.items()) or "all runs"


@dataclass(frozen=True, repr=False)
class Sweep:
    arms: tuple[Arm, ...]

    def __repr__(self) -> str:
        return f"Sweep({len(self.arms)} arms)"

    @property
    def header(self) -> tuple[str, ...]:
        censored = (f"{time}_censored" for time in TIMES)
        return "problem", *self.arms[0].choice, "run", "trials", *MEASURES, *censored

    def rows(self) -> Iterator[tuple[object, ...]]:
        """A row a run, under `header`. A censored time is empty, and is past the run's `trials`."""
        for arm in self.arms:
            unmeasured = arm.results.reasons
            for run in arm.results.runs:
                values = run.to_dict()
                censored = (None if t in unmeasured else values[t] is None for t in TIMES)
                yield arm.problem, *arm.choice.values(), *values.values(), *censored

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=self.header).astype(dict.fromkeys(TIMES, "Int64"))

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=40)


def _read(path: Path) -> _Plan:
    if path.stat().st_size > MAX_SWEEP_BYTES:
        raise LimitError(f"{path} is past the limit of {MAX_SWEEP_BYTES:,} bytes for a sweep file")
    try:
        return _Plan.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        if first["type"] == "extra_forbidden":
            keys = (_Entry if len(first["loc"]) > 1 else _Plan).model_fields
            wrong = unknown("key", str(first["loc"][-1]), keys)
            raise InputError(f"{path}: {wrong} Parameters go under [settings] or [grid].") from None
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def sweep(
    path: Path | str,
    *,
    jobs: int | None = None,
    out: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    first_run: int | None = None,
    until: str | None = None,
) -> Sweep:
    """Run the sweep file at `path`. The whole file is checked before the first run.

    Runs go to `jobs` threads or a Dask `scheduler`, and are stored in the folder `out`. `progress`
    gets the share done. `first_run` and `until` take the place of the file's.
    """
    path = Path(path)
    plan = _read(path)
    arms = len(plan.problems) * math.prod(map(len, plan.grid.values()))
    if arms > MAX_ARMS or arms * plan.runs > MAX_SWEEP_RUNS:
        raise LimitError(
            f"a sweep has at most {MAX_ARMS:,} arms and {MAX_SWEEP_RUNS:,} runs; split {path}"
        )
    planned, experiments = [], []
    for group, entry in enumerate(plan.problems):
        for name in plan.grid.keys() & (plan.settings.keys() | entry.settings.keys()):
            raise InputError(f"{path}: {name} is both a setting and in the grid; keep one")
        options = entry.model_dump(include=set(_OPTION_FIELDS), exclude_none=True)
        beside = path.parent / entry.name
        problem = load_problem(str(beside) if os.path.isfile(beside) else entry.name, **options)
        label = " ".join([entry.name, *(f"{k}={v}" for k, v in (options | entry.settings).items())])
        for values in product(*plan.grid.values()):
            choice = dict(zip(plan.grid, values, strict=True))
            settings = plan.settings | entry.settings | choice
            planned.append((group, label, choice))
            experiments.append(
                Experiment.of(
                    problem,
                    str(settings.pop("preset", plan.preset)),
                    settings,
                    runs=plan.runs,
                    trials=plan.trials if entry.trials is None else entry.trials,
                    seed=plan.seed,
                    record_every=plan.record_every,
                    against=None if plan.against == "none" else plan.against,
                    time_limit=plan.time_limit,
                    first_run=plan.first_run if first_run is None else first_run,
                    until=plan.until if until is None else until,
                )
            )
            require_one_gamma(options.get("gamma"), experiments[-1].parameters)
    done = run_experiments(experiments, jobs=jobs, out=out, scheduler=scheduler, progress=progress)
    return Sweep(tuple(Arm(*arm, results) for arm, results in zip(planned, done, strict=True)))
