"""The one way in which the judge and the audit have a model asked."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

from autoresearch_app.llm import Model

POLL_SECONDS = 0.5

T = TypeVar("T")


@dataclass(frozen=True)
class Call(Generic[T]):
    ask: Callable[[Model], T]  # it reads and writes nothing of the run, so it needs no lock
    label: str  # for a line of progress
    not_before: float = 0  # in seconds since the epoch

    def wait(
        self, model: Model, progress: Callable[[str], None], give_up: Callable[[], bool] = lambda: False
    ) -> T | None:
        """For a command, which waits for the result. None if `give_up` said so first."""
        while not give_up():
            if (seconds := self.not_before - time.time()) <= 0:
                break
            progress(f"The model failed. Asking again in {seconds:.0f} s")
            time.sleep(min(seconds, POLL_SECONDS))
        else:
            return None
        progress(self.label)
        result: Future[T] = Future()

        def ask() -> None:
            try:
                result.set_result(self.ask(model))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()  # an executor's thread would hold up the exit
        while not wait([result], POLL_SECONDS).done:
            if give_up():
                return None
        return result.result()
