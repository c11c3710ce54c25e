"""Making the parts' commits, one at a time, so that a rate limit or a kill costs one step at most."""

from collections.abc import Iterable

from autoresearch_app.entry import Entry
from autoresearch_app.finalize import groups, messages
from autoresearch_app.finalize.groups import listed, paths_of
from autoresearch_app.finalize.kept import CARRIED, Kept, kept_changes
from autoresearch_app.finalize.workshop import Workshop
from autoresearch_app.names import part_branch
from autoresearch_app.rules.caveats import gathered
from autoresearch_app.run import Draft, Group, Part, RunState


class Indivisible(Exception):
    """The run's changes do not make a clean set of parts."""


class Assembly:
    def __init__(self, workshop: Workshop, entries: Iterable[Entry], tag: str, state: RunState) -> None:
        self._workshop = workshop
        self._tag = tag
        self._state = state
        self._anchor_tree = workshop.tree_of(state.anchor)
        found = kept_changes(entries, state, self._anchor_tree, workshop.tree_of(state.origin))
        self._kept = {kept.experiment: kept for kept in found}

    def advance(self, draft: Draft) -> Draft | tuple[Part, ...]:
        """The draft one step further, or in the end the parts, checked."""
        kept = list(self._kept.values())
        if draft.read < len(kept):
            return self._read(draft, kept[draft.read])
        for group in draft.groups:
            if group.made < len(group.members):
                longer = self._extended(group, self._kept[group.members[group.made]])
                return draft.but(groups=tuple(longer if it is group else it for it in draft.groups))
        return self._parts(draft)

    def _read(self, draft: Draft, kept: Kept) -> Draft:
        paths = paths_of(self._workshop.changes(kept.old_tree, kept.new_tree))
        joined = groups.join(draft.groups, kept.experiment, paths)
        if draft.read + 1 == len(self._kept):
            changed = paths_of(self._workshop.changes(self._anchor_tree, self._state.baseline_tree))
            joined = groups.worth_a_branch(joined, changed)
        return draft.but(read=draft.read + 1, groups=joined)

    def _extended(self, group: Group, kept: Kept) -> Group:
        tree = group.tree or self._anchor_tree
        if tree == kept.old_tree:
            tree = kept.new_tree
        else:
            tree = self._workshop.make_tree(tree, self._workshop.changes(kept.old_tree, kept.new_tree))
        commit = self._workshop.make_commit(
            tree=tree,
            parent=group.commit or self._state.anchor,
            message=messages.commit_message(kept),
            like=kept.commit,
        )
        return group.but(made=group.made + 1, tree=tree, commit=commit)

    def _parts(self, draft: Draft) -> tuple[Part, ...]:
        """Read each part back from the forge, and see that together they give the baseline's tree."""
        if not draft.groups and self._anchor_tree == self._state.baseline_tree:
            raise Indivisible("The kept commits cancel out: the baseline's tree is the anchor's.")
        workshop, anchor = self._workshop, self._anchor_tree
        changes = [workshop.changes(anchor, workshop.tree_of(group.commit)) for group in draft.groups]
        if twice := groups.contested(map(paths_of, changes)):
            raise Indivisible(f"The parts conflict: more than one changes {listed(twice)}.")
        together = workshop.make_tree(anchor, [change for part in changes for change in part])
        if together != self._state.baseline_tree:
            wrong = sorted(paths_of(workshop.changes(together, self._state.baseline_tree)))
            where = f": they differ in {listed(wrong)}" if wrong else ""
            raise Indivisible(f"Together the parts do not equal the run's tree{where}.")
        moved = paths_of(workshop.changes(anchor, workshop.base_tree() or anchor))
        return tuple(
            self._part(number, group, groups.shared(paths_of(part), moved))
            for number, (group, part) in enumerate(zip(draft.groups, changes, strict=True), 1)
        )

    def _part(self, number: int, group: Group, overlap: list[str]) -> Part:
        members = [self._kept[member] for member in group.members]
        warning = (
            f"Merging may conflict: since the anchor, the base branch has also changed {listed(overlap)}."
        )
        return Part(
            branch=part_branch(self._tag, self._state.baseline, number, messages.slug(members)),
            commit=group.commit,
            title=messages.title(members),
            experiments=tuple(member for member in group.members if member != CARRIED),
            warning=warning if overlap else None,
            caveats=gathered(kept.verdict for kept in members if kept.verdict),
            unjudged=tuple(sorted(group.paths & self._state.unjudged)),
        )
