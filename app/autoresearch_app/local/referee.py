"""Refereeing a local run from the command line."""

import math
import shutil
import time
from contextlib import closing, suppress
from pathlib import Path

from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.audit import review
from autoresearch_app.checkout import Checkout
from autoresearch_app.comments import Command
from autoresearch_app.entry import Entry
from autoresearch_app.errors import UserError
from autoresearch_app.forge import Comment, Reply
from autoresearch_app.llm import configured_model
from autoresearch_app.local.archive import archive
from autoresearch_app.local.driver import RUN_ID, Busy, Driver, Evaluator, Progress
from autoresearch_app.names import run_branch
from autoresearch_app.referee import TimedOut
from autoresearch_app.run import Phase, Run, RunState
from autoresearch_app.views import export

_HALTING = (Command.STOP, Command.FORCE_STOP, Command.CLEAR)  # a bad setting must not stand in their way


class LocalReferee:
    def __init__(self, checkout: Checkout, folder: Path, evaluator: Evaluator, progress: Progress) -> None:
        self._checkout = checkout
        self._folder = folder
        self._driver = Driver(checkout, folder, evaluator, progress)
        self._ledger = self._driver.ledger

    @classmethod
    def start(
        cls,
        checkout: Checkout,
        tag: str,
        anchor: str,
        folder: Path,
        evaluator: Evaluator,
        progress: Progress,
        timeout: float | None,
    ) -> Verdict:
        """A run whose experiment 0 does not pass leaves nothing behind, so its tag can be tried again."""
        base, commit = checkout.branch, checkout.start_commit(tag, anchor)
        run = Run(
            repository="local", number=1, tag=tag, base_branch=base or "", address={"started_at": anchor}
        )
        verdict = None
        try:
            with closing(cls(checkout, folder, evaluator, progress)) as referee:
                referee._ledger.register(run)
                checkout.switch_to_new(tag, commit)
                verdict = referee.submit(commit, timeout)
        except TimedOut:
            raise UserError(
                "Experiment 0 ran out of time, so the run has not started.", "timed_out"
            ) from None
        finally:
            if verdict is None or verdict.status is not Status.KEEP:
                _abandon(checkout, run, commit, folder)
        assert verdict is not None
        return verdict

    def close(self) -> None:
        self._ledger.close()

    def state(self) -> RunState:
        return self._driver.state()

    def entries(self) -> list[Entry]:
        return self._ledger.entries(RUN_ID)

    def submit(self, commit: str, timeout: float | None) -> Verdict | None:
        try:
            self._driver.drive(
                self._driver.forge(), time.monotonic() + (math.inf if timeout is None else timeout)
            )
        except TimedOut:
            if self.state().experiment or self.state().branch.line:  # else only an errand is left
                raise
        verdict = self.verdict(commit)
        return verdict and review.with_pause(verdict, self.state())

    def verdict(self, commit: str) -> Verdict | None:
        return self._ledger.last_verdict(RUN_ID, commit)

    def command(self, command: Command) -> Reply:
        forge = self._driver.forge()
        if command is Command.FINALIZE:
            _require_submitted(self.state(), forge.head())
        user = self._checkout.ask("config", "user.name") or "the local user"
        ours = time.time_ns()  # the replies to an interrupted command may come as well
        forge.comments.append(Comment(id=ours, author=user, body=command.comment))
        state = self._driver.reconcile(forge, None if command in _HALTING else configured_model())
        if command is Command.CLEAR and state:
            return self._archive(state)
        reply = forge.last_reply(ours)
        if state is None or reply is None:
            raise UserError("The run has ended: its branch is gone.", "run_ended")
        if command is Command.FORCE_STOP and state.flight is None:
            with self._driver.lock("measuring", wait=True):  # until the job's processes are gone
                return reply
        if reply.accepted and (reply.pending or command is Command.RESUME):
            with suppress(Busy):  # a `submit` is at it already
                self._driver.drive(forge, math.inf)
                reply = forge.last_reply(ours) or reply
                return _with_outcome(reply, state, self.state()) if command is Command.RESUME else reply
        return reply

    def _archive(self, state: RunState) -> Reply:
        tag = self._ledger.run(RUN_ID).tag
        with self._driver.lock("measuring", wait=True):
            exports = export.files(tag, state, self._ledger.entries(RUN_ID))
            self._ledger.close()
            where = archive(self._checkout, tag, self._folder, exports)
        return Reply(comment=0, accepted=True, message=f"The run has ended. {where}")


def _require_submitted(state: RunState, head: str | None) -> None:
    """Waking the referee would have it judge those commits, and perhaps move the checkout to a revert."""
    if state.phase is Phase.RUNNING and head not in (state.branch.head, None):
        raise UserError(
            "The branch has commits that are not submitted. Submit them, or `stop`, first.", "refused"
        )


def _with_outcome(reply: Reply, before: RunState, after: RunState) -> Reply:
    """Say what became of the commits that were waiting, since no `submit` will."""
    lines = [
        f"Experiment {result.experiment}, {result.commit[:7]}: {result.status} {result.reason}"
        for result in after.tally.recent
        if result.experiment > before.tally.experiments
    ]
    if after.cause:
        lines.append(f"It is {after.phase} again. {after.cause.message}")
    return reply.but(accepted=after.phase is not Phase.PAUSED, message="\n".join([reply.message, *lines]))


def _abandon(checkout: Checkout, run: Run, commit: str, folder: Path) -> None:
    branch = run_branch(run.tag)
    if checkout.sha(f"refs/heads/{branch}") == commit:
        if checkout.branch == branch:
            back = [run.base_branch] if run.base_branch else ["--detach", run.address["started_at"]]
            checkout.git("switch", "--quiet", *back)
        checkout.git("branch", "--delete", "--force", branch)
    if checkout.sha(f"refs/heads/{branch}") is None:
        shutil.rmtree(folder)
