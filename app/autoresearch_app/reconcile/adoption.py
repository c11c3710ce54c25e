"""Finding out whether `rebaseline` may make the head the baseline."""

from dataclasses import dataclass

from autoresearch_app import merges
from autoresearch_app.forge import Forge, Refused
from autoresearch_app.ledger import Journal
from autoresearch_app.rules import segments
from autoresearch_app.run import Commit, RunState


@dataclass(frozen=True)
class Adoption:
    anchor: Commit
    head: Commit
    unjudged: frozenset[str]  # the files whose conflicts someone has resolved, now or before


def examine(journal: Journal, forge: Forge, state: RunState) -> Adoption:
    """`Refused` if the head holds more than kept work, the base branch's, and their merge."""
    sha = state.branch.head
    anchor = forge.fork_point(sha)
    commits = {commit.sha: commit for commit in forge.compare(anchor.sha, sha).commits}
    landmarks = journal.landmarks_among(list(commits))
    if sha == anchor.sha or sha in landmarks:
        return Adoption(anchor, commits.get(sha, anchor), state.unjudged)
    kept, stray = segments.ancestry(state, commits, landmarks)
    old_anchor = state.anchor if kept == state.baseline else None
    found = merges.differences(forge, kept=kept, old_anchor=old_anchor, anchor=anchor.sha, head=sha)
    if objection := segments.objection(state, found, stray):
        raise Refused(objection)
    return Adoption(anchor, commits[sha], found.unjudged(state.unjudged))
