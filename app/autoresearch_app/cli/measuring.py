"""Calling the engine on this machine."""

import threading
from collections.abc import Callable
from pathlib import Path

from autoresearch_action import engine
from autoresearch_action.job import Job
from autoresearch_action.verdict import Verdict
from autoresearch_app.state_home import cache_folder

LOOK_SECONDS = 0.2


def measure(
    root: Path,
    progress: Callable[[str], None],
    job: Job,
    give_up: Callable[[], bool] = lambda: False,
    *,
    no_sandbox: bool,
) -> Verdict | None:
    """The job's verdict, or None if `give_up` said so first."""
    cancel, done = threading.Event(), threading.Event()

    def watch() -> None:
        while not give_up():
            if done.wait(LOOK_SECONDS):
                return
        cancel.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        verdict = engine.evaluate(
            root, job, no_sandbox=no_sandbox, cache=cache_folder(), progress=progress, cancel=cancel
        )
    finally:
        done.set()
    if verdict.reason != "cancelled":
        return verdict
    if cancel.is_set():
        return None
    raise KeyboardInterrupt
