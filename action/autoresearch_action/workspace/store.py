"""The folder in which jobs work and keep the results of `setup` for each other."""

import contextlib
import fcntl
import os
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from autoresearch_action.verdict import Cancelled
from autoresearch_action.workspace.layers import remove
from autoresearch_action.workspace.locks import try_lock

SNAPSHOTS_KEPT = 4


class Store:
    """Whoever uses a folder of the store holds a lock on it, which a killed job loses by itself."""

    def __init__(self, root: Path, cancel: threading.Event) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.cancel = cancel

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        with contextlib.ExitStack() as held:
            with self.locked(self.root, fcntl.LOCK_EX):
                self._prune()
                folder = Path(tempfile.mkdtemp(prefix="job-", dir=self.root))
                held.enter_context(self.locked(folder, fcntl.LOCK_SH))
            held.callback(remove, folder)
            yield folder

    @contextlib.contextmanager
    def entry(self, key: str) -> Iterator[Path]:
        folder = self.root / f"setup-{key}"
        with contextlib.ExitStack() as held:
            with self.locked(self.root, fcntl.LOCK_EX):
                for lock in ("turn", "users"):
                    (folder / lock).mkdir(parents=True, exist_ok=True)
                os.utime(folder)
                held.enter_context(self.locked(folder, fcntl.LOCK_SH))
            yield folder

    @contextlib.contextmanager
    def locked(self, folder: Path, how: int) -> Iterator[None]:
        fd = os.open(folder, os.O_RDONLY)
        try:
            while not try_lock(fd, how):
                if self.cancel.wait(0.05):
                    raise Cancelled
            yield
        finally:
            os.close(fd)

    def is_unused(self, folder: Path) -> bool:
        fd = os.open(folder, os.O_RDONLY)
        try:
            return try_lock(fd, fcntl.LOCK_EX)
        finally:
            os.close(fd)

    def _prune(self) -> None:
        entries = sorted(self.root.glob("setup-*"), key=lambda folder: -folder.stat().st_mtime)
        for folder in (*self.root.glob("job-*"), *entries[SNAPSHOTS_KEPT:]):
            with contextlib.suppress(FileNotFoundError):  # a job may be removing its own
                fd = os.open(folder, os.O_RDONLY)
                if try_lock(fd, fcntl.LOCK_EX):
                    (folder / "ready").unlink(missing_ok=True)
                    remove(folder)
                os.close(fd)
