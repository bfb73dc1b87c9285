"""Measuring the median times that the models are fitted to."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.progress import track

from xcs_sim.experiments.experiment import MAX_TRIALS, Experiment
from xcs_sim.experiments.runner import run_experiments
from xcs_sim.learners.parameters import Parameters
from xcs_theory.problems.problem import Problem

# When this many runs, the first, all fail, the median counts as censored without the rest.
_GIVE_UP_AFTER = 3

Case = tuple[Problem, Parameters]


@dataclass(frozen=True)
class Bench:
    """Where the runs are stored, and how many threads make them."""

    folder: Path
    jobs: int | None

    def medians(
        self, cases: Sequence[Case], goal: str, runs: int, horizon: int, seed: int = 0
    ) -> list[float]:
        """Each case's median time to the `goal` over an odd number of runs; inf if censored."""
        times: list[list[float]] = [[] for _ in cases]

        def middle(found: list[float]) -> float:
            return sorted(found + [math.inf] * runs)[runs // 2]

        def is_open(found: list[float]) -> bool:
            failed = found.count(math.inf)
            return failed <= runs // 2 and not failed == len(found) == _GIVE_UP_AFTER

        for number in track(range(runs), "Simulating", transient=True):
            going = [
                (*case, found) for case, found in zip(cases, times, strict=True) if is_open(found)
            ]
            experiments = [
                Experiment(
                    problem.discounted(parameters.gamma),
                    parameters,
                    runs=1,
                    # Once a majority has arrived, a run that is slower than they changes nothing.
                    trials=int(min(horizon, middle(found))),
                    seed=zlib.crc32(problem.name.removeprefix("bits:").encode()) + seed,
                    record_every=MAX_TRIALS,
                    against=None,
                    first_run=number,
                    until=goal,
                )
                for problem, parameters, found in going
            ]
            done = run_experiments(experiments, jobs=self.jobs, out=self.folder)
            for (_, _, found), results in zip(going, done, strict=True):
                found.append(float(results.values(f"{goal}_at")[0]))
        return list(map(middle, times))
