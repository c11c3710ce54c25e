"""What a pass has to work with: reading the branch and the comments, storing a step, making its writes."""

import logging
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import assert_never, get_args

from autoresearch_app.finalize.finalizer import Finalizer
from autoresearch_app.forge import comments
from autoresearch_app.forge.ledger_copy import Page, path_of
from autoresearch_app.forge.protocols import Comment, Forge, Publisher, Snapshot
from autoresearch_app.ledger import Journal, Lease, LeaseLost
from autoresearch_app.rules import answers, branch, commands, control
from autoresearch_app.run.errors import Refused, Unavailable
from autoresearch_app.run.names import run_branch
from autoresearch_app.run.state import Phase, RunState
from autoresearch_app.run.step import (
    Cancel,
    Close,
    Dashboard,
    ExperimentCheck,
    Export,
    Intent,
    Repair,
    Reply,
    RunCheck,
    Step,
)
from autoresearch_app.workflows import refusal
from autoresearch_app.workflows.events import RunPull

MayStart = Callable[[str], bool]  # asked with a job's nonce; after a no, the job waits for a later pass

log = logging.getLogger(__name__)

_ORDER = get_args(Intent)


@dataclass
class ReconcilePass:
    journal: Journal
    lease: Lease
    forge: Forge
    publisher: Publisher
    state: RunState
    has_model: bool
    may_start: MayStart
    races: int = 0  # reverts that a push has overtaken
    finalizer: Finalizer | None = None

    @property
    def step(self) -> Step:
        return Step(self.state)

    def nonce(self) -> str:
        """It starts with the run's number, so that a finished job can wake its own run alone."""
        return f"{self.lease.run.number}-{secrets.token_hex(16)}"

    def store(self, step: Step) -> None:
        if step != self.step:
            self.journal.store(step)
            self.state = step.state

    def read_branch(self, head: str) -> None:
        """Read as little of it as it takes to know what has changed."""
        state, forge, journal = self.state, self.forge, self.journal
        if head == state.branch.head:
            return
        start, obstacle = state.branch.cursor, None
        comparison = forge.compare(start, head)
        if comparison.merge_base != start and start != state.baseline:
            start = state.baseline
            comparison = forge.compare(start, head)
        if comparison.merge_base != start:
            obstacle = branch.dropped_commits(state)
        line = branch.first_parents(head, comparison.commits)
        # Before the first KEEP, a rebase on the base branch drops nothing and leaves no merge to notice.
        if comparison.merge_base and (obstacle or start == state.anchor):
            fork = forge.fork_point(head).sha
            shas = [commit.sha for commit in line]
            if fork in shas:
                line = line[shas.index(fork) + 1 :]
                obstacle = obstacle or branch.foreign_commits()
        shas = [commit.sha for commit in line]
        settled_commits = journal.settled_among(shas)
        rejected = frozenset(
            sha for sha, last in journal.last_verdicts(shas).items() if answers.is_rejection(last)
        )
        self.store(
            branch.moved(
                self.step,
                head,
                start=start,
                line=line,
                settled_commits=settled_commits,
                rejected=rejected,
                obstacle=obstacle,
            )
        )

    def read_head(self) -> None:
        head = self.forge.head()
        if head is None:
            self.store(control.end(self.step))
        elif head != self.state.branch.head:
            self.read_branch(head)
            # A commit must never be seen without a stop that came before it.
            self.run_commands(self.forge.observe(self.state.comment_cursor))

    def run_commands(self, snapshot: Snapshot) -> None:
        """Those in new comments, and presses of buttons. No press counts without the comments before it."""
        presses: list[Comment] = []
        while (newest := self.journal.presses()) != presses:
            presses, snapshot = newest, self.forge.observe(self.state.comment_cursor)
        step = self.step.set(comment_cursor=snapshot.comment_cursor)
        for comment in commands.in_order(snapshot.comments, presses):
            if command := comments.parse(comment.body):
                done = commands.carry_out(step, comment, command, self.forge.role(comment.author))
                why = self._unsafe_workflows_after(step.state, done.state)
                step = commands.take_back(step, done, comment.id, why) if why else done
        self.store(step)

    def unsafe_workflows(self, state: RunState, *, base_only: bool = False) -> str | None:
        """Why the repository's own workflows keep the run from going on, if they do."""
        try:
            workflows = self.forge.workflows(state.baseline)
        except Refused as error:
            return f"The repository's workflows cannot be read, and may run the agent's code. {error}"
        run = self.lease.run
        pull = RunPull(run.base_branch, run_branch(run.tag), workflows.title)
        files = workflows.files[1:] if base_only else workflows.files
        return refusal.objection(pull, *files, then=refusal.DURING_RUN)

    def _unsafe_workflows_after(self, before: RunState, after: RunState) -> str | None:
        """`rebaseline` pushes a merge of the base branch, whose workflows then start for the run's code."""
        if before.phase is not Phase.RUNNING and after.phase is Phase.RUNNING:
            return self.unsafe_workflows(before)
        if after.rebaseline_by and not before.rebaseline_by:
            return self.unsafe_workflows(before, base_only=True)
        return None

    def publish(self) -> None:
        """Make the writes that the ledger holds as intents."""
        if self.state.phase is not Phase.ENDED:
            self.store(answers.show_run(self.step))
        self.store(answers.show_dashboard(self.step))
        with suppress(Unavailable):  # no job or verdict waits for the copy
            self.copy_ledger()
        journal, tag = self.journal, self.lease.run.tag
        for pending in sorted(journal.pending(), key=lambda pending: _ORDER.index(type(pending.intent))):
            journal.begin(pending)
            with _repair_if_lease_lost(journal, pending.intent):
                try:
                    self._write(pending.intent, again=pending.tried)
                except Refused as error:
                    # A locked conversation or a vanished commit must not hold up the writes behind it.
                    log.warning("Run %s: gave up on a %s write: %s", tag, pending.intent.kind, error)
                except Unavailable:
                    journal.renew()  # it may have taken effect, and too late
                    raise
                journal.finish(pending)

    def copy_ledger(self) -> None:
        run = self.lease.run
        while entry := self.journal.next_to_copy():
            self.journal.renew()
            page = Page(entry=entry, state=self.state).model_dump_json().encode()
            try:
                self.publisher.put_file(path_of(run.number, entry), page)
            except Refused as error:
                log.warning("Run %s: the ledger's copy is behind: %s", run.tag, error)
                return
            self.journal.mark_copied(entry)

    def _write(self, intent: Intent, *, again: bool) -> None:
        match intent:
            case RunCheck():
                self.publisher.show_run(intent, again=again)
            case ExperimentCheck():
                self.publisher.show_experiment(intent, again=again)
            case Repair():
                self._repair(intent.check)
            case Reply():
                self.publisher.reply(intent, again=again)
            case Dashboard():
                self.publisher.show_dashboard(intent.state)
            case Export():
                self.publisher.export(intent.state, self.journal.entries())
            case Cancel():
                self.forge.cancel(intent.job, intent.ticket)
            case Close():
                self.publisher.close_pull_request()
            case _:
                assert_never(intent)

    def _repair(self, stale: ExperimentCheck | None) -> None:
        state, publisher = self.state, self.publisher
        if stale:
            last = self.journal.last_verdict(stale.commit)
            publisher.show_experiment(answers.current_check(state, stale, last), again=True)
            return
        if state.phase is not Phase.ENDED:
            publisher.show_run(RunCheck(state=state.but(active_job=None)), again=True)
        publisher.show_dashboard(state.brief())


@contextmanager
def _repair_if_lease_lost(journal: Journal, intent: Intent) -> Iterator[None]:
    """The forge knows of no lease, so it takes a write that a stalled process sends after losing its own."""
    try:
        yield
    except LeaseLost:
        if isinstance(intent, Repair):
            journal.request_repair(intent)
        elif isinstance(intent, ExperimentCheck | RunCheck | Dashboard):
            journal.request_repair(Repair(check=intent if isinstance(intent, ExperimentCheck) else None))
        raise
