"""Calling the engine on this machine."""

import tempfile
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from autoresearch_action import engine
from autoresearch_action.config import Config
from autoresearch_action.job import Job
from autoresearch_action.verdict import Verdict
from autoresearch_app.local.state_folder import cache_folder
from autoresearch_app.run.reasons import Reason

if TYPE_CHECKING:
    from autoresearch_action.workspace.sides import Workspace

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
    if verdict.reason != Reason.CANCELLED:
        return verdict
    if cancel.is_set():
        return None
    raise KeyboardInterrupt


def workspace_at(
    root: Path, commit: str, config: Config, progress: Callable[[str], None], *, no_sandbox: bool
) -> AbstractContextManager["Workspace"]:
    """The commit, set up as for a job, for a command that runs things in it by itself."""
    from autoresearch_action.recording.recorder import JobRecorder
    from autoresearch_action.workspace.sides import open_workspace

    recorder = JobRecorder(Job(anchor=commit, baseline=commit, candidate=commit), progress)
    return open_workspace(
        root.resolve(),
        commit,
        config,
        recorder,
        cache=cache_folder(),
        no_sandbox=no_sandbox,
        cancel=threading.Event(),
    )


def why_no_sandbox() -> str | None:
    from autoresearch_action.workspace import sandbox as sandboxes

    with tempfile.TemporaryDirectory(prefix="autoresearch-") as scratch:
        return sandboxes.why_no_bubblewrap(Path(scratch))
