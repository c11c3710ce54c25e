"""The server's own scheduler, stepped by the caller."""

from autoresearch_app.server.logs import logging_errors
from autoresearch_app.server.scheduler import Scheduler, WorkerThreads
from autoresearch_app.server.settings import Settings
from autoresearch_app.server.workers import Workers

INTERVALS = {name: Settings.model_fields[name].default for name in ("poll_seconds", "sweep_seconds")}


class CallersThread(WorkerThreads):
    def start(self, task, work):
        with logging_errors():
            work()


def stepped_scheduler(ledger, installations, **options):
    workers = Workers(ledger, installations, **options)
    return Scheduler(ledger, workers, CallersThread(workers.wake), **INTERVALS)
