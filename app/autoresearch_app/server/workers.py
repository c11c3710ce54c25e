"""The work behind the web server, a piece at a time: a pass over a run, or a search for runs."""

import logging
import threading
from collections import Counter
from functools import partial

from autoresearch_app.github.forge import GitHubForge
from autoresearch_app.github.installations import GitHubApp, address_of
from autoresearch_app.github.publisher import GitHubPublisher
from autoresearch_app.ledger import Lease, LeaseLost, Ledger
from autoresearch_app.ledger.scheduling import SearchPage
from autoresearch_app.llm import Model
from autoresearch_app.reconcile.loop import reconcile
from autoresearch_app.reconcile.model_calls import call_model
from autoresearch_app.run.errors import OutOfReach, Unavailable
from autoresearch_app.run.state import RunState
from autoresearch_app.server import metrics
from autoresearch_app.server.logs import logging_errors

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

    def process_run(self, lease: Lease) -> None:
        """One pass over the run, after which the lease is given back."""
        run = lease.run
        with logging_errors(installation=run.account, run=f"{run.address['name']}#{run.number}"):
            outcome, due_in = "failed", None
            with metrics.RECONCILE_SECONDS.time(), logging_errors():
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
            self._pause_polling_if_needed(run.account)

    def list_installations(self) -> None:
        self._ledger.schedule.set_accounts(
            [str(installation) for installation in self._github.installations()]
        )

    def search(self, search: SearchPage) -> None:
        """Look for runs that are new, reopened or moved."""
        installation = int(search.account)
        with logging_errors(installation=search.account):
            repositories, more = self._github.repositories(installation, search.page)
            for repository in repositories:
                with logging_errors(repository=repository.full_name):
                    found = list(self._github.open_runs(installation, repository))
                    if self._ledger.discover(address_of(installation, repository), found):
                        self.wake()
            self._ledger.schedule.set_next_page(SearchPage(search.account, search.page + 1 if more else 1))
        self._pause_polling_if_needed(search.account)

    def _reconcile(self, lease: Lease) -> tuple[str, float | None]:
        """How it ended, and the seconds after which to try again."""
        repository = self._github.repository_of(lease.run)
        forge, publisher = GitHubForge(repository, lease.run), GitHubPublisher(repository, lease.run)
        try:
            state = reconcile(
                self._ledger, lease, forge, publisher, bool(self._model), partial(self._slots.take, lease)
            )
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

    def _pause_polling_if_needed(self, account: str) -> None:
        if seconds := self._github.polling_pause(int(account)):
            self._ledger.schedule.pause_polling(account, seconds)


def _job_of(state: RunState | None) -> str | None:
    """The nonce of the job that needs a runner."""
    active = state.active_job if state else None
    return active.job.nonce if active and not (active.verdict or active.judge_session) else None
