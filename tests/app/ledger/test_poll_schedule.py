from collections import Counter

from autoresearch_app.ledger.scheduling import LATELY_SECONDS, SearchPage
from autoresearch_app.rules import branch
from autoresearch_app.run.records import Commit
from autoresearch_app.run.state import Notification, Policy, RepositoryAddress
from tests.app.ledger.conftest import RUN, served


def stir(ledger, run):
    lease = ledger.take_over(ledger.register(run))
    ledger.journal(lease).store(branch.begin(Commit(sha="c", tree="t", parents=(), message=""), Policy()))
    ledger.release(lease)


def looks_in_a_minute(ledger, now):
    looks = Counter()
    for _ in range(12):
        now[0] += 5
        ledger.schedule.poll(5, 60)
        looks.update((run.account, run.number) for run in served(ledger))
    return looks


def test_each_turn_goes_to_one_replica(ledger, replica, now):
    ledger.schedule.set_accounts(["acme"])
    for _ in range(2):
        assert [side.schedule.claim("poll", 60) for side in (replica, ledger)] == [True, False]
        assert [side.schedule.take_search(60) for side in (ledger, replica)] == [SearchPage("acme", 1), None]
        now[0] += 60
    ledger.schedule.set_next_page(SearchPage("acme", 2))
    assert replica.schedule.take_search(60) == SearchPage("acme", 2)
    ledger.schedule.bring_forward("acme")
    assert replica.schedule.take_search(60) == SearchPage("acme", 2)
    ledger.schedule.set_accounts([])
    assert replica.schedule.take_search(0) is None


def test_a_run_is_polled_often_only_while_it_is_active_and_no_webhook_comes(ledger, now):
    stir(ledger, RUN)
    assert looks_in_a_minute(ledger, now).total() == 12
    ledger.mark_notified(
        Notification(
            repository_address=RepositoryAddress(repository="1", account="acme", address={}), number=7
        )
    )
    served(ledger)
    assert looks_in_a_minute(ledger, now).total() == 1
    ledger.schedule.assume_webhooks_lost()
    assert looks_in_a_minute(ledger, now).total() == 12
    now[0] += LATELY_SECONDS
    assert looks_in_a_minute(ledger, now).total() == 1


def test_polling_has_a_ceiling_in_each_account_and_comes_round_to_every_run(ledger, now):
    for number in range(100, 120):
        stir(ledger, RUN.but(number=number))
    for number in range(200, 260):
        ledger.register(RUN.but(number=number))
    stir(ledger, RUN.but(repository="2", account="other"))
    served(ledger)
    now[0] += 60

    looks = looks_in_a_minute(ledger, now)
    assert looks.pop(("other", 7)) == 12
    assert looks.total() == 132
    assert min(looks["acme", number] for number in range(100, 120)) == 4
    assert len(looks + looks_in_a_minute(ledger, now)) == 82


def test_a_resting_account_is_neither_polled_nor_swept(ledger, now):
    stir(ledger, RUN)
    ledger.schedule.set_accounts(["acme"])
    ledger.schedule.pause_polling("acme", 61)
    assert (looks_in_a_minute(ledger, now).total(), ledger.schedule.take_search(0)) == (0, None)
    assert (looks_in_a_minute(ledger, now).total(), ledger.schedule.take_search(0)) == (
        12,
        SearchPage("acme", 1),
    )
