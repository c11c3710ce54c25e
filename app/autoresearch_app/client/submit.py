"""One `submit`. Each step can be repeated, so it may be killed and run again."""

import time
from collections.abc import Sequence
from itertools import takewhile

from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.client.commits import replayed
from autoresearch_app.client.pending import PendingSubmissions, Submission
from autoresearch_app.client.referee import Overtaken, Referee
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.rules.answers import REJECTED
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.names import run_branch
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.state import Phase, RunState


class Submitter:
    def __init__(self, checkout: Checkout, tag: str, referee: Referee) -> None:
        self._checkout = checkout
        self._tag = tag
        self._referee = referee
        self._pending = PendingSubmissions.load(checkout, tag)
        self._submitted: str | None = None

    def submit(self, timeout: float | None) -> Verdict:
        deadline = None if timeout is None else time.monotonic() + timeout
        self._find_submissions(self._checkout.ready_head())
        try:
            while True:
                verdict = self._submit_head(None if deadline is None else max(0, deadline - time.monotonic()))
                if not self._replay_next():
                    break
        except KeyboardInterrupt:
            raise self._interrupted() from None
        if self._pending.items:
            return combined(self._pending.items, self._checkout.head if self._settled() else None)
        # An agent that submits a kept commit again must not be told of a second win.
        if verdict and verdict.status is not Status.KEEP:
            return verdict
        return nothing_new(self._checkout.head, self._referee.state(), self._pending.last)

    def close(self) -> None:
        """Forget what the agent has been told. It comes after the printing, which a kill may prevent."""
        pending, items = self._pending, self._pending.items
        closed = [item for item in items if item.closed]
        # A halted run's commit is heard of again after `resume`, unless the run has gone on without it.
        after = items.index(closed[-1]) if closed else -1
        left = [item for index, item in enumerate(items) if item.skipped or index > after]
        self._save(
            PendingSubmissions(
                told=self._submitted,
                last=_summary(closed[-1]) if closed else pending.last,
                items=tuple(item.reopened() if self._has(item.commit) else item for item in left),
            )
        )

    def _find_submissions(self, head: str) -> None:
        items = []
        for item in self._pending.items:
            if item.replay and self._has(item.replay):
                items.append(Submission(commit=item.replay, subject=item.subject))
            elif item.verdict or self._has(item.commit):  # otherwise the agent has dropped it
                items.append(item.but(replay=None))
        known = {item.commit for item in items}
        items += [item for item in self._new_commits(head) if item.commit not in known]
        self._save(self._pending.but(told=head, items=tuple(items)))

    def _new_commits(self, head: str) -> list[Submission]:
        """The commits since the agent's last answer. Of those before a revert, what it undid unmeasured."""
        checkout, told = self._checkout, self._pending.told
        if not (told and checkout.sha(told)):  # a fresh clone
            pushed = checkout.sha(f"refs/remotes/origin/{run_branch(self._tag)}")
            told = pushed if pushed and not checkout.contains(pushed, head) else checkout.sha(f"{head}^")
        span = ["--first-parent", head, *([f"^{told}"] if told else [])]
        log = checkout.git("log", "-z", "--reverse", "--no-show-signature", "--format=%H%s", *span, "--")
        size, rows = len(head), log.encode(errors="replace").decode().split("\0")[:-1]
        items = [Submission(commit=row[:size], subject=row[size:][:200]) for row in rows]
        revert = checkout.last_revert(*span)
        if revert is None:
            return items
        at = [item.commit for item in items].index(revert)
        after = items[at:] if revert == head else items[at + 1 :]  # only the referee can tell for HEAD
        # A local referee also undoes what was committed while it worked, and never handed in.
        answered = (item.but(verdict=self._referee.verdict(item.commit)) for item in reversed(items[:at]))
        return [*reversed(list(takewhile(lambda item: item.skipped, answered))), *after]

    def _submit_head(self, timeout: float | None) -> Verdict | None:
        """Wait for HEAD's verdict. Commits are answered oldest first, so the others have theirs by then."""
        head = self._submitted = self._checkout.head
        try:
            verdict = self._referee.submit(head, timeout)
        except Overtaken as overtaken:
            self._move_to_settled(overtaken.head)
            return self._submit_head(timeout)
        items = []
        for item in self._pending.items:
            if item.commit == head and not item.closed:
                item = item.but(verdict=verdict)
            elif not item.closed and self._has(item.commit):
                item = item.but(verdict=self._referee.verdict(item.commit))
                if self._is_already_known(item):
                    continue
            items += [item] if item.verdict else []
        self._save(self._pending.but(items=tuple(items)))
        return verdict

    def _is_already_known(self, item: Submission) -> bool:
        """A recommendation that was followed, or the merge that `rebaseline` made."""
        if not (item.verdict and item.closed):
            return False
        if item.verdict.reason == Reason.REBASELINED:
            return bool(self._checkout.sha(f"{item.commit}^2"))
        return item.verdict.status is item.recommended

    def _move_to_settled(self, settled: str) -> None:
        """Move to the settled branch. The commits that it lacks are replayed, as if stacked there."""
        for item in self._pending.items:
            if item.verdict is None and not self._checkout.contains(settled, item.commit):
                self._checkout.git_to_completion(
                    "update-ref", f"refs/autoresearch/unpushed/{item.commit}", item.commit
                )
                self._save(self._pending.swap(item, overtaken(item)))
        self._checkout.git_to_completion("reset", "--quiet", "--keep", settled)

    def _replay_next(self) -> bool:
        """Put the oldest skipped commit that still applies on the branch. False if there is none."""
        skipped = [item for item in self._pending.items if item.skipped]
        if not skipped or not self._settled() or self._checkout.branch != run_branch(self._tag):
            return False
        state, head = self._referee.state(), self._checkout.head
        if state.phase is not Phase.RUNNING or state.stop_requested_by:
            return False
        for item in skipped:
            commit = replayed(self._checkout, item.commit, head)
            if commit is None:
                self._save(self._pending.swap(item, conflicting(item)))
            elif self._checkout.try_git("diff-tree", "--quiet", head, commit) is not None:
                self._save(self._pending.swap(item, superfluous(item)))
            else:
                self._save(self._pending.swap(item, item.but(replay=commit)))
                self._checkout.fast_forward(commit)
                self._save(self._pending.swap(item, Submission(commit=commit, subject=item.subject)))
                return True
        return False

    def _settled(self) -> bool:
        """Whether HEAD, just handed in, is a commit to build on."""
        head = self._checkout.head
        for item in self._pending.items:
            if item.verdict and item.verdict.awaiting_decision:
                return False
            rejected = item.verdict and item.verdict.status in REJECTED  # and its revert is not here
            if item.commit == head and (rejected or not item.closed):
                return False
        return True

    def _interrupted(self) -> UserError:
        head = self._checkout.head
        if not any(item.commit == head and item.verdict is None for item in self._pending.items):
            return UserError(
                "Interrupted. Nothing is lost: run `autoresearch submit` again.", Reason.CANCELLED
            )
        return UserError(
            "Interrupted, with no verdict. The commit is still on the branch, and `autoresearch submit` or "
            f"`resume` would judge it. To drop it:\n\n    git reset --keep {head[:12]}~1",
            Reason.CANCELLED,
        )

    def _has(self, commit: str) -> bool:
        return self._checkout.contains("HEAD", commit)

    def _save(self, pending: PendingSubmissions) -> None:
        pending.save(self._checkout, self._tag)
        self._pending = pending


class CombinedVerdict(Verdict):
    others: tuple[Verdict, ...] = ()  # on the other commits that were handed in, oldest first


def combined(items: Sequence[Submission], settled_head: str | None) -> CombinedVerdict:
    """The newest commit's verdict, unless another waits for the agent's decision."""
    judged = [(item, item.verdict) for item in items if item.verdict]
    main, verdict = next((pair for pair in judged if pair[1].awaiting_decision), judged[-1])
    others = [(item, other) for item, other in judged if item is not main]
    notes = [f"Also handed in: {_summary(item)}. {other.message}" for item, other in others]
    if any(item.skipped for item in items):
        notes.append(
            "Once the run can go on, `autoresearch submit` replays what was skipped. Do not redo it."
        )
    return CombinedVerdict(
        **{
            **dict(verdict),
            "warnings": [*verdict.warnings, *notes],
            "settled_head": settled_head or verdict.settled_head,
            "stop_requested": any(each.stop_requested for _, each in judged),
        },
        others=tuple(other.but(samples=[]) for _, other in others),
    )


def _summary(item: Submission) -> str:
    verdict = item.verdict
    assert verdict, "only what has been answered is told"
    number = "" if verdict.experiment is None else f"experiment {verdict.experiment}, "
    return f'{number}{item.commit[:12]} "{item.subject}", {verdict.status} {verdict.reason}'


def nothing_new(head: str, state: RunState, last: str) -> Verdict:
    message = "There is nothing new to judge. Make a change, then submit."
    message += f" The last verdict: {last}." if last else ""
    return Verdict(
        status=Status.SKIPPED,
        reason=f"run_{state.phase}" if state.cause else Reason.NOTHING_NEW,
        message=f"The run is {state.phase}. {state.cause.message}" if state.cause else message,
        commit=head,
        baseline=state.baseline,
        anchor=state.anchor,
        settled_head=state.branch.head if state.settled else None,
        stop_requested=state.stop_requested_by is not None,
    )


def overtaken(item: Submission) -> Submission:
    return _skipped(
        item,
        Reason.STACKED_ON_REJECTED,
        "The referee has moved the branch since it was begun, so it was not pushed.",
    )


def conflicting(item: Submission) -> Submission:
    message = (
        "It was undone unmeasured, and its change conflicts with the settled branch, where the checkout now "
        f"is. To get it back, run `git cherry-pick {item.commit[:12]}`, resolve the conflict and submit."
    )
    return _skipped(item, Reason.REPLAY_CONFLICT, message)


def superfluous(item: Submission) -> Submission:
    return _skipped(item, Reason.NO_CHANGE, "On the settled branch, the commit changes nothing.")


def _skipped(item: Submission, reason: Reason, message: str) -> Submission:
    return item.but(
        verdict=Verdict(status=Status.SKIPPED, reason=reason, message=message, commit=item.commit)
    )
