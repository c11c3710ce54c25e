"""The work behind the web server, a piece at a time: a pass over a run, or a search for runs."""

import logging
import threading
from collections import Counter
from functools import partial

from autoresearch_app.forge import Unavailable
from autoresearch_app.github.installations import GitHubApp, place_of
from autoresearch_app.ledger import Lease, LeaseLost, Ledger
from autoresearch_app.ledger.rota import Turn
from autoresearch_app.llm import Model
from autoresearch_app.place import OutOfReach
from autoresearch_app.reconcile import reconcile
from autoresearch_app.reconcile.model_calls import call_model
from autoresearch_app.run import RunState
from autoresearch_app.server import metrics
from autoresearch_app.server.logs import contained

JOBS_PER_INSTALLATION = 10
LONGEST_BACKOFF_SECONDS = 300

log = logging.getLogger(__name__)


class Workers:
    """Nothing here waits for a job or a rate limit: the run is given back with a time to look again."""

    def __init__(
        self,
        ledger: Ledger,
        github: GitHubApp,
        *,
        model: Model | None = None,
        job_limit: int = JOBS_PER_INSTALLATION,
    ) -> None:
        self.news = threading.Event()
        self._ledger = ledger
        self._github = github
        self._model = model
        self._slots = ledger.slots(job_limit)
        self._failures: Counter[int] = Counter()

    def wake(self) -> None:
        self.news.set()

    def work(self) -> bool:
        """Attend to one due run, in this thread. False if there is none."""
        leases = self._ledger.take_due(1)
        for lease in leases:
            self.attend(lease)
        return bool(leases)

    def sweep(self) -> None:
        """A whole round at once, in this thread: mark every run due, and search every repository."""
        self._ledger.mark_open_runs_due()
        for account in self.list_installations():
            page = self.search(Turn(account, 1))
            while page > 1:
                page = self.search(Turn(account, page))

    def attend(self, lease: Lease) -> None:
        """One pass over the run, after which the lease is given back."""
        run = lease.run
        with contained(installation=run.account, run=f"{run.address['name']}#{run.number}"):
            outcome, due_in = "failed", None
            with metrics.RECONCILE_SECONDS.time(), contained():
                outcome, due_in = self._reconcile(lease)
            metrics.RECONCILES.labels(outcome).inc()
            if outcome == "failed":
                self._failures[lease.run_id] += 1
                due_in = min(1 << self._failures[lease.run_id], LONGEST_BACKOFF_SECONDS)
                if due_in == LONGEST_BACKOFF_SECONDS:  # or a few broken runs would stall their installation
                    self._slots.give_back(lease, unless=None)
            else:
                del self._failures[lease.run_id]
            self._ledger.release(lease, due_in, shelve=outcome == "out_of_reach")
            self._spare_quota(run.account)

    def list_installations(self) -> list[str]:
        accounts = [str(installation) for installation in self._github.installations()]
        self._ledger.rota.set_accounts(accounts)
        return accounts

    def search(self, turn: Turn) -> int:
        """Look for runs that are new, reopened or moved. Returns the page for the next turn."""
        installation, page = int(turn.account), 1
        with contained(installation=turn.account):
            repositories, more = self._github.repositories(installation, turn.page)
            for repository in repositories:
                with contained(repository=repository.full_name):
                    found = list(self._github.open_runs(installation, repository))
                    if self._ledger.discover(place_of(installation, repository), found):
                        self.wake()
            page = turn.page + 1 if more else 1
            self._ledger.rota.turn_to(Turn(turn.account, page))
        self._spare_quota(turn.account)
        return page

    def _reconcile(self, lease: Lease) -> tuple[str, float | None]:
        """How it ended, and the seconds after which to try again."""
        forge = self._github.forge(lease.run)
        try:
            state = reconcile(self._ledger, lease, forge, bool(self._model), partial(self._slots.take, lease))
            self._slots.give_back(lease, unless=_job_of(state))
            return "done", call_model(state, self._ledger.journal(lease), forge, self._model)
        except LeaseLost:
            log.info("Another process has taken over.")
            return "taken_over", None
        except OutOfReach as error:
            log.warning("The run is shelved until its repository is found again. %s", error)
            self._slots.give_back(lease, unless=None)
            return "out_of_reach", None
        except Exception as error:
            self._slots.give_back(lease, unless=_job_of(self._ledger.state(lease.run_id)))
            if not isinstance(error, Unavailable) or error.retry_after is None:
                raise
            log.info("%s", error)
            return "put_off", error.retry_after

    def _spare_quota(self, account: str) -> None:
        if seconds := self._github.rest_for(int(account)):
            self._ledger.rota.rest(account, seconds)


def _job_of(state: RunState | None) -> str | None:
    """The nonce of the job that needs a runner."""
    flight = state.flight if state else None
    return flight.job.nonce if flight and not (flight.verdict or flight.hearing) else None
