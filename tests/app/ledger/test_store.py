from concurrent.futures import ThreadPoolExecutor

import pytest

from autoresearch_action.verdict import Verdict
from autoresearch_app.ledger import LeaseLost
from autoresearch_app.ledger.journal import LEASE_SECONDS
from autoresearch_app.rules import branch
from autoresearch_app.run.entries import Event
from autoresearch_app.run.records import Commit
from autoresearch_app.run.state import Notification, Policy, RepositoryAddress
from autoresearch_app.run.step import ExperimentCheck, KnownVerdict
from tests.app.ledger.conftest import RUN, served

HERE = RepositoryAddress(repository="1", account="acme", address={})


def test_registering_again_updates_the_address(ledger):
    run_id = ledger.register(RUN.but(address={"name": "renamed"}))
    assert ledger.find("1", number=7) == ledger.find("1", tag="t") == run_id
    assert [lease.run.address for lease in ledger.take_due(9)] == [{"name": "renamed"}]


def test_a_mark_made_during_a_lease_waits_for_its_release(ledger):
    (lease,) = ledger.take_due(9)
    ledger.mark_open_runs_due()
    assert ledger.take_due(9) == []
    ledger.release(lease, due_in=60)
    assert ledger.take_due(9, skip_accounts=["acme"]) == []
    assert len(ledger.take_due(9)) == 1


def test_a_run_can_be_put_off(ledger, now):
    ledger.release(ledger.take_due(1)[0], due_in=60)
    assert ledger.take_due(1) == []
    now[0] += 60
    assert len(ledger.take_due(1)) == 1


def test_an_expired_lease_is_taken_over_and_its_holder_shut_out(ledger, now):
    (stalled,) = ledger.take_due(1)
    now[0] += LEASE_SECONDS
    (fresh,) = ledger.take_due(1)
    with pytest.raises(LeaseLost):
        ledger.journal(stalled).renew()
    ledger.release(stalled)
    ledger.journal(fresh).renew()


def test_a_renewed_lease_is_not_taken_over(ledger, now):
    leases = ledger.take_due(1)
    now[0] += LEASE_SECONDS - 1
    ledger.renew(leases)
    now[0] += LEASE_SECONDS - 1
    assert ledger.take_due(1) == []


def test_replicas_never_lease_the_same_run(ledger, replica):
    for number in range(100, 140):
        ledger.register(RUN.but(number=number))
    with ThreadPoolExecutor(8) as pool:
        taken = pool.map(lambda side: side.take_due(1), [ledger, replica] * 30)
    numbers = [lease.run.number for leases in [*taken, ledger.take_due(99)] for lease in leases]
    assert sorted(numbers) == [7, *range(100, 140)]


def test_any_text_of_the_agents_comes_back_as_it_was(ledger):
    text = "nul \0, \\u0000, é, 🙂, %s, '\r\n"
    commit = Commit(sha="c", tree="t", parents=(), message=text)
    verdict = Verdict(status="FAIL", reason="tests_failed", message=text, log=text)
    check = ExperimentCheck(commit="c", subject=text, verdict=verdict)
    step = branch.begin(commit, Policy(goal=text)).record(
        Event(kind="verdict", commit=commit, verdict=verdict)
    )
    [lease] = ledger.take_due(1)
    journal = ledger.journal(lease)
    journal.store(step.add_intent(check).remember(KnownVerdict("b", "t", verdict)))

    assert ledger.state(lease.run_id) == step.state
    assert tuple(entry.event for entry in journal.entries()) == step.events
    assert journal.judgement("b", "t") == ledger.last_verdict(lease.run_id, "c") == verdict
    assert [pending.intent for pending in journal.pending()] == [check]


def test_a_press_delivered_twice_is_noted_once(ledger):
    [lease] = ledger.take_due(1)
    for _ in range(2):
        ledger.note_press(lease.run_id, "delivery", "someone", "/autoresearch stop")
    assert [press.author for press in ledger.journal(lease).presses()] == ["someone"]


def test_only_news_of_a_repository_makes_its_runs_due(ledger):
    served(ledger)
    assert not ledger.discover(HERE, [RUN])
    assert ledger.discover(HERE, [RUN, RUN.but(number=8)])
    assert [run.number for run in served(ledger)] == [8]

    ledger.mark_notified(Notification(repository_address=HERE.but(account="new owner"), tag="t"))
    assert {(run.number, run.account) for run in served(ledger)} == {(7, "new owner"), (8, "new owner")}


def test_a_shelved_run_is_left_alone_until_its_repository_is_found(ledger, now):
    ledger.release(ledger.take_due(1)[0], shelve=True)
    now[0] += 3600
    ledger.schedule.poll(5, 60)
    assert (served(ledger), ledger.counts().shelved_runs, ledger.counts().open_runs) == ([], 1, 0)

    ledger.discover(HERE)
    now[0] += 9
    assert (ledger.counts().due_runs, ledger.counts().longest_wait) == (1, 9)
    assert (served(ledger), ledger.counts().shelved_runs) == ([RUN], 0)
