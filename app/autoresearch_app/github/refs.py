"""Commits, files and branches, without a clone."""

import base64

from pydantic import RootModel

from autoresearch_action.source.git import Entry
from autoresearch_app.forge import Comparison, Refused, Unavailable
from autoresearch_app.github import payloads
from autoresearch_app.github.api import Rejected
from autoresearch_app.github.repository import Repository
from autoresearch_app.run import Commit

FOLDER_MODE = "040000"
UPDATE_REFS = "mutation($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }"


class Contents(RootModel[payloads.File | list[object]]):
    """A file, or the entries of a folder."""


def head(repository: Repository, branch: str) -> str | None:
    ref = repository.api.find(payloads.Ref, repository.path(f"git/ref/heads/{branch}"))
    return ref.object.sha if ref else None


def merge_base(repository: Repository, base: str, head: str) -> Commit | None:
    path = repository.path(f"compare/{base}...{head}")
    try:
        return _commit(repository.api.get(payloads.Comparison, path, per_page=1).merge_base_commit)
    except Rejected as error:
        if _unrelated(error):
            return None
        raise


def compare(repository: Repository, base: str, head: str) -> Comparison:
    try:
        pages = list(repository.api.pages(payloads.Comparison, repository.path(f"compare/{base}...{head}")))
    except Rejected as error:
        if _unrelated(error):
            return Comparison(merge_base=None, commits=())
        raise
    commits = tuple(_commit(commit) for page in pages for commit in page.commits)
    return Comparison(merge_base=pages[0].merge_base_commit.sha, commits=commits)


def read_file(repository: Repository, commit: str, path: str) -> bytes | None:
    file = _file(repository, commit, path)
    if file is not None and file.encoding == "none":
        raise Refused(f"{path} is larger than 1 MB, which is the most that the App reads.")
    return base64.b64decode(file.content) if file else None


def read_folder(repository: Repository, tree: str) -> dict[str, Entry]:
    found = repository.api.get(payloads.Tree, repository.path(f"git/trees/{tree}"))
    if found.truncated:
        raise Refused(f"The folder with the tree {tree} has more entries than GitHub will list.")
    return {item.path: Entry(item.mode, item.sha) for item in found.tree}


def create_commit(repository: Repository, tree: str, parents: list[str], message: str) -> str:
    # With no author and no committer, GitHub signs the commit as the App's.
    body = {"tree": tree, "parents": parents, "message": message}
    return repository.api.create(payloads.GitObject, repository.path("git/commits"), body).sha


def swap(repository: Repository, node_id: str, branch: str, expected: str, to: str) -> bool:
    """Move the branch if it is at `expected`.

    Only GraphQL compares exactly, but its errors do not tell a lost race from a refusal. REST does, and
    accepts any fast-forward, so it is asked only straight after the branch was seen to be at `expected`.
    """
    if _swap_exactly(repository, node_id, branch, expected, to):
        return True
    if (now := head(repository, branch)) != expected:
        return now == to
    try:
        repository.api.send("PATCH", repository.path(f"git/refs/heads/{branch}"), {"sha": to, "force": False})
    except Rejected:
        if (now := head(repository, branch)) != expected:
            return now == to
        raise
    return True


def merge(repository: Repository, source: str, branch: str) -> None:
    """Nothing happens if the branch has the source's commits already."""
    body = {"base": branch, "head": source, "commit_message": "Merge the default branch for a new segment"}
    try:
        repository.api.send("POST", repository.path("merges"), body)
    except (Rejected, Unavailable) as error:
        if isinstance(error, Unavailable) and "merge conflict" not in str(error).lower():
            raise
        raise Refused(
            f"{error} Merge the default branch into {branch} by hand, then `rebaseline`."
        ) from error


def put_file(repository: Repository, branch: str, path: str, content: bytes) -> None:
    """One write, unless the file is there already or the branch is not."""
    body = {"branch": branch, "message": f"Record {path}", "content": base64.b64encode(content).decode()}
    url = repository.path(f"contents/{path}")
    try:
        repository.api.send("PUT", url, body)
    except Rejected as error:
        if error.status not in (404, 422):
            raise
        if old := _file(repository, f"refs/heads/{branch}", path):
            if base64.b64decode(old.content) != content:
                repository.api.send("PUT", url, body | {"sha": old.sha})
        elif head(repository, branch) is None:
            _start_orphan(repository, branch, path, content)
        else:
            raise


def _swap_exactly(repository: Repository, node_id: str, branch: str, expected: str, to: str) -> bool:
    update = {"name": f"refs/heads/{branch}", "beforeOid": expected, "afterOid": to, "force": False}
    body = {"query": UPDATE_REFS, "variables": {"input": {"repositoryId": node_id, "refUpdates": [update]}}}
    try:
        answer = repository.api.create(payloads.Problem, "/graphql", body)
    except Rejected:
        return False
    if "rate limit" in str(answer).lower():
        raise Unavailable("GitHub's rate limit for GraphQL is used up.", retry_after=60)
    return not answer.errors


def _start_orphan(repository: Repository, branch: str, path: str, content: bytes) -> None:
    entry = {"path": path, "mode": "100644", "type": "blob", "content": content.decode()}
    tree = repository.api.create(payloads.GitObject, repository.path("git/trees"), {"tree": [entry]})
    commit = create_commit(repository, tree.sha, [], f"Record {path}")
    repository.api.send("POST", repository.path("git/refs"), {"ref": f"refs/heads/{branch}", "sha": commit})


def _file(repository: Repository, ref: str, path: str) -> payloads.File | None:
    found = repository.api.find(Contents, repository.path(f"contents/{path}"), ref=ref)
    return found.root if found and isinstance(found.root, payloads.File) else None


def _unrelated(error: Rejected) -> bool:
    return error.status == 404 and "common ancestor" in error.detail.lower()


def _commit(commit: payloads.Commit) -> Commit:
    parents = tuple(parent.sha for parent in commit.parents)
    return Commit(sha=commit.sha, tree=commit.tree, parents=parents, message=commit.message)
