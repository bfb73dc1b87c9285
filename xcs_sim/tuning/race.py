"""The runs of `tune`: a pilot, a race among candidates, and a final on fresh seeds."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean, median
from types import MappingProxyType
from typing import Any

from xcs_sim.experiments.batch import Results
from xcs_sim.experiments.experiment import Experiment
from xcs_sim.experiments.runner import OutOfTimeError
from xcs_sim.learners.parameters import Parameters
from xcs_sim.runs.results import RunResult
from xcs_sim.tuning.aim import Aim
from xcs_sim.tuning.space import MOST_GROWTH, Proposals

# A candidate has had this many runs after each stage. It goes on only while it leads.
STAGES = (1, 3, 6)
# The runs of a seed are numbered: the race's from 0, the pilot's and the final's from here.
_FIRST_PILOT, FIRST_FRESH = 100, 1000
_PILOT_RUNS, _PILOT_TRIALS, _PILOT_GROWTH = 3, 2000, 4
# A run lasts for this many times what the advice needs, which lets its population settle.
SETTLING = 3
_POINTS = 100


@dataclass(frozen=True)
class Candidate:
    """`loss` is the mean logarithm of its `runs`' costs, in which failures count heavily."""

    settings: Mapping[str, Any]
    runs: int
    loss: float


@dataclass(frozen=True)
class Track:
    """`run` takes experiments and a `deadline`. `advised` has the longest runs that the pilot may
    make. `width` is how many runs can go at once."""

    run: Callable[..., list[Results]]
    advised: Experiment
    aim: Aim
    width: int

    def planned(self, parameters: Parameters, trials: int, numbers: range) -> Experiment:
        return replace(
            self.advised,
            parameters=parameters,
            trials=trials,
            record_every=max(1, (trials + parameters.condensation_trials) // _POINTS),
            first_run=numbers.start,
            runs=len(numbers),
        )

    def pilot(self, deadline: float) -> int:
        """How long runs are to be. If the advice is not seen to reach the goal in time, they are
        as long as could be afforded."""
        most, afforded = self.advised.trials, min(_PILOT_TRIALS, self.advised.trials)
        numbers = range(_FIRST_PILOT, _FIRST_PILOT + _PILOT_RUNS)
        with suppress(OutOfTimeError):
            for trials in _lengths(afforded, most):
                plan = self.planned(self.advised.parameters, trials, numbers)
                (done,) = self.run([replace(plan, until=self.aim.goal)], deadline=deadline)
                if (needed := median(map(self.aim.time, done.runs))) < math.inf:
                    return 100 * math.ceil(SETTLING * needed / 100)
                afforded = trials
        return afforded

    def race(
        self,
        proposals: Proposals,
        build: Callable[[Mapping[str, Any]], Parameters],
        trials: int,
        deadline: float,
        most: float,
    ) -> list[Candidate]:
        """The candidates that were judged by the `deadline`, `most` at most, the advice first."""
        ceiling = trials * math.sqrt(MOST_GROWTH * self.advised.parameters.population_size)
        judged: list[Candidate] = []
        with suppress(OutOfTimeError):
            while len(judged) < most and time.monotonic() < deadline:
                count = int(min(self.width, most - len(judged))) if judged else 1
                tickets, settings = zip(*(proposals.ask() for _ in range(count)), strict=True)
                parameters = list(map(build, settings))
                losses: list[list[float]] = [[] for _ in tickets]
                bar = winner(judged).loss if judged else math.inf
                going, start = list(range(count)), 0
                for stage in STAGES:
                    plans = [
                        self.planned(parameters[i], trials, range(start, stage)) for i in going
                    ]
                    for i, done in zip(going, self.run(plans, deadline=deadline), strict=True):
                        losses[i] += [self.aim.loss(run, ceiling) for run in done.runs]
                    going, start = [i for i in going if fmean(losses[i]) < bar], stage
                    if not going:
                        break
                for ticket, own, found in zip(tickets, settings, losses, strict=True):
                    proposals.tell(ticket, fmean(found))
                    judged.append(Candidate(MappingProxyType(own), len(found), fmean(found)))
        return judged

    def final(
        self, entrants: Sequence[Parameters], trials: int, runs: int, deadline: float
    ) -> list[tuple[RunResult, ...]]:
        """Up to `runs` fresh runs of each, in rounds, so that the deadline leaves them as many."""
        found: list[tuple[RunResult, ...]] = [() for _ in entrants]
        numbers, step = range(FIRST_FRESH, FIRST_FRESH + runs), max(1, self.width // len(entrants))
        with suppress(OutOfTimeError):
            for start in range(0, runs, step):
                plans = [self.planned(e, trials, numbers[start : start + step]) for e in entrants]
                done = self.run(plans, deadline=deadline)
                found = [own + more.runs for own, more in zip(found, done, strict=True)]
        return found


def winner(candidates: Sequence[Candidate]) -> Candidate:
    return min((each for each in candidates if each.runs == STAGES[-1]), key=lambda each: each.loss)


def _lengths(trials: int, most: int) -> Iterator[int]:
    while trials < most:
        yield trials
        trials *= _PILOT_GROWTH
    yield most
