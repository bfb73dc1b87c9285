"""Computing runs on a Dask cluster."""

import io
import logging
import marshal
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType
from typing import Any

from xcs_sim.experiments.executors import Batches, PlannedRun, Tick, collect, simulate
from xcs_sim.runs.results import RunResult
from xcs_sim.runs.running import ENGINE
from xcs_theory.errors import InputError

_CONNECT_SECONDS, _RUNS_IN_FLIGHT = 10, 4096
_SAME_XCSLAB = "install the same xcslab for every worker"


def _pickled(value: Any) -> bytes:
    """A user's operator travels as code, since a worker may lack its file."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, CodeType):  # cloudpickle drops the file's name, which errors need
                return marshal.loads, (marshal.dumps(part),)
            return super().reducer_override(part)

    buffer = io.BytesIO()
    Pickler(buffer).dump(value)
    return buffer.getvalue()


_unpickled = lru_cache(maxsize=4)(pickle.loads)


def simulate_on_worker(engine: str, shared: bytes, *fields: Any) -> RunResult:
    if engine != ENGINE:
        raise InputError(
            f"a worker has engine {ENGINE} and the coordinator {engine}; {_SAME_XCSLAB}"
        )
    setup, holdout = _unpickled(shared)
    return simulate(PlannedRun(0, setup, *fields)._replace(holdout=holdout))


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
        from xcs_sim.experiments.cluster import simulate_on_worker

        return simulate_on_worker(*arguments)

    # A setup is a task, not scattered data, so that Dask can make it again if its worker is lost.
    setups: dict[int, Any] = {}

    def submit(plan: PlannedRun) -> Any:
        if plan.arm not in setups:
            setups.clear()
            shared = _pickled((plan.setup, plan.holdout))
            setups[plan.arm] = client.submit(bytes, shared, pure=False)
        return client.submit(task, ENGINE, setups[plan.arm], *plan[2:-1], pure=False)

    with _without_dask_logs():
        try:
            resolve_address(address)  # a Client with a malformed address hangs as it closes
            client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        with client:
            try:
                for batch in collect(iter(planned), submit, _RUNS_IN_FLIGHT):
                    tick(sum(result.trials for _, result in batch))
                    yield batch
            except InputError:
                raise
            except Exception as error:  # a cluster's failures come as errors of many kinds
                raise _explained(error, address, client.status == "running") from error


def _explained(error: BaseException, address: str, connected: bool) -> InputError:
    if not connected or isinstance(error, OSError):
        return InputError(
            f"the Dask scheduler at {address} stopped answering; start one and run the command "
            "again, which goes on from the stored runs"
        )
    while error.__cause__:
        error = error.__cause__
    return InputError(
        f"the Dask cluster at {address} failed a run ({type(error).__name__}: {str(error)[:200]}); "
        f"{_SAME_XCSLAB}, or see its logs"
    )
