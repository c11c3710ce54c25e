"""Doing for a local run what the server and the runners do on GitHub."""

import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL

from autoresearch_action.job import Job
from autoresearch_action.verdict import Verdict
from autoresearch_action.workspace.locks import try_lock
from autoresearch_app.checkout import Checkout
from autoresearch_app.errors import UserError
from autoresearch_app.judge.session import required_model
from autoresearch_app.ledger import Lease, Ledger
from autoresearch_app.llm import Model, configured_model
from autoresearch_app.local import brake
from autoresearch_app.local.forge import LocalForge
from autoresearch_app.reconcile import model_calls, reconcile
from autoresearch_app.referee import TimedOut
from autoresearch_app.rules.experiments import has_left, runner_failed
from autoresearch_app.run import Flight, Phase, RunState

# A job, and a question to ask now and then: whether to give it up. None means that it was given up.
Evaluator = Callable[[Job, Callable[[], bool]], Verdict | None]
Progress = Callable[[str], None]

RUN_ID = 1  # each local run has a ledger of its own
ERRANDS = {"fresh": "Measuring the baseline ({}) afresh", "part": "Measuring a finalized branch ({}) alone"}


class Busy(UserError):
    """Another process is measuring the run."""


class Driver:
    def __init__(self, checkout: Checkout, folder: Path, evaluator: Evaluator, progress: Progress) -> None:
        self._checkout = checkout
        self._folder = folder
        self._evaluator = evaluator
        self._progress = progress
        self.ledger = Ledger.open(URL.create("sqlite", database=str(folder / "ledger.db")))

    def state(self) -> RunState:
        state = self.ledger.state(RUN_ID)
        if state is None:
            raise UserError("The run has not begun. `autoresearch submit` begins it.", "no_run")
        return state

    def forge(self) -> LocalForge:
        return LocalForge(self._checkout, self.ledger.run(RUN_ID))

    def drive(self, forge: LocalForge, deadline: float) -> None:
        model = configured_model()
        with self.lock("measuring", wait=False):
            while state := self.reconcile(forge, model):
                if model_calls.awaited(state) and _may_go_on(state):
                    self._call_model(state, forge, deadline)
                elif not (flight := state.flight) or flight.verdict or not _may_go_on(state):
                    return
                elif verdict := self._measure(state, flight, deadline):
                    forge.results[flight.job.nonce] = verdict
                elif time.monotonic() >= deadline:
                    raise TimedOut

    def reconcile(self, forge: LocalForge, model: Model | None) -> RunState | None:
        with self._leased() as lease:
            try:
                return reconcile(self.ledger, lease, forge, bool(model))
            finally:
                while forge.cancelled:
                    self._cancellation(forge.cancelled.pop()).touch()

    @contextmanager
    def lock(self, name: str, *, wait: bool) -> Iterator[None]:
        with (self._folder / f"{name}.lock").open("w") as file:
            if wait:
                fcntl.flock(file, fcntl.LOCK_EX)
            elif not try_lock(file):
                raise Busy("Another autoresearch command is measuring this run. Wait for it.", "busy")
            yield

    def _measure(self, state: RunState, flight: Flight, deadline: float) -> Verdict | None:
        # Measuring it again would hold up the commit that replaced it, perhaps past every time-out.
        if has_left(state, flight):
            return runner_failed("The job was interrupted.")
        if flight.errand:
            self._progress(ERRANDS[flight.errand].format(flight.job.candidate[:7]))
        cancelled = self._cancellation(flight.job.nonce)

        def is_over() -> bool:
            return time.monotonic() >= deadline or cancelled.exists()

        verdict = self._evaluator(flight.job, lambda: is_over() or brake.is_applied(self._folder))
        while brake.is_applied(self._folder) and not is_over() and self.state().flight == flight:
            time.sleep(0.05)  # until the stop is recorded
        return verdict

    def _call_model(self, state: RunState, forge: LocalForge, deadline: float) -> None:
        """The model is asked without the lease, so that a command can get in meanwhile."""
        model, awaited = required_model(), model_calls.awaited(state)

        def give_up() -> bool:
            if time.monotonic() >= deadline:
                raise TimedOut
            return model_calls.awaited(self.state()) != awaited

        with self._leased() as lease:
            call = model_calls.next_call(state, self.ledger.journal(lease), forge)
        if update := call.wait(model, self._progress, give_up):
            with self._leased() as lease:
                if model_calls.awaited(state := self.state()) == awaited:
                    self.ledger.journal(lease).store(update(state))

    def _cancellation(self, nonce: str) -> Path:
        """A file, since the process that measures is seldom the one that is told to stop."""
        return self._folder / f"{nonce}.cancelled"

    @contextmanager
    def _leased(self) -> Iterator[Lease]:
        # The lock dies with its holder, so nobody has to wait for a killed process's lease to run out.
        with self.lock("reconciling", wait=True):
            lease = self.ledger.seize(RUN_ID)
            try:
                yield lease
            finally:
                self.ledger.release(lease)


def _may_go_on(state: RunState) -> bool:
    """The measurement that follows a stop waits until `report` asks for it."""
    return state.phase is Phase.RUNNING or bool(state.requests)
