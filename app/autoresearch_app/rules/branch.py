"""Making sense of the branch's history."""

from collections.abc import Collection, Iterable

from autoresearch_app.rules.answers import (
    LEFT_BRANCH,
    cancel_rebaseline,
    is_judging,
    skip,
    skip_if_halted,
    unanswered,
)
from autoresearch_app.run.entries import Event
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import Commit
from autoresearch_app.run.state import Branch, Cause, Policy, RunState
from autoresearch_app.run.step import Step


def begin(anchor: Commit, policy: Policy) -> Step:
    return Step(first_state(anchor, anchor, policy)).record(Event(kind="started"))


def first_state(anchor: Commit, origin: Commit, policy: Policy) -> RunState:
    """Of a run, or of a segment."""
    return RunState(
        anchor=anchor.sha,
        origin=origin.sha,
        baseline=origin.sha,
        baseline_tree=origin.tree,
        policy=policy,
        caveats=(),
        branch=Branch(head=origin.sha, cursor=origin.sha),
    )


def first_parents(head: str, commits: Iterable[Commit]) -> tuple[Commit, ...]:
    """The branch's own commits, oldest first, without those that a merge brought in."""
    by_sha = {commit.sha: commit for commit in commits}
    line = []
    while commit := by_sha.pop(head, None):
        line.append(commit)
        head = commit.parents[0] if commit.parents else ""
    return tuple(reversed(line))


def dropped_commits(state: RunState) -> Cause:
    return Cause(
        reason=Reason.KEPT_COMMITS_DROPPED,
        message=f"A push took the baseline, {state.baseline[:12]}, off the branch.",
    )


def foreign_commits() -> Cause:
    return Cause(
        reason=Reason.BASE_BRANCH_COMMITS,
        message="The branch has taken in commits of its base branch. Reverting them would undo other "
        "people's work when it is merged.",
    )


def moved(
    step: Step,
    head: str,
    *,
    start: str,
    line: tuple[Commit, ...],
    settled_commits: Collection[str],
    rejected: frozenset[str],
    obstacle: Cause | None,
) -> Step:
    """Take in a new head. `line` leads to it from `start`, a commit with the baseline's tree."""
    state, before = step.state, step.state.branch
    # The revert in flight stays in the line, where it shows that the ref has moved.
    revert = state.active_job.revert if state.active_job else None
    done = [
        index
        for index, commit in enumerate(line)
        if commit.sha in settled_commits
        and (obstacle or commit.tree == state.baseline_tree)
        and not (revert and commit.sha == revert.sha)
    ]
    if done:
        start, line = line[done[-1]].sha, line[done[-1] + 1 :]
    shas = {commit.sha for commit in line}
    step = step.set_branch(
        head=head,
        cursor=before.cursor if obstacle else start,
        line=line,
        answered=before.answered & shas,
        rejected=rejected & shas,
        obstacle=obstacle or _merge(line),
    )
    # While a job is in flight, the push cannot be the merge that `rebaseline` makes.
    if state.active_job and not is_judging(step.state) and not (revert and head == revert.sha):
        why = "A push has come since, which the run will not judge. Look, and ask again."
        step = cancel_rebaseline(step, why)
    # The commit in flight is answered when its job ends, so that leaving cannot dodge a verdict.
    spared = shas | {
        commit.sha for commit in (state.active_job and state.active_job.commit, revert) if commit
    }
    gone = [commit for commit in unanswered(before) if commit.sha not in spared]
    return skip_if_halted(skip(step, gone, LEFT_BRANCH))


def _merge(line: tuple[Commit, ...]) -> Cause | None:
    for commit in line:
        if len(commit.parents) > 1:
            return Cause(
                reason=Reason.MERGE_COMMIT,
                message=f"{commit.sha[:12]} is a merge commit. Reverting it would undo other people's work "
                "when the branch is merged.",
            )
    return None
