"""Computing runs on a Dask cluster."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from xcs_sim.experiments.executors import Batches, PlannedRun, Tick
from xcs_sim.experiments.workers import SAME_XCSLAB, reported, shared_part
from xcs_sim.runs.running import ENGINE
from xcs_theory.errors import InputError

_CONNECT_SECONDS, _RUNS_IN_FLIGHT = 10, 4096


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """Dask logs a traceback for each failure that we then report in a line."""
    names = [
        name for name in list(logging.root.manager.loggerDict) if name.startswith("distributed")
    ]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def on_dask(planned: Sequence[PlannedRun], address: str, tick: Tick) -> Batches:
    try:
        from distributed import Client
        from distributed.comm.addressing import resolve_address
    except ImportError:
        raise InputError('--scheduler needs Dask: in a clone, pip install ".[dask]"') from None
    connect: Any = Client

    # Tasks hold only bytes and a local function, which travels as code. So the scheduler needs no
    # xcslab, and a worker with none fails the run, where it would otherwise die without a word.
    def task(*arguments: Any) -> Any:
        from xcs_sim.experiments.workers import simulate_on_worker

        return simulate_on_worker(*arguments)

    # A setup is a task, not scattered data, so that Dask can make it again if its worker is lost.
    setups: dict[int, Any] = {}

    def submit(plan: PlannedRun) -> Any:
        if plan.arm not in setups:
            setups.clear()
            setups[plan.arm] = client.submit(bytes, shared_part(plan), pure=False)
        return client.submit(task, ENGINE, setups[plan.arm], *plan[2:-1], pure=False)

    with _without_dask_logs():
        try:
            resolve_address(address)  # a Client with a malformed address hangs as it closes
            client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        with client:
            try:
                yield from reported(planned, submit, _RUNS_IN_FLIGHT, tick)
            except InputError:
                raise
            except Exception as error:  # a cluster's failures come as errors of many kinds
                raise _explained(error, address, client.status == "running") from error


def _explained(error: BaseException, address: str, connected: bool) -> InputError:
    if not connected or isinstance(error, OSError):
        return InputError(
            f"the Dask scheduler at {address} stopped answering; start one and run the command "
            "again, and it will continue from the stored runs"
        )
    while error.__cause__:
        error = error.__cause__
    return InputError(
        f"the Dask cluster at {address} failed a run ({type(error).__name__}: {str(error)[:200]}); "
        f"{SAME_XCSLAB}, or see its logs"
    )
