"""The git work that `finalize` needs from a forge. Like a forge's, any call may be repeated or may fail."""

from collections.abc import Sequence
from typing import Protocol

from autoresearch_action.source.git import Change


class Workshop(Protocol):
    def tree_of(self, commit: str) -> str: ...

    def base_tree(self) -> str | None:
        """The tree of the base branch as it is now, or None if that branch is gone."""

    def changes(self, old: str, new: str) -> list[Change]:
        """Every file whose mode or content differs between two trees."""

    def make_tree(self, base: str, changes: Sequence[Change]) -> str:
        """The tree `base`, with each of these paths as it is after its change."""

    def make_commit(self, *, tree: str, parent: str, message: str, like: str) -> str:
        """A commit on no branch, by the author of the commit `like` and of its date.

        The same arguments give the same SHA, unless the forge does not accept that author.
        """

    def place_branch(self, branch: str, commit: str) -> str:
        """Create the branch unless it exists, and return where it is. A branch is never moved."""

    def propose(self, branch: str, *, title: str, body: str, draft: bool) -> str | None:
        """The address of the branch's pull request, opened if it has had none. None if the forge has none."""
