"""The thread that decides what is worked on next, and gives it a thread of its own."""

import contextvars
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from autoresearch_app.github.api import TIMEOUT_SECONDS
from autoresearch_app.ledger import Lease, Ledger
from autoresearch_app.ledger.journal import LEASE_SECONDS
from autoresearch_app.server import webhook_priority
from autoresearch_app.server.logs import logging_errors
from autoresearch_app.server.workers import Workers

THREADS = 8
THREADS_PER_ACCOUNT = 4
SLOW_SECONDS = 1.0

IDLE_SECONDS = 0.5  # how soon something is noticed that became due by the clock, or in another process
RENEW_SECONDS = LEASE_SECONDS / 4
DRAIN_SECONDS = 5  # container runtimes kill after ten
SEARCHES_AT_ONCE = 4
THE_APP = ""  # in place of an account


@dataclass(eq=False)
class Task:
    account: str
    lease: Lease | None  # a search for runs has none
    began: float = field(default_factory=time.monotonic)


class WorkerThreads:
    """A slow task counts only against its own account, so it never keeps another account's from starting."""

    def __init__(self, on_done: Callable[[], None]) -> None:
        self._on_done = on_done
        self._tasks: dict[Task, threading.Thread] = {}

    @property
    def tasks(self) -> list[Task]:
        return list(self._tasks)

    def has_room(self) -> bool:
        recently = time.monotonic() - SLOW_SECONDS
        return sum(task.began > recently for task in self.tasks) < THREADS

    def busy_accounts(self) -> set[str]:
        passes = Counter(task.account for task in self.tasks if task.lease)
        return {account for account, count in passes.items() if count >= THREADS_PER_ACCOUNT}

    def searching(self) -> set[str]:
        return {task.account for task in self.tasks if not task.lease}

    def start(self, task: Task, work: Callable[[], object]) -> None:
        def run() -> None:
            with logging_errors():
                work()
            del self._tasks[task]
            self._on_done()

        # The context holds the connections to GitHub.
        thread = threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True)
        self._tasks[task] = thread
        try:
            thread.start()
        except RuntimeError:  # no thread to be had: the lease must be left to run out
            del self._tasks[task]
            raise

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for task, thread in self._tasks.copy().items():
            if task.lease:
                thread.join(max(deadline - time.monotonic(), 0))


class Scheduler:
    def __init__(
        self,
        ledger: Ledger,
        workers: Workers,
        threads: WorkerThreads,
        *,
        poll_seconds: float,
        sweep_seconds: float,
    ) -> None:
        self._ledger = ledger
        self._workers = workers
        self._poll_seconds = min(poll_seconds, sweep_seconds)
        self._sweep_seconds = sweep_seconds
        self._threads = threads
        self._served: set[str] = set()
        self._periodic_at = self._renew_at = 0.0
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def is_working(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @contextmanager
    def running(self) -> Iterator[None]:
        # Deliveries may have been lost while no server was up.
        self._ledger.schedule.assume_webhooks_lost()
        self._ledger.schedule.bring_forward()
        self._thread = threading.Thread(target=contextvars.copy_context().run, args=[self._loop], daemon=True)
        self._thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._workers.wake()
            try:
                self._thread.join(IDLE_SECONDS * 2)
                self._threads.wait(DRAIN_SECONDS)
            finally:
                self._give_back()

    def _loop(self) -> None:
        while not self._stopping.is_set():
            self._workers.news.clear()
            with logging_errors():
                if time.monotonic() >= self._periodic_at:
                    try:
                        self.do_periodic_work()
                    finally:  # counted from its end, or slow periodic work would leave no time for runs
                        self._periodic_at = time.monotonic() + IDLE_SECONDS
                while self._has_room():
                    webhook_priority.wait_for_deliveries()
                    if not self.start_next_run():
                        break
            self._workers.news.wait(max(self._periodic_at - time.monotonic(), 0))

    def _has_room(self) -> bool:
        """Under a steady load there is always another run, so periodic work must be able to break in."""
        return (
            self._threads.has_room() and time.monotonic() < self._periodic_at and not self._stopping.is_set()
        )

    def start_next_run(self) -> bool:
        """False if none is due. Accounts take turns, so that none waits behind another's backlog."""
        busy = self._threads.busy_accounts()
        leases = self._ledger.take_due(1, skip_accounts=busy | self._served)
        if not leases and self._served - busy:
            self._served.clear()
            leases = self._ledger.take_due(1, skip_accounts=busy)
        for lease in leases:
            self._served.add(lease.run.account)
            self._threads.start(Task(lease.run.account, lease), partial(self._workers.process_run, lease))
        return bool(leases)

    def do_periodic_work(self) -> None:
        """Renew leases, poll runs, and search for new ones, as far as it is time for each."""
        schedule, threads = self._ledger.schedule, self._threads
        if time.monotonic() >= self._renew_at:  # a pass that waits for a model writes nothing meanwhile
            self._ledger.renew([task.lease for task in threads.tasks if task.lease])
            self._renew_at = time.monotonic() + RENEW_SECONDS
        if schedule.claim("poll", self._poll_seconds):
            schedule.poll(self._poll_seconds, self._sweep_seconds)
        if THE_APP not in threads.searching() and schedule.claim("installations", self._sweep_seconds):
            threads.start(Task(THE_APP, None), self._workers.list_installations)
        for _ in range(SEARCHES_AT_ONCE):
            if search := schedule.take_search(self._sweep_seconds, skip_accounts=threads.searching()):
                threads.start(Task(search.account, None), partial(self._workers.search, search))
            else:
                break

    def _give_back(self) -> None:
        """A write may still be on its way, so the next holder waits until it has landed or timed out."""
        for task in self._threads.tasks:
            if task.lease:
                with logging_errors():
                    self._ledger.release(task.lease, TIMEOUT_SECONDS)
