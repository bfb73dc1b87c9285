"""Running experiments, and computing only what the store lacks."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Unpack

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.cluster import on_dask
from xcs_sim.experiments.executors import Batches, PlannedRun, Tick, all_cores, on_threads
from xcs_sim.experiments.experiment import Experiment, RunOptions, optima_of, require_whole
from xcs_sim.experiments.migration import completed
from xcs_sim.experiments.store import Store
from xcs_sim.experiments.workers import on_processes
from xcs_sim.runs.results import RunResult
from xcs_sim.runs.running import Setup
from xcs_theory.problems.problem import Problem
from xcs_theory.rulesets.ties import Ties

Progress = Callable[[float], None]
MAX_JOBS = 1024


class OutOfTimeError(Exception):
    pass


def _computed(planned: list[PlannedRun], jobs: int, scheduler: str | None, tick: Tick) -> Batches:
    """The kernel's runs go to threads, and then those of outside learners to processes."""
    if scheduler and planned:
        yield from on_dask(planned, scheduler, tick)
        return
    yield from on_threads([p for p in planned if not p.setup.parameters.program], jobs, tick)
    if outside := [plan for plan in planned if plan.setup.parameters.program]:
        alone = min(jobs, len(outside)) == 1
        yield from on_threads(outside, 1, tick) if alone else on_processes(outside, jobs, tick)


def run_experiments(
    experiments: Sequence[Experiment],
    *,
    jobs: int | None = None,
    out: Path | str | Store | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    optima: Sequence[tuple[Ties | None, str | None]] | None = None,
    deadline: float = math.inf,
) -> list[Results]:
    """With `out`, each run is stored in that folder as it ends; a caller that makes many small
    batches opens the store once and gives that. `progress` gets the share done.
    A caller that has solved the problems hands over each experiment's `optima_of` as `optima`.
    Runs still going at the `deadline`, by `time.monotonic`, are given up with OutOfTimeError."""
    threads = all_cores() if jobs is None else jobs
    require_whole("jobs", threads, 1, MAX_JOBS)
    with ExitStack() as stack:
        if isinstance(out, Store | None):
            store = out
        else:
            store = stack.enter_context(closing(Store(Path(out))))
        if any(e.parameters.plug_ins for e in experiments):  # what they print must not spoil --json
            stack.enter_context(redirect_stdout(sys.stderr))
        solved = cache(optima_of)
        if optima is None:
            optima = [solved(e.problem, e.against, e.tolerance, e.time_limit) for e in experiments]
        identities = [e.identity(ties) for e, (ties, _) in zip(experiments, optima, strict=True)]

        finished: list[dict[int, RunResult]] = []
        missing: list[PlannedRun] = []
        for arm, e in enumerate(experiments):
            stored = store.load(identities[arm], e.problem.name, e.numbers) if store else []
            setup = Setup(e.problem, e.parameters, optima[arm][0], e.record_every, e.population)
            finished.append({result.run: completed(result, e) for result in stored})
            options = e.trials, e.keep_population, e.until, e.compact, e.holdout
            missing += [
                PlannedRun(arm, setup, e.seed, number, *options)
                for number in e.numbers
                if number not in finished[arm]
            ]

        total, done = sum(experiments[plan.arm].horizon for plan in missing), 0
        ticks: list[int] = []
        batches = _computed(missing, threads, scheduler, ticks.append)
        for batch in stack.enter_context(closing(batches)):
            if store and batch:
                store.add((identities[p.arm], p.setup.problem.name, result) for p, result in batch)
            for plan, result in batch:
                finished[plan.arm][plan.number] = result
                done += experiments[plan.arm].horizon - result.trials  # spared by `until`
            done += sum(ticks.pop() for _ in range(len(ticks)))
            if progress and done:
                progress(done / total)
            if time.monotonic() > deadline:
                raise OutOfTimeError

    return [
        Results(e, tuple(runs[number] for number in e.numbers), *optimum)
        for e, runs, optimum in zip(experiments, finished, optima, strict=True)
    ]


def run(
    problem: Problem | str,
    preset: str | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    jobs: int | None = None,
    out: Path | str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[RunOptions],
) -> Results:
    """Run XCS, UCS or a learner of your own on a problem.

    Args:
        problem: A problem, its name or its file.
        preset: The parameters to start from: `advised` for a data set, and otherwise `standard`.
        settings: Parameters by name, which override the preset.
        jobs: Threads, or processes for a learner outside the kernel; by default, one a core.
        out: A folder that stores the runs, so that a later call picks up where this one stopped.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        progress: Gets the share of the runs that is done.
        **options: Such as `runs`, `trials` and `seed`; see `RunOptions`.
    """
    experiment = Experiment.of(problem, preset, settings, **options)
    (results,) = run_experiments(
        [experiment], jobs=jobs, out=out, scheduler=scheduler, progress=progress
    )
    return results
