"""A ledger on each database, with a clock that tests move."""

from contextlib import closing

import pytest

from autoresearch_app.ledger import Ledger
from autoresearch_app.run.state import Run

RUN = Run(repository="1", number=7, tag="t", base_branch="main", account="acme")


@pytest.fixture
def now():
    return [1e9]


@pytest.fixture
def ledger(database_url, now):
    with closing(Ledger.open(database_url, lambda: now[0])) as ledger:
        ledger.register(RUN)
        yield ledger


@pytest.fixture
def replica(ledger, database_url, now):
    with closing(Ledger.open(database_url, lambda: now[0])) as replica:
        yield replica


def served(ledger):
    """Take and give back all that is due, and return the runs."""
    leases = ledger.take_due(999)
    for lease in leases:
        ledger.release(lease)
    return [lease.run for lease in leases]
