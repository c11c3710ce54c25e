"""Reading a commit's workflow files. A folder counts as absent only if its parent's listing lacks it."""

import base64

from autoresearch_app.github import payloads, refs
from autoresearch_app.github.repository import Repository
from autoresearch_app.workflows.syntax import FOLDER, is_workflow

_BLOBS = ("100644", "100755", "120000")


def read(repository: Repository, *commits: str) -> tuple[dict[str, bytes], ...]:
    listings = {commit: _listing(repository, commit) for commit in dict.fromkeys(commits)}
    blobs = {
        sha: base64.b64decode(repository.api.get(payloads.File, repository.path(f"git/blobs/{sha}")).content)
        for sha in sorted({sha for listing in listings.values() for sha in listing.values()})
    }
    return tuple({path: blobs[sha] for path, sha in listings[commit].items()} for commit in commits)


def _listing(repository: Repository, commit: str) -> dict[str, str]:
    entries = refs.read_folder(repository, commit)
    for name in FOLDER.split("/"):
        if name not in entries or entries[name].mode != refs.FOLDER_MODE:
            return {}
        entries = refs.read_folder(repository, entries[name].sha)
    return {
        f"{FOLDER}/{name}": it.sha for name, it in entries.items() if it.mode in _BLOBS and is_workflow(name)
    }
