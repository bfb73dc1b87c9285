"""The median time that XCS needs, from runs that stop as soon as they cannot change it."""

import json
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from xcs_sim.experiments.executors import all_cores
from xcs_sim.experiments.experiment import MAX_TRIALS, require_whole
from xcs_sim.experiments.runner import MAX_JOBS
from xcs_sim.experiments.store import Store
from xcs_sim.kernel.state import NONE
from xcs_sim.parameters import Parameters
from xcs_sim.results import RunResult
from xcs_sim.running import ENGINE, Run, Setup
from xcs_theory.problems.problem import Problem

# When this many runs, the first, all fail, the median counts as censored without the rest.
GIVE_UP_AFTER = 3


@dataclass(frozen=True)
class Probe:
    """An odd number of runs, for their median mastered_at."""

    problem: Problem
    parameters: Parameters
    seed: int
    runs: int
    horizon: int

    @property
    def identity(self) -> str:
        described = {"problem": self.problem.digest, "parameters": self.parameters.model_dump()}
        return json.dumps(vars(self) | described | {"engine": ENGINE}, sort_keys=True)

    def median(self, results: Sequence[RunResult]) -> float:
        times = sorted(run.mastered_at or math.inf for run in results)
        return (times + [math.inf] * self.runs)[self.runs // 2]

    def simulate(self, tick: Callable[[int], None] = lambda _: None) -> list[RunResult]:
        setup = Setup(self.problem, self.parameters, None, MAX_TRIALS)
        results: list[RunResult] = []
        for number in range(self.runs):
            # Once a majority has arrived, a run that is slower than them all changes nothing.
            end = int(min(self.horizon, self.median(results)))
            run = Run(setup, self.seed, number)
            while run.trial < end and run.measures.tally.mastered_at == NONE:
                run.advance(min(end - run.trial, max(500, run.trial // 5)), tick=tick)
            results.append(run.result(keep_population=False))
            failed = sum(result.mastered_at is None for result in results)
            if failed > self.runs // 2 or failed == len(results) == GIVE_UP_AFTER:
                break
        return results


def medians(probes: Sequence[Probe], folder: Path, jobs: int | None) -> Iterator[float]:
    """Each probe's median in turn, infinite if censored. The store in `folder` keeps the runs."""
    threads = all_cores() if jobs is None else jobs
    require_whole("jobs", threads, 1, MAX_JOBS)
    stop = threading.Event()

    def heed(_: int) -> None:
        if stop.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(threads)
    try:
        with closing(Store(folder)) as store:
            work = [
                store.load(probe.identity, probe.problem.name, range(probe.runs))
                or pool.submit(probe.simulate, heed)
                for probe in probes
            ]
            for probe, results in zip(probes, work, strict=True):
                if not isinstance(results, list):
                    results = results.result()
                    store.add((probe.identity, probe.problem.name, run) for run in results)
                yield probe.median(results)
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
