"""Trees, commits, branches and pull requests on GitHub, without a clone."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from autoresearch_action.source.git import FOLDER_MODE, Change, Entry
from autoresearch_app.github import payloads
from autoresearch_app.github.api import Rejected
from autoresearch_app.github.payloads import GitObject, Payload
from autoresearch_app.github.repository import Repository

ENTRIES_A_REQUEST = 500
FOLDERS_REMEMBERED = 256


class Author(Payload):
    name: str
    email: str
    date: str


class GitCommit(Payload):
    tree: GitObject
    author: Author


class GitHubGitWriter:
    def __init__(self, repository: Repository, base_branch: str) -> None:
        self._repository = repository
        self._api = repository.api
        self._base_branch = base_branch
        self._folder = lru_cache(FOLDERS_REMEMBERED)(repository.read_folder)

    def tree_of(self, commit: str) -> str:
        return self._commit(commit).tree.sha

    def base_tree(self) -> str | None:
        head = self._repository.head(self._base_branch)
        return self.tree_of(head) if head else None

    def changes(self, old: str, new: str) -> list[Change]:
        """Folder by folder: a comparison has no modes and stops at 300 files, and a whole tree may be cut."""
        return list(self._walk("", old, new))

    def make_tree(self, base: str, changes: Sequence[Change]) -> str:
        # Removals go first and alone, since a file may give way to a folder of its name, or the reverse.
        removals = [_item(it.path, it.before, None) for it in changes if it.before and not it.after]
        others = [_item(it.path, it.after, it.after.sha) for it in changes if it.after]
        for items in (removals, others):
            for start in range(0, len(items), ENTRIES_A_REQUEST):
                base = self._create(
                    "git/trees", base_tree=base, tree=items[start : start + ENTRIES_A_REQUEST]
                )
        return base

    def make_commit(self, *, tree: str, parent: str, message: str, like: str) -> str:
        author = self._commit(like).author.model_dump()
        try:
            return self._create("git/commits", tree=tree, parents=[parent], message=message, author=author)
        except Rejected as error:
            if error.status != 422:
                raise
        # git accepts authors that GitHub does not.
        return self._repository.create_commit(tree, [parent], message)

    def place_branch(self, branch: str, commit: str) -> str:
        if found := self._repository.head(branch):
            return found
        try:
            body = {"ref": f"refs/heads/{branch}", "sha": commit}
            self._api.send("POST", self._repository.path("git/refs"), body)
        except Rejected:
            if found := self._repository.head(branch):
                return found
            raise
        return commit

    def propose(self, branch: str, *, title: str, body: str, draft: bool) -> str | None:
        path, owner = self._repository.path("pulls"), self._repository.name.partition("/")[0]
        pull = next(self._api.each(payloads.Pull, path, head=f"{owner}:{branch}", state="all"), None)
        fields = {"head": branch, "base": self._base_branch, "title": title, "body": body, "draft": draft}
        return (pull or self._api.create(payloads.Pull, path, fields)).html_url

    def _walk(self, prefix: str, old: str | None, new: str | None) -> Iterator[Change]:
        if old == new:
            return
        sides = [self._folder(tree) if tree else {} for tree in (old, new)]
        for name in sorted(sides[0].keys() | sides[1].keys()):
            entries = [side.get(name) for side in sides]
            before, after = (it if it and it.mode != FOLDER_MODE else None for it in entries)
            if before != after:
                yield Change(prefix + name, before, after)
            folders = (it.sha if it and it.mode == FOLDER_MODE else None for it in entries)
            yield from self._walk(f"{prefix}{name}/", *folders)

    def _commit(self, sha: str) -> GitCommit:
        return self._api.get(GitCommit, self._repository.path(f"git/commits/{sha}"))

    def _create(self, what: str, **body: Any) -> str:
        return self._api.create(GitObject, self._repository.path(what), body).sha


def _item(path: str, entry: Entry, sha: str | None) -> dict[str, str | None]:
    return {"path": path, "mode": entry.mode, "type": entry.kind, "sha": sha}
