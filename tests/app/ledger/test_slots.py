from concurrent.futures import ThreadPoolExecutor

from tests.app.ledger.conftest import RUN, served


def leased(ledger, count, account="acme"):
    runs = (RUN.but(repository=account, number=number, account=account) for number in range(count))
    return [ledger.take_over(ledger.register(run)) for run in runs]


def test_the_cap_holds_across_replicas(ledger, replica):
    sides, leases = [ledger.slots(3), replica.slots(3)] * 10, leased(ledger, 20)
    with ThreadPoolExecutor(10) as pool:
        assert sum(pool.map(lambda slots, lease: slots.take(lease, "job"), sides, leases)) == 3
    assert (ledger.counts().jobs_in_flight, ledger.counts().jobs_waiting) == (3, 17)
    assert ledger.slots(3).take(leased(ledger, 1, "other")[0], "job")


def test_a_freed_slot_goes_to_the_run_that_has_waited_longest(ledger):
    served(ledger)
    slots, (first, second, third) = ledger.slots(1), leased(ledger, 3)
    assert [slots.take(lease, "a") for lease in (first, third, second, first)] == [True, False, False, True]
    ledger.release(second)
    ledger.release(third)
    slots.give_back(first, unless="a")
    assert served(ledger) == []

    assert not slots.take(first, "b")
    assert served(ledger) == [third.run]
    slots.give_back(third, unless=None)
    assert served(ledger) == [second.run]
    assert slots.take(second, "a")
