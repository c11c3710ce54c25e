"""The kernel's file locks, which die with their holders."""

import fcntl
from typing import IO


def try_lock(file: int | IO[str], how: int = fcntl.LOCK_EX) -> bool:
    """Take the lock if that needs no waiting. Closing the file gives it back."""
    try:
        fcntl.flock(file, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
