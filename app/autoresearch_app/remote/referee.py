"""The `Referee` of a run that the App judges."""

from collections.abc import Callable, Iterable

from autoresearch_action.config import Config
from autoresearch_action.job import Job
from autoresearch_action.verdict import Verdict
from autoresearch_app.checkout import Checkout, used_tag
from autoresearch_app.comments import Command
from autoresearch_app.entry import Entry
from autoresearch_app.errors import UserError
from autoresearch_app.forge import Refused, Reply
from autoresearch_app.ledger_copy import copied_entries, newest_page
from autoresearch_app.names import run_branch
from autoresearch_app.remote import commands, verdicts, workflows
from autoresearch_app.remote.origin import Connect, Origin
from autoresearch_app.run import Flight, Phase, RunState
from autoresearch_app.workflows import refusal
from autoresearch_app.workflows.events import RunPull


class RemoteReferee:
    def __init__(
        self, checkout: Checkout, tag: str, connect: Connect, progress: Callable[[str], None]
    ) -> None:
        self._origin = Origin(checkout, tag, connect)
        self._checkout = checkout
        self._tag = tag
        self._branch = run_branch(tag)
        self._progress = progress

    def close(self) -> None:
        """Nothing is held open."""

    def start(self, anchor: str, config: Config, timeout: float | None) -> Verdict:
        hub = self._origin.connect(config)
        if self._origin.fetch(self._branch) or self._origin.ledger_copy():
            raise used_tag(self._tag)
        base = hub.default_branch()
        tip = self._origin.fetch(base)
        if tip is None or not self._checkout.contains(tip, anchor):
            raise UserError(
                f"A run starts from a commit on origin's {base}. Push HEAD there, or switch to it."
            )
        run = RunPull.as_started(base, self._tag)
        workflows.require_safe(self._checkout, run, anchor, tip, then=refusal.BEFORE_START)
        commit = self._checkout.start_commit(self._tag, anchor)
        self._checkout.git("push", "--quiet", "origin", f"{commit}:refs/heads/{self._branch}")
        try:
            pull = hub.open_pull_request(tag=self._tag, base_branch=base, goal=config.goal)
        except Refused:
            self._checkout.git("push", "--quiet", "--delete", "origin", self._branch)
            raise
        self._checkout.switch_to_new(self._tag, commit)
        self._checkout.ask("branch", "--set-upstream-to", f"origin/{self._branch}")
        verdict = verdicts.wait(
            self._origin, commit, timeout, f"Waiting for experiment 0 on {pull.url}", self._progress
        )
        assert verdict is not None, "the commit is new, so it is neither the anchor nor a revert"
        return verdict

    def state(self) -> RunState:
        copy = self._origin.ledger_copy()
        if copy is None:
            raise UserError(
                f"There is no ledger for a run {self._tag}, here or on origin. If it has just been started, "
                "check that the App is installed and running.",
                "no_run",
            )
        state = newest_page(self._checkout.root, copy).state
        head = self._origin.fetch(self._branch)
        if state.phase is not Phase.RUNNING or state.awaiting or head is None or head == state.branch.cursor:
            return state
        # The copy is written once an experiment, so the job in flight is read off the branch.
        waiting = self._checkout.ask("rev-list", "--first-parent", f"{state.branch.cursor}..{head}")
        if not waiting:
            return state
        number = state.tally.experiments + 1 if state.calibrated else 0
        job = Job(
            anchor=state.anchor, baseline=state.baseline, candidate=waiting.split()[-1], experiment=number
        )
        return state.but(flight=Flight(job=job, commit=None), branch=state.branch.but(head=head))

    def entries(self) -> Iterable[Entry]:
        copy = self._origin.ledger_copy()
        return copied_entries(self._checkout.root, copy) if copy else ()

    def submit(self, commit: str, timeout: float | None) -> Verdict | None:
        return verdicts.submit(self._origin, commit, timeout, self._progress)

    def verdict(self, commit: str) -> Verdict | None:
        return self._origin.hub.verdict(commit)

    def command(self, command: Command) -> Reply:
        return commands.send(self._origin, command, self._progress)
