"""Completing, from the ledger, the state of a run that an earlier release began."""

import re
from collections.abc import Collection, Iterable

from autoresearch_app import merges
from autoresearch_app.entry import Entry
from autoresearch_app.finalize.groups import paths_of
from autoresearch_app.finalize.kept import keep_in
from autoresearch_app.forge import Forge, Refused
from autoresearch_app.ledger import Journal
from autoresearch_app.rules.caveats import gathered
from autoresearch_app.run import Caveat, Part, RunState
from autoresearch_app.step import Step

_SHA = re.compile(r"[0-9a-f]{40,64}")


def upgraded(journal: Journal, forge: Forge, state: RunState) -> Step:
    """That release noted no caveats, and its `rebaseline` took the head whatever it held."""
    try:
        unjudged = _unjudged(forge, journal.entries())
    except Refused:  # commits of an earlier segment are gone, so nothing shows what was judged
        unjudged = _changed(forge, state.anchor, state.origin)

    def completed(part: Part) -> Part:
        paths = unjudged and unjudged & _changed(forge, state.anchor, part.commit)
        return part.but(caveats=_caveats(journal.entries(), part.experiments), unjudged=tuple(sorted(paths)))

    done = state.finalization
    return Step(state).set(
        caveats=_caveats(journal.entries()),
        unjudged=unjudged,
        finalization=done and done.but(parts=tuple(map(completed, done.parts))),
    )


def _caveats(entries: Iterable[Entry], only: Collection[int] | None = None) -> tuple[Caveat, ...]:
    kept = filter(None, map(keep_in, entries))
    return gathered(verdict for number, _, verdict in kept if only is None or number in only)


def _unjudged(forge: Forge, entries: Iterable[Entry]) -> frozenset[str]:
    paths: frozenset[str] = frozenset()
    old_anchor = kept = None
    for entry in entries:
        if entry.event.verdict and entry.event.kind == "verdict":
            old_anchor = entry.event.verdict.anchor
        if found := keep_in(entry):
            kept = found[1].sha
        if entry.event.kind == "rebaselined":
            anchor, head = _SHA.findall(entry.event.message)
            kept = kept or old_anchor or anchor
            merge = merges.differences(forge, kept=kept, old_anchor=old_anchor, anchor=anchor, head=head)
            paths, old_anchor, kept = merge.unjudged(paths), anchor, head
    return paths


def _changed(forge: Forge, old: str, new: str) -> frozenset[str]:
    workshop = forge.workshop()
    try:
        return paths_of(workshop.changes(workshop.tree_of(old), workshop.tree_of(new)))
    except Refused:  # a commit that is gone cannot be handed over
        return frozenset()
