"""Who is at work in a checkout. The locks are the kernel's, so they die with their holders."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autoresearch_action.workspace.locks import try_lock
from autoresearch_app.errors import UserError

# A daemon that git or a hook has started may hold an orphan's lock for good.
ORPHAN_SECONDS = 10


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Be the checkout's one loop, and let the git commands of a killed one finish."""
    with (folder / "owner.lock").open("w") as owner:
        if not try_lock(owner):
            raise UserError(
                "Another `autoresearch submit` or `start` is at work in this checkout. Wait for it, "
                "or give each agent a checkout and a run of its own.",
                "busy",
            )
        with (folder / "git.lock").open("w") as orphans:
            deadline = time.monotonic() + ORPHAN_SECONDS
            while not try_lock(orphans) and time.monotonic() < deadline:
                time.sleep(0.02)
        (folder / "git.lock").unlink()
        yield


@contextmanager
def changing(folder: Path) -> Iterator[int]:
    """A descriptor for a git command to inherit, by which the next owner knows that it is still running."""
    with (folder / "git.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield file.fileno()
        fcntl.flock(file, fcntl.LOCK_UN)
