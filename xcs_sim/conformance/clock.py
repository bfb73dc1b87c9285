"""The search's time limit, and a guard against a learner that never returns."""

import signal
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from inspect import currentframe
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
        # For each frame of the learner's code, how many ticks in a row found it on the stack.
        self._ages: dict[FrameType, int] = {}

    def pulse(self) -> None:
        self._ages = {}
        if self._now() > self._end:
            raise OutOfTime

    @contextmanager
    def guarding(self, paths: Collection[str]) -> Iterator[None]:
        """Interrupt a call into these files that does not return.

        Only the time within one such call counts, so slow work elsewhere accuses nobody. It takes
        the main thread of a Unix system.
        """

        # The search may itself be called from the learner's file, as by a script or a test.
        callers = {each for each, _ in walk_stack(currentframe())}

        def tick(_: int, frame: FrameType | None) -> None:
            stack = (each for each, _ in walk_stack(frame) if each not in callers)
            own = [each for each in stack if each.f_code.co_filename in paths]
            ages = self._ages = {each: self._ages.get(each, 0) + 1 for each in own}
            oldest = max(ages.values(), default=0)
            if oldest > _TICKS:
                # A loop may begin late in the call. The functions that it calls come and go.
                stuck = [each for each in own if ages[each] > _TICKS // 2]
                self._ages = {}
                raise Hung(", called by ".join(map(_place, stuck[:3])))
            if oldest > 1 and self._now() > self._end:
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


def _place(frame: FrameType) -> str:
    return f"{frame.f_code.co_name} ({frame.f_code.co_filename}, line {frame.f_lineno})"
