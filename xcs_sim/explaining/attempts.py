"""Whether runs succeed. Each ends as soon as it has, and its work is counted."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from xcs_sim.experiments.experiment import Experiment
from xcs_sim.explaining.probe import Probe
from xcs_sim.explaining.votes import Votes
from xcs_sim.explaining.watching import Tick, plain_setup, stretches
from xcs_sim.kernel.runtime.structs import NONE
from xcs_sim.kernel.state import CURVES
from xcs_sim.layout import SOLVED_RIGHT, WINDOW
from xcs_sim.runs.results import RunResult
from xcs_sim.runs.running import Run

# A run can be solved, and yet never answer a rare class. So it needs this share of each class.
CLASS_RIGHT = 0.8
# Answers to a rare class come and go, so a run stops early only after so many good looks in a row.
_GOOD_LOOKS = 3

Item = TypeVar("Item")
Made = TypeVar("Made")


class Outcome(NamedTuple):
    """`loss` says how far a run was from the optimum after its `trials`: 1 is as far as acting at
    random in a sequential problem, or being always wrong. `work` is as `Meter` counts it."""

    succeeded_at: int | None
    trials: int
    loss: float
    work: float


def has_rare_class(probe: Probe) -> bool:
    """Whether a solved run could still be right on less than CLASS_RIGHT of some class."""
    shares = probe.weights @ probe.best
    allowed = (1 - SOLVED_RIGHT / WINDOW) / (1 - CLASS_RIGHT)
    return not probe.problem.transitions and bool(shares[shares > 0].min() < allowed)


def attempt(
    experiment: Experiment, probe: Probe, number: int, allowance: float, tick: Tick
) -> Outcome:
    """Make a run until it succeeds, it ends, or its work passes the `allowance`."""
    run, goal = Run(plain_setup(experiment), experiment.seed, number), experiment.until or "solved"
    by_class = goal == "solved" and has_rare_class(probe)
    meter, good_since = Meter(run), list[int]()
    for _ in stretches(run, experiment.trials, experiment.until if by_class else goal, tick):
        meter.note_stretch()
        if (reached_at := int(run.measures.tally[f"{goal}_at"])) != NONE:
            if not by_class:
                return Outcome(reached_at, run.trial, 0.0, meter.work)
            is_good = np.nanmin(meter.votes(probe).by_class()) >= CLASS_RIGHT
            good_since = [*good_since, run.trial] if is_good else []
        if len(good_since) == _GOOD_LOOKS or (meter.work > allowance and not good_since):
            break
    if good_since:
        return Outcome(good_since[0], run.trial, 0.0, meter.work)
    if probe.problem.transitions:
        scale = run.setup.scale
        recent = run.measures.tally.recent_total / min(run.trial, scale.window)
        loss = float(abs(recent - scale.optimal) / (scale.unit or 1))
    else:
        loss = 1 - float(np.nanmean(meter.votes(probe).by_class()))
    return Outcome(None, run.trial, loss, meter.work)


def succeeded(experiment: Experiment, probe: Probe, result: RunResult) -> bool:
    """The same test, for the finished run of an outside learner."""
    if experiment.until == "mastered":
        return result.mastered_at is not None
    shares = [share for share in result.class_performance or () if share is not None]
    if not shares and result.classifiers is not None and has_rare_class(probe):
        by_class = Votes.of_result(probe, experiment.parameters, result).by_class()
        shares = [float(np.nanmin(by_class))]
    return result.solved_at is not None and min(shares, default=1) >= CLASS_RIGHT


class Meter:
    """Counts a run's work from what the run did, so that no answer depends on a clock.

    The constants were fitted to the kernel's times on 75 cases, so that work is CPU seconds to
    within a factor of about two.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._steps, self._new_rules = run, 0, 0
        self.work = 1e-9 * (2_000_000 + 200 * len(run.env.inputs))

    def note_stretch(self) -> None:
        run, status, tally = self._run, self._run.pop.status, self._run.measures.tally
        problem, steps = run.setup.problem, int(status.clock) - self._steps
        new_rules = int(status.coverings + 2 * status.ga_calls) - self._new_rules
        self._steps, self._new_rules = self._steps + steps, self._new_rules + new_rules
        # The gradient's mean is 1 / the size of an action set.
        if tally.explore_sets:
            set_size = tally.explore_sets / tally.gradient_sum
        else:
            set_size = 1 / run.curves[-1][-1, CURVES.index("gradient")]
        matching, making = (0.06, 37) if problem.space.ordered else (0.016, 2)
        a_step = 70 + set_size * (13 + 7 * problem.actions)
        a_step += matching * status.macro_count * problem.length
        if "deletion" in run.setup.parameters.plug_ins:
            making += 2 * status.macro_count / problem.length
        self.work += 1.5e-9 * float(steps * a_step + new_rules * (190 + making * problem.length))

    def votes(self, probe: Probe) -> Votes:
        votes = Votes.of_run(probe, self._run)
        a_pair = 1 + probe.problem.length * probe.problem.space.ordered
        pairs = len(probe.inputs) * len(votes.rules)
        self.work += 1e-9 * (500_000 + a_pair * pairs + 50 * len(votes.row))
        return votes


@dataclass
class Workers:
    """Threads for runs. Results keep their order, so none depends on the number of threads."""

    pool: ThreadPoolExecutor
    stop: threading.Event = field(default_factory=threading.Event)

    def tick(self, _: int) -> None:
        if self.stop.is_set():
            raise CancelledError

    def map(self, job: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
        return list(self.pool.map(job, items))

    def attempts(
        self, probe: Probe, runs: Iterable[tuple[Experiment, int]], allowance: float = math.inf
    ) -> list[Outcome]:
        """`runs` pairs an experiment with the number of one of its runs."""
        return self.map(lambda run: attempt(run[0], probe, run[1], allowance, self.tick), runs)


@contextmanager
def workers(threads: int) -> Iterator[Workers]:
    started = Workers(ThreadPoolExecutor(threads))
    try:
        yield started
    finally:
        started.stop.set()
        started.pool.shutdown(wait=False, cancel_futures=True)
