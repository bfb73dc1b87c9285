"""Computing runs in other processes, on this machine or on a cluster."""

import pickle
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from xcs_sim.experiments.executors import Batches, PlannedRun, Tick, collect, simulate
from xcs_sim.learners.sources import pickled
from xcs_sim.runs.results import RunResult
from xcs_sim.runs.running import ENGINE
from xcs_theory.errors import InputError

SAME_XCSLAB = "install the same xcslab for every worker"
# So that a worker does not outlive a command that was killed.
_IDLE_SECONDS = 10

_unpickled = lru_cache(maxsize=4)(pickle.loads)


def shared_part(plan: PlannedRun) -> bytes:
    """What all the runs of an experiment have in common."""
    try:
        return pickled((plan.setup, plan.holdout))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"{plan.setup.parameters.learner} cannot be sent to another process ({error}); name it "
            "as FILE.py:CLASS, or run it here with jobs=1"
        ) from error


def simulate_on_worker(engine: str, shared: bytes, *fields: Any) -> RunResult:
    if engine != ENGINE:
        raise InputError(
            f"a worker has version {ENGINE} of the simulator's engine, but the coordinator has "
            f"{engine}; {SAME_XCSLAB}"
        )
    setup, holdout = _unpickled(shared)
    return simulate(PlannedRun(0, setup, *fields)._replace(holdout=holdout))


def reported(
    planned: Sequence[PlannedRun], submit: Callable[[PlannedRun], Any], window: int, tick: Tick
) -> Batches:
    """Another process cannot tell of its progress, so each run counts when it ends."""
    for batch in collect(iter(planned), submit, window):
        tick(sum(result.trials for _, result in batch))
        yield batch


def on_processes(planned: Sequence[PlannedRun], jobs: int, tick: Tick) -> Batches:
    """For plain Python, which threads cannot run side by side. Unlike `multiprocessing`, loky does
    not run the user's script again in each worker."""
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    # loky replaces a worker that was idle or has grown large, and no run is lost by that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    pool = ProcessPoolExecutor(min(jobs, len(planned)), timeout=_IDLE_SECONDS)
    shared: dict[int, bytes] = {}

    def submit(plan: PlannedRun) -> Any:
        if plan.arm not in shared:
            shared.clear()
            shared[plan.arm] = shared_part(plan)
        return pool.submit(simulate_on_worker, ENGINE, shared[plan.arm], *plan[2:-1])

    try:
        yield from reported(planned, submit, 2 * jobs, tick)
    except BrokenProcessPool:
        names = " or ".join(sorted({str(plan.setup.parameters.learner) for plan in planned}))
        raise InputError(
            f"a process that ran {names} crashed or was killed; use --jobs 1 to run it in the "
            "main process and see why"
        ) from None
    finally:
        pool.shutdown(kill_workers=True)
