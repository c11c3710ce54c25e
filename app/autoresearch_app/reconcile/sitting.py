"""One pass over a run: what it has read, and its ways to store a step and to tell the forge."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from autoresearch_app import comments
from autoresearch_app.finalize.finalizer import Finalizer
from autoresearch_app.forge import Comment, Forge, Snapshot, Unavailable
from autoresearch_app.ledger import Journal, Lease
from autoresearch_app.reconcile import workflows
from autoresearch_app.reconcile.outbox import copy_ledger, deliver
from autoresearch_app.reconcile.survey import survey
from autoresearch_app.rules import answers, commands, control, experiments
from autoresearch_app.run import Phase, RunState
from autoresearch_app.step import Step

MayStart = Callable[[str], bool]  # asked with a job's nonce; after a no, the job waits for a later pass


@dataclass
class Sitting:
    journal: Journal
    lease: Lease
    forge: Forge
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

    def tell(self) -> None:
        if self.state.phase is not Phase.ENDED:
            self.store(answers.show_run(self.step))
        self.store(answers.show_dashboard(self.step))
        with suppress(Unavailable):  # no job or verdict waits for the copy
            self.copy()
        deliver(self.journal, self.forge, self.lease.run, self.state)

    def copy(self) -> None:
        copy_ledger(self.journal, self.forge, self.lease.run, self.state)

    def obey(self, snapshot: Snapshot) -> None:
        presses: list[Comment] = []
        while (
            newest := self.journal.presses()
        ) != presses:  # no press is obeyed without the comments before it
            presses, snapshot = newest, self.forge.observe(self.state.comment_cursor)
        step = self.step.set(comment_cursor=snapshot.comment_cursor)
        for comment in commands.in_order(snapshot.comments, presses):
            if command := comments.parse(comment.body):
                obeyed = commands.obey(step, comment, command, self.forge.role(comment.author))
                why = workflows.objection_to_command(self.forge, self.lease.run, step.state, obeyed.state)
                step = experiments.refuse_command(step, obeyed, comment.id, why) if why else obeyed
        self.store(step)

    def read_head(self) -> None:
        head = self.forge.head()
        if head is None:
            self.store(control.end(self.step))
        elif head != self.state.branch.head:
            self.store(survey(self.journal, self.forge, self.step, head))
            # A commit must never be seen without a stop that came before it.
            self.obey(self.forge.observe(self.state.comment_cursor))
