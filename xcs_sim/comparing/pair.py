"""A variant and its base, and their runs on any problem."""

import hashlib
import inspect
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

from xcs_sim.comparing.decisions import Purpose, Samples
from xcs_sim.comparing.measures import declared, measure_for, values_of
from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import (
    MAX_TRIALS,
    Experiment,
    optima_of,
    require_budget,
    require_whole,
)
from xcs_sim.experiments.runner import MAX_JOBS, run_experiments
from xcs_sim.experiments.store import Store
from xcs_sim.experiments.sweep import OF_A_RULE_SET, as_typed
from xcs_sim.learners.parameters import Parameters, spelled
from xcs_sim.prediction.sizing import configured
from xcs_sim.validation.statistics import Range, Sample
from xcs_theory.errors import InputError
from xcs_theory.problems.problem import Problem

Side = Literal["variant", "base"]
SIDES: tuple[Side, Side] = ("variant", "base")
Settings = Mapping[str, object]
TRIALS, SEQUENTIAL_TRIALS = 3000, 200
_POINTS = 40
# Starting processes for a learner outside the kernel pays only for a batch of this many seconds.
_WORTH_PROCESSES = 6


@dataclass(frozen=True)
class Pair:
    """Two learners, and how they are compared. `settings` are each side's, ready for use, and
    `parameters` what they come to on the first problem. Make one with `of`."""

    settings: Mapping[Side, Settings]
    parameters: Mapping[Side, Parameters]
    preset: str
    measure: str
    trials: int | None
    seed: int

    @classmethod
    def of(
        cls,
        problem: Problem,
        settings: Settings | None,
        base: Settings | None,
        preset: str | None,
        measure: str | None,
        trials: int | None,
        seed: int,
    ) -> "Pair":
        """Whatever is wrong with the arguments on `problem`, the first to be tried, is an error."""
        require_whole("seed", seed, 0, 2**63 - 1)
        if trials is not None:
            require_whole("trials", trials, 1, MAX_TRIALS)
        preset, measure = preset or "standard", measure_for(measure, problem)
        shared = _spelled(base)
        given = {"base": shared, "variant": shared | _spelled(settings)}
        parameters = {side: configured(problem, preset, given[side])[1] for side in SIDES}
        ready = {}
        for side, own in parameters.items():
            if own.program and own.program.fits:
                raise InputError(
                    f"{own.program} has fit and predict, and no learning curve; compare it in a "
                    "sweep with folds"
                )
            # The user's code is read once, so that an edit during the search does not mix two.
            ready[side] = given[side] | own.plug_ins | {"learner": own.learner}
        aims = {own.algorithm.rule_set for own in parameters.values()}
        if measure in OF_A_RULE_SET and len(aims) > 1:
            raise InputError(
                f"these learners aim at different rule sets, so {measure} does not compare them; "
                "use mean_loss or mastered_at"
            )
        return cls(ready, parameters, preset, measure, trials, int(seed))

    @property
    def identical(self) -> bool:
        return self.parameters["variant"].key() == self.parameters["base"].key()

    @property
    def outside(self) -> bool:
        """Whether either learner runs outside the kernel, and so is hundreds of times slower."""
        return any(own.program for own in self.parameters.values())

    def trials_on(self, problem: Problem) -> int:
        return self.trials or (SEQUENTIAL_TRIALS if problem.transitions else TRIALS)

    def experiment(self, problem: Problem, side: Side, purpose: Purpose) -> Experiment:
        """Each problem, side and purpose has its own seed, so that all their runs are independent.
        The seed leaves the settings out, so that stored runs of a base serve every variant."""
        name = repr((self.seed, problem.digest, side, purpose)).encode()
        longest = max(own.condensation_trials for own in self.parameters.values())
        horizon = self.trials_on(problem) + longest
        return Experiment.of(
            problem,
            self.preset,
            self.settings[side],
            # Means over a run compare only runs of one length.
            trials=horizon - self.parameters[side].condensation_trials,
            seed=int.from_bytes(hashlib.sha256(name).digest()[:6]),
            record_every=max(1, horizon // _POINTS),
            against="auto" if self.measure in OF_A_RULE_SET else "none",
        )


def _spelled(settings: Settings | None) -> dict[str, object]:
    if not isinstance(settings, Mapping | None):
        raise InputError(f"settings are a dict, such as {{'beta': 0.1}}, not {settings!r}")
    return {spelled(name): value for name, value in (settings or {}).items()}


def typed(value: object) -> str | None:
    """A setting as `--set` takes it, or None for code that a command line cannot name."""
    if not callable(value):
        return as_typed(value)
    module, name = inspect.getmodule(value), getattr(value, "__name__", "")
    # Naming a script would run it again.
    if module is None or module.__name__ == "__main__" or getattr(module, name, None) is not value:
        return None
    return f"{module.__file__}:{name}" if getattr(module, "__file__", None) else None


def described(settings: Settings | None) -> dict[str, str]:
    """Settings as text, with code by its name."""
    return {n: getattr(v, "__name__", as_typed(v)) for n, v in _spelled(settings).items()}


@dataclass
class Runs:
    """A pair's runs so far. A problem that a learner refuses, or that lacks the measure, is
    `skipped` with the reason. Past the `deadline`, asking for new runs raises OutOfTimeError.
    `watch` hears how many runs have been made."""

    pair: Pair
    jobs: int | None
    store: Store | None
    deadline: float = math.inf
    watch: Callable[[float], None] = lambda _: None
    tried: set[str] = field(default_factory=set)
    skipped: dict[Problem, str] = field(default_factory=dict)
    _made: dict[tuple[str, Side, Purpose], Results] = field(default_factory=dict)
    _seconds_a_run: float = 0

    def __post_init__(self) -> None:
        self._optima = cache(optima_of)

    @property
    def count(self) -> int:
        return sum(len(results.runs) for results in self._made.values())

    def results(self, problem: Problem, side: Side, purpose: Purpose) -> Results:
        return self._made[problem.digest, side, purpose]

    def sample(
        self, problems: Sequence[Problem], runs: int, purpose: Purpose
    ) -> dict[Problem, Samples]:
        """The first `runs` of both learners on each problem that is not skipped."""
        wanted: dict[tuple[str, Side, Purpose], Experiment] = {}
        for problem in problems:
            with self._skipping(problem):
                wanted |= dict(self._missing(problem, runs, purpose))
        for key, new in zip(wanted, self._run(list(wanted.values())), strict=True):
            every = (self._made[key].runs if key in self._made else ()) + new.runs
            whole = replace(new.experiment, first_run=0, runs=len(every))
            self._made[key] = replace(new, experiment=whole, runs=every)
        samples = {}
        for problem in (each for each in problems if each not in self.skipped):
            with self._skipping(problem):
                (variant, one), (base, other) = (self._gains(problem, s, purpose) for s in SIDES)
                samples[problem] = Samples(variant[:runs], base[:runs], (one, other))
                self.tried.add(problem.digest)
        return samples

    @contextmanager
    def _skipping(self, problem: Problem) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.skipped[problem] = str(error)

    def _missing(
        self, problem: Problem, runs: int, purpose: Purpose
    ) -> Iterator[tuple[tuple[str, Side, Purpose], Experiment]]:
        for side in SIDES if problem not in self.skipped else ():
            made = self._made.get(key := (problem.digest, side, purpose))
            if (done := len(made.runs) if made else 0) < runs:
                whole = made.experiment if made else self.pair.experiment(problem, side, purpose)
                yield key, replace(whole, first_run=done, runs=runs - done)

    def _run(self, experiments: list[Experiment]) -> list[Results]:
        outside = sum(each.runs for each in experiments if each.parameters.program)
        before, new = self.count, sum(each.runs for each in experiments)
        results = run_experiments(
            experiments,
            jobs=1 if outside and outside * self._seconds_a_run < _WORTH_PROCESSES else self.jobs,
            out=self.store,
            progress=lambda share: self.watch(before + share * new),
            optima=[self._optima(e.problem, e.against, None, e.time_limit) for e in experiments],
            deadline=self.deadline,
        )
        if outside:
            seconds = sum(run.cpu_seconds for each in results for run in each.runs)
            self._seconds_a_run = seconds / outside
        return results

    def _gains(self, problem: Problem, side: Side, purpose: Purpose) -> tuple[Sample, Range]:
        results = self.results(problem, side, purpose)
        values = values_of(self.pair.measure, results)
        measure = declared(self.pair.measure, results.experiment)
        if measure.lower_is_better:
            return -values, Range(-measure.most, -measure.least)
        return values, Range(measure.least, measure.most)


@contextmanager
def started(
    pair: Pair,
    first: Problem,
    budget: float | None,
    jobs: int | None,
    out: Path | str | Store | None,
) -> Iterator[Runs]:
    """The pair's runs, stored in `out`. The `budget` starts once both learners are compiled."""
    if budget is not None:
        require_budget(budget)
    if jobs is not None:
        require_whole("jobs", jobs, 1, MAX_JOBS)
    brief = [replace(pair.experiment(first, side, "screening"), runs=1, trials=1) for side in SIDES]
    run_experiments(brief, jobs=1)
    deadline = time.monotonic() + (math.inf if budget is None else budget)
    if isinstance(out, Store | None):
        yield Runs(pair, jobs, out, deadline)
        return
    with closing(Store(Path(out))) as store:
        yield Runs(pair, jobs, store, deadline)
