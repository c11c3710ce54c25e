"""Ending a local job ahead of `stop --force`, which takes a second to load the ledger's libraries.

The brake is a lock, so it dies with its holder: if the stop is never recorded, the job begins again.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autoresearch_action.workspace.locks import try_lock

_FILE = "brake.lock"


@contextmanager
def applied(folder: Path) -> Iterator[None]:
    with (folder / _FILE).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_applied(folder: Path) -> bool:
    with (folder / _FILE).open("w") as file:
        return not try_lock(file, fcntl.LOCK_SH)
