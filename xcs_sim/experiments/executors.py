"""Computing runs, on this machine's threads or through any source of futures."""

import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from xcs_sim.experiments.assessment import assess
from xcs_sim.experiments.experiment import spoiled_by
from xcs_sim.experiments.holdout import Folds, Holdout
from xcs_sim.runs.inference import Learnt
from xcs_sim.runs.outside import OutsideRun, starting
from xcs_sim.runs.results import RunResult
from xcs_sim.runs.running import Run, Setup
from xcs_theory.problems.problem import Problem

_WAKE_SECONDS = 0.1


class PlannedRun(NamedTuple):
    """A run that is yet to be computed. `arm` is its experiment's place in the list."""

    arm: int
    setup: Setup
    seed: int
    number: int
    trials: int
    keep_population: bool
    until: str | None = None
    compact: bool = False
    holdout: Holdout | None = None


# Yields what has finished since last asked, at least every _WAKE_SECONDS, even if that is nothing.
Batches = Generator[list[tuple[PlannedRun, RunResult]], None, None]
Tick = Callable[[int], None]


def simulate(plan: PlannedRun, tick: Tick = lambda _: None) -> RunResult:
    program = plan.setup.parameters.program
    with starting(program) if program else nullcontext(Run) as start:
        return _simulated(plan, start, tick)


def _simulated(plan: PlannedRun, start: Callable[..., Run | OutsideRun], tick: Tick) -> RunResult:
    setup, holdout = plan.setup, plan.holdout
    populations = 1 + (holdout.count if holdout else 0)

    def tick_a_share(trials: int) -> None:
        tick(trials // populations)

    def finished(setup: Setup, trials: int) -> Run | OutsideRun:
        run = start(setup, plan.seed, plan.number)
        run.advance(trials, False, tick_a_share, until=plan.until)
        run.advance(setup.parameters.condensation_trials, True, tick_a_share)
        return run

    def learnt(run: Run | OutsideRun) -> Learnt:
        return run.classifiers() if isinstance(run, Run) else run

    def learn(problem: Problem) -> Learnt:
        assert isinstance(holdout, Folds)
        parameters, trials = holdout.settings_for(problem, setup.parameters, plan.trials)
        own = replace(setup, problem=problem, parameters=parameters, ties=None)
        return learnt(finished(own, trials))

    run = finished(setup, plan.trials)
    result = run.result(plan.keep_population)
    changes: dict[str, Any] = dict.fromkeys(spoiled_by(plan.until))
    if holdout or plan.compact or setup.problem.is_data:
        problem, own = setup.problem, learnt(run)
        splits = holdout.learned(problem, own, learn, plan.seed, plan.number) if holdout else None
        changes |= assess(problem, own, splits, plan.compact)
    return replace(result, **changes)


def all_cores() -> int:
    """Those that this process may use: under a batch system, fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect(
    planned: Iterator[PlannedRun], submit: Callable[[PlannedRun], Any], window: int
) -> Batches:
    """Keep `window` futures going."""
    pending: dict[Any, PlannedRun] = {}
    ended: SimpleQueue[Any] = SimpleQueue()
    while True:
        for plan in islice(planned, window - len(pending)):
            future = submit(plan)
            pending[future] = plan
            future.add_done_callback(ended.put)
        if not pending:
            return
        try:
            done = [ended.get(timeout=_WAKE_SECONDS)]
        except Empty:
            done = []
        done += [ended.get() for _ in range(ended.qsize())]
        finished, errors = [], []
        for future in done:
            try:
                finished.append((pending.pop(future), future.result()))
            except Exception as error:
                errors.append(error)
        yield finished  # so that they are stored before an error ends the work
        if errors:
            raise errors[0]


def on_threads(planned: Sequence[PlannedRun], threads: int, tick: Tick) -> Batches:
    stop = threading.Event()

    def tick_unless_stopped(trials: int) -> None:
        if stop.is_set():
            raise CancelledError
        tick(trials)

    pool = ThreadPoolExecutor(threads)
    try:
        yield from collect(
            iter(planned),
            lambda plan: pool.submit(simulate, plan, tick_unless_stopped),
            32 * threads,
        )
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
