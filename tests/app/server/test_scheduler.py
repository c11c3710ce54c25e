"""The real threads, over passes that a test holds up."""

import threading
import time
from contextlib import closing, contextmanager

import pytest

from autoresearch_app.ledger import Ledger
from autoresearch_app.server import scheduler
from tests.app.ledger.conftest import RUN
from tests.serving import wait_for


class HeldWorkers:
    """A pass over a run of an account named `slow...` lasts until `go` is set."""

    def __init__(self, ledger):
        self.ledger, self.begun, self.threads = ledger, [], []
        self.news, self.go = threading.Event(), threading.Event()
        self.wake = self.news.set

    def process_run(self, lease):
        self.threads.append(threading.current_thread())
        self.begun.append(lease.run.account)
        if lease.run.account.startswith("slow"):
            self.go.wait(60)
        self.ledger.release(lease)

    def list_installations(self):
        return []


@pytest.fixture
def now():
    return [1e9]


@pytest.fixture
def workers(now, monkeypatch):
    monkeypatch.setattr(scheduler, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(scheduler, "DRAIN_SECONDS", 0.05)
    with closing(Ledger.open("sqlite://", lambda: now[0])) as ledger:
        workers = HeldWorkers(ledger)
        yield workers
        workers.go.set()
        for thread in workers.threads:
            thread.join()


@contextmanager
def running(workers, **runs):
    for account, count in runs.items():
        for number in range(count):
            workers.ledger.register(RUN.but(repository=account, account=account, number=number))
    threads = scheduler.WorkerThreads(workers.wake)
    with scheduler.Scheduler(workers.ledger, workers, threads, poll_seconds=1e6, sweep_seconds=1e6).running():
        yield


def test_installations_that_hang_hold_a_few_threads_each_and_stall_nobody(workers, monkeypatch):
    monkeypatch.setattr(scheduler, "SLOW_SECONDS", 0.05)
    with running(workers, slow1=9, slow2=9, slow3=9):
        wait_for(lambda: len(workers.begun) == 3 * scheduler.THREADS_PER_ACCOUNT > scheduler.THREADS, 10)
        workers.ledger.register(RUN)
        wait_for(lambda: "acme" in workers.begun, 10)
        assert len(workers.begun) == 3 * scheduler.THREADS_PER_ACCOUNT + 1


def test_nobody_waits_behind_another_installations_backlog(workers):
    with running(workers, big=40, bigger=40, biggest=40, small=1):
        wait_for(lambda: len(workers.begun) == 121, 30)
    assert workers.begun.index("small") < 20


def test_runs_are_attended_when_a_distant_database_makes_the_chores_slow(workers, monkeypatch):
    monkeypatch.setattr(workers.ledger.schedule, "claim", lambda *_: time.sleep(scheduler.IDLE_SECONDS))
    with running(workers, far=2):
        wait_for(lambda: workers.begun == ["far", "far"], 5)


def test_a_long_pass_keeps_its_lease_until_shutdown_gives_it_back(workers, now, monkeypatch):
    monkeypatch.setattr(scheduler, "RENEW_SECONDS", 0)
    ledger, renewals = workers.ledger, []
    monkeypatch.setattr(ledger, "renew", lambda leases: renewals.append(Ledger.renew(ledger, leases)))
    with running(workers, slow=1):
        wait_for(lambda: workers.begun, 10)
        for _ in range(2):
            now[0] += scheduler.LEASE_SECONDS - 1
            renewals.clear()
            wait_for(lambda: len(renewals) > 1, 10)
        assert (workers.begun, ledger.take_due(1)) == (["slow"], [])
    now[0] += scheduler.TIMEOUT_SECONDS
    assert len(ledger.take_due(1)) == 1
