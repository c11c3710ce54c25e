"""What reconcile needs from the place where a run's branch lives and its jobs run.

A forge object serves one run. It decides nothing and need remember nothing: the process may be killed
before or after any call, and the call is then made again. Any method may raise `Unavailable` or `Refused`.
All messages in these values are plain text that may quote the agent; the forge renders and escapes them.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import Literal, Protocol

from autoresearch_action.job import Job
from autoresearch_action.verdict import Verdict
from autoresearch_app.entry import Entry
from autoresearch_app.errors import ForgeError
from autoresearch_app.finalize.workshop import Workshop
from autoresearch_app.run import Commit, RunState, Value

View = Literal["status", "report", "export", "parts"]


class Unavailable(ForgeError):
    """Trying later may work: a time-out, a server error, a rate limit. A write may have taken effect."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(ForgeError):
    """Trying again will not help: a missing permission or workflow. A write has not taken effect."""


class Role(IntEnum):
    READ = 0  # or no access at all
    WRITE = 1
    MAINTAIN = 2  # or admin
    OPERATOR = 3  # the local forge's user, whom no config can lock out


class Comment(Value):
    id: int  # below zero for the press of a button
    author: str
    body: str
    edited: bool = False  # then the words may be those of anyone with write access


class Snapshot(Value):
    head: str | None  # None once the pull request is merged or closed, or the branch is deleted
    comments: tuple[Comment, ...] = ()
    comment_cursor: str = ""


class Comparison(Value):
    merge_base: str | None  # None if the histories are unrelated
    commits: tuple[Commit, ...]  # `base..head`, all of them, in any order


class Workflows(Value):
    """What decides which of the repository's own jobs a run starts."""

    files: tuple[dict[str, bytes], ...] = ()  # by path: the commit's, then the base branch's
    title: str = ""  # the pull request's


class ExperimentCheck(Value):
    """`autoresearch / experiment`: in progress until it has a verdict."""

    kind: Literal["experiment"] = "experiment"
    commit: str
    subject: str  # the agent's text
    experiment: int | None = None
    verdict: Verdict | None = None  # of any status, ERROR and SKIPPED included


class RunCheck(Value):
    """`autoresearch / run`, on `state.branch.head`. It is green only if `green`."""

    kind: Literal["run"] = "run"
    state: RunState

    @property
    def green(self) -> bool:
        return self.state.settled and self.state.calibrated


class Reply(Value):
    """The answer to a command."""

    kind: Literal["reply"] = "reply"
    comment: int
    accepted: bool
    message: str
    pending: bool = False  # a second reply follows, once the command's job is done
    view: View | None = None  # what to show of `state` below the message
    state: RunState | None = None


class Dashboard(Value):
    """The one comment that is edited in place."""

    kind: Literal["dashboard"] = "dashboard"
    state: RunState


class Export(Value):
    kind: Literal["export"] = "export"
    state: RunState


class Cancel(Value):
    """A job whose result nobody will read."""

    kind: Literal["cancel"] = "cancel"
    job: Job
    ticket: str | None  # None if its dispatch was cut short


class Close(Value):
    kind: Literal["close"] = "close"


class Repair(Value):
    """A process that had lost its lease may have written over something newer."""

    kind: Literal["repair"] = "repair"
    check: ExperimentCheck | None = None  # what it wrote; otherwise the run's check or the dashboard


class Forge(Protocol):
    def observe(self, comment_cursor: str) -> Snapshot:
        """The branch's head, and the comments made since the cursor, oldest first, without the App's own.

        The cursor is the forge's own: empty at first, then that of the last snapshot acted on. A comment
        must not come back after a cursor that covered it, even if it was edited.
        """

    def head(self) -> str | None:
        """The branch's head right now, or None if the branch is gone."""

    def fork_point(self, head: str) -> Commit:
        """The merge base of `head` and the base branch. `Refused` if there is none."""

    def compare(self, base: str, head: str) -> Comparison:
        """How `head` relates to `base`, which may have been force-pushed away."""

    def diff(self, base: str, head: str, limit: int) -> bytes:
        """The first `limit` bytes of the patch from `base` to `head`, which descends from it."""

    def read_file(self, commit: str, path: str) -> bytes | None:
        """A file's content, or None if there is no such file."""

    def workflows(self, commit: str) -> Workflows:
        """Those of the commit and of the base branch's head. None at all where a push starts nothing."""

    def role(self, user: str) -> Role:
        """The user's access to the repository."""

    def dispatch(self, job: Job, *, again: bool) -> str:
        """Start the job, and return a ticket for `poll`.

        With `again`, an earlier call may have taken effect: look for `job.nonce` before sending.
        """

    def poll(self, job: Job, ticket: str) -> Verdict | None:
        """The job's verified verdict, or None while it may still come.

        A job that was cancelled, is stuck, or left no result that can be trusted gives ERROR `runner_failed`.
        """

    def cancel(self, job: Job, ticket: str | None) -> None:
        """End the job, if it was started and has not ended."""

    def merge_base_branch(self, head: str) -> None:
        """Merge the base branch into the run's, if it has anything new. `Refused` on a conflict."""

    def create_commit(self, *, tree: str, parent: str, message: str) -> str:
        """Make a commit that no branch points to, and return its SHA."""

    def move_head(self, *, expected: str, to: str) -> bool:
        """Move the branch if it is at `expected`. False if it is not."""

    def workshop(self) -> Workshop:
        """The means to make the branches of `finalize`."""

    def show_experiment(self, check: ExperimentCheck, *, again: bool) -> None:
        """Make this the commit's experiment check, whether it had none, one in progress or a complete one.

        With `again`, here and below, an earlier call may have taken effect, and must not be doubled.
        """

    def show_run(self, check: RunCheck, *, again: bool) -> None:
        """Make this the head's run check. Called when the head, the phase or the colour has changed."""

    def reply(self, reply: Reply, *, again: bool) -> None:
        """Answer a comment."""

    def show_dashboard(self, state: RunState) -> None:
        """Make the dashboard say this, whether there was one or not."""

    def export(self, state: RunState, entries: Iterable[Entry]) -> None:
        """Put the exports where a reply with that view links to."""

    def close(self) -> None:
        """Close the run's pull request."""

    def publish(self, path: str, content: bytes) -> None:
        """Put one file on the run's ledger branch, an orphan at first. The file may be there already."""
