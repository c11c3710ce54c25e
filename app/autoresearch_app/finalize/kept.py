"""What a run has kept, read from its ledger."""

from collections.abc import Iterable
from dataclasses import dataclass

from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.entry import Entry
from autoresearch_app.run import Commit, RunState

CARRIED = 0  # stands in for an experiment's number: all that a `rebaseline` carried over


@dataclass(frozen=True)
class Kept:
    """One change on the way from the anchor's tree to the baseline's."""

    experiment: int
    old_tree: str
    new_tree: str
    commit: str  # whose author it has
    message: str = ""  # the agent's text
    verdict: Verdict | None = None  # None for what was carried over


def kept_changes(entries: Iterable[Entry], state: RunState, anchor_tree: str, origin_tree: str) -> list[Kept]:
    """The segment's KEEPs, oldest first, after what it began with."""
    author, tree, kept = state.origin, origin_tree, []
    for entry in entries:
        if not (found := keep_in(entry)):
            continue
        number, commit, verdict = found
        if entry.segment < state.segment:
            author = commit.sha  # the origin itself is often somebody else's merge
        else:
            brief = verdict.model_copy(update={"samples": [], "log": ""})
            kept.append(Kept(number, tree, commit.tree, commit.sha, commit.message, brief))
            tree = commit.tree
    return kept if origin_tree == anchor_tree else [Kept(CARRIED, anchor_tree, origin_tree, author), *kept]


def keep_in(entry: Entry) -> tuple[int, Commit, Verdict] | None:
    commit, verdict = entry.event.commit, entry.event.verdict
    if entry.event.kind != "verdict" or not commit or not verdict or verdict.status is not Status.KEEP:
        return None
    return (verdict.experiment, commit, verdict) if verdict.experiment else None
