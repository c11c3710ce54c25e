"""Webhooks go first: GitHub never sends one again, while a pass over a run can wait.

Threads share one interpreter. A delivery needs it a dozen times, and would queue behind every pass each time.
"""

import threading
import time

PAUSE_SECONDS = 0.02  # even in a flood, passes make 50 requests a second

_delivered = threading.Event()
_one_at_a_time = threading.Lock()


def note_delivery() -> None:
    _delivered.set()


def wait_for_deliveries() -> None:
    """For passes, outside any transaction. While deliveries keep coming, they go on one at a time."""
    with _one_at_a_time:
        if _delivered.is_set():
            _delivered.clear()
            time.sleep(PAUSE_SECONDS)
