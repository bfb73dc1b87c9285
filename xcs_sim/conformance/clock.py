"""The search's time limit, and a guard against a learner that never returns."""

import signal
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType

# Without a budget, the limit is in CPU seconds, so that a busy machine gets the same result.
DEFAULT_SECONDS = 170
HANG_SECONDS = 30.0
_TICKS = 60


# Neither is an Exception, so that a learner's own `except` lets them through.
class OutOfTime(BaseException):
    pass


class Hung(BaseException):
    """Its message is the place in the user's code."""


class Clock:
    def __init__(self, budget: float | None) -> None:
        self._now = time.process_time if budget is None else time.monotonic
        self._end = self._now() + (DEFAULT_SECONDS if budget is None else budget)
        self._silent_ticks = 0

    def pulse(self) -> None:
        self._silent_ticks = 0
        if self._now() > self._end:
            raise OutOfTime

    @contextmanager
    def guarding(self, paths: Collection[str]) -> Iterator[None]:
        """Interrupt Python code that gives no pulse. It takes the main thread of a Unix system."""

        def tick(_: int, frame: FrameType | None) -> None:
            self._silent_ticks += 1
            if self._silent_ticks > _TICKS:
                self._silent_ticks = 0
                own = [(f.f_code, n) for f, n in walk_stack(frame) if f.f_code.co_filename in paths]
                places = [f"{code.co_name} ({code.co_filename}, line {n})" for code, n in own[:3]]
                raise Hung(", called by ".join(places) or "the learner")
            if self._silent_ticks > 1 and self._now() > self._end:
                raise OutOfTime

        if threading.current_thread() is not threading.main_thread() or not hasattr(
            signal, "setitimer"
        ):
            yield
            return
        earlier = signal.signal(signal.SIGVTALRM, tick)
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS / _TICKS, HANG_SECONDS / _TICKS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, earlier)
