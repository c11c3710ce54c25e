"""A limit on work done in this process."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class OutOfTime(Exception):
    """The time is spent."""


class TimeLimit:
    """Processor time, to be spent over several blocks. Only a signal can stop a regular expression.

    Outside the main thread there are no signals, so a block that has begun runs to its end.
    """

    def __init__(self, seconds: float) -> None:
        self._left = seconds

    @contextmanager
    def running(self) -> Iterator[None]:
        main = threading.current_thread() is threading.main_thread()
        start = time.process_time()
        if main:
            previous = signal.signal(signal.SIGVTALRM, self._expire)
            signal.setitimer(signal.ITIMER_VIRTUAL, max(self._left, 0.001), 0.1)
        try:
            yield
        finally:
            if main:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                signal.signal(signal.SIGVTALRM, previous)
            self._left -= time.process_time() - start

    @property
    def spent(self) -> bool:
        return self._left <= 0

    def _expire(self, *_: object) -> None:
        raise OutOfTime
