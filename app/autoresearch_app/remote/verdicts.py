"""Pushing a commit, and waiting for its check."""

from collections.abc import Callable

from autoresearch_action.config.loading import load_config
from autoresearch_action.source.git import GitError
from autoresearch_action.verdict import Verdict
from autoresearch_app.comments import Command
from autoresearch_app.errors import ForgeError, Terminated, UserError
from autoresearch_app.forge import Unavailable
from autoresearch_app.referee import Overtaken, TimedOut
from autoresearch_app.remote import polling, workflows
from autoresearch_app.remote.origin import DEFAULT_REF, Origin
from autoresearch_app.rules.answers import LEFT_BRANCH
from autoresearch_app.rules.decisions import AWAITING
from autoresearch_app.rules.segments import REBASELINED
from autoresearch_app.workflows import refusal
from autoresearch_app.workflows.events import RunPull


def submit(
    origin: Origin, commit: str, timeout: float | None, progress: Callable[[str], None]
) -> Verdict | None:
    tip = origin.tip()
    anchor = origin.anchor(tip)
    origin.connect(load_config(origin.checkout.root, anchor))
    pushed = origin.checkout.contains(tip, commit)
    if pushed and (origin.checkout.contains(anchor, commit) or _is_the_apps(origin, commit)):
        origin.checkout.fast_forward(tip)
        return None
    try:
        if not pushed:
            pull = origin.pull_request()
            run = RunPull(pull.base, origin.branch, pull.title)
            workflows.require_safe(origin.checkout, run, "HEAD", DEFAULT_REF, then=refusal.BEFORE_PUSH)
            _push(origin, tip)
        verdict = wait(origin, commit, timeout, "Waiting for the verdict", progress)
    except Terminated:
        raise
    except KeyboardInterrupt:
        raise _abandon(origin, commit) from None
    if verdict is None:
        return None
    try:
        if origin.checkout.branch == origin.branch:
            origin.checkout.fast_forward(origin.tip())
    except (GitError, UserError) as error:
        warning = f"The checkout is not on the settled branch. Run `git pull --rebase` first. {error}"
        return verdict.model_copy(update={"warnings": [*verdict.warnings, warning]})
    return verdict


def wait(
    origin: Origin, commit: str, timeout: float | None, waiting: str, progress: Callable[[str], None]
) -> Verdict | None:
    progress(waiting)
    for poll in polling.polls(timeout):
        try:
            if (verdict := origin.hub.verdict(commit)) and not _is_outdated(origin, verdict, commit):
                return verdict
            if polling.looks_around(poll):
                if _is_the_apps(origin, commit):
                    return None
                _require_hope(origin, commit)
                if origin.ledger_copy() is None:
                    progress(f"{waiting} (no sign of the App yet: is it installed and running?)")
        except (Unavailable, GitError) as error:
            progress(f"{waiting} ({error})")
    raise TimedOut


def _abandon(origin: Origin, commit: str) -> UserError:
    """Ask for the job to be cancelled, without waiting for the App's answer."""
    request = f"`{Command.FORCE_STOP.comment}`"
    try:
        origin.hub.send_command(origin.pull_request().number, Command.FORCE_STOP.comment)
        sent = f"{request} was posted."
    except (ForgeError, UserError) as error:
        sent = f"{request} could not be posted, so post it yourself ({error})."
    return UserError(
        f"Interrupted. {sent} It takes effect for maintainers only: it cancels the job and stops the "
        "run, and `autoresearch resume` would judge the commit. For anyone else the experiment goes on, "
        "and `autoresearch submit` gets its verdict. To drop the commit:\n\n"
        f"    git reset --keep {commit[:12]}~1\n    git push --force-with-lease origin {origin.branch}",
        "cancelled",
    )


def _require_hope(origin: Origin, commit: str) -> None:
    """The App never answers a commit that it has not seen."""
    origin.pull_request()
    if not origin.checkout.contains(origin.tip(), commit):
        raise UserError("The commit has left the branch on origin, so it will not be kept.", "left_branch")


def _push(origin: Origin, tip: str) -> None:
    # An agent may reset the branch, but not over commits that its checkout has never had.
    had = origin.checkout.git("log", "--walk-reflogs", "--format=%H", f"refs/heads/{origin.branch}").split()
    if tip not in had and not origin.checkout.contains("HEAD", tip):
        if _is_the_apps(origin, tip):
            raise Overtaken(tip)
        raise UserError(
            f"origin has commits that you lack. Run `git pull --rebase origin {origin.branch}` "
            "and submit again.",
            "behind",
        )
    ref = f"refs/heads/{origin.branch}"
    origin.checkout.git("push", "--quiet", f"--force-with-lease={ref}:{tip}", "origin", f"HEAD:{ref}")


def _is_outdated(origin: Origin, verdict: Verdict, commit: str) -> bool:
    """A commit that has come back keeps its old check until the App has seen it again."""
    if verdict.reason != LEFT_BRANCH.reason:
        return False
    return commit in origin.checkout.git("rev-list", "--first-parent", f"{commit}^..{origin.tip()}")


def _is_the_apps(origin: Origin, commit: str) -> bool:
    """Whether it is the head that `rebaseline` left, or a revert, which gets no check to wait for."""
    if verdict := origin.hub.verdict(commit):
        return verdict.reason == REBASELINED
    parent = origin.checkout.sha(f"{commit}^")
    undone = origin.hub.verdict(parent) if parent else None
    if undone and undone.reason == AWAITING:  # answered before its revert was made
        return origin.checkout.last_revert(commit, f"^{parent}") is not None
    return undone is not None and undone.settled_head == commit
