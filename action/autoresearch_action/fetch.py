"""The action's step that completes the checkout. What it cannot fetch, the evaluation reports."""

import base64
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from autoresearch_action.runner.inputs import InputError, Inputs
from autoresearch_action.source import lfs
from autoresearch_action.source.git import (
    GitError,
    escaped,
    git,
    has_commit,
    is_partial,
    list_tree,
    pack_files,
    resolve,
)

NO_DATA = {"GIT_LFS_SKIP_SMUDGE": "1"}


def fetch_missing(repository: Path, revisions: list[str]) -> None:
    """Fetch the whole history, and commits on no branch here: a fork's, or one that was pushed over."""
    hashes = {name for name in revisions if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name)}
    if git(repository, "rev-parse", "--is-shallow-repository").strip() == b"true":
        git(repository, "fetch", "--quiet", "--tags", "--unshallow", "origin")
    if missing := sorted(sha for sha in hashes if not has_commit(repository, sha)):
        git(repository, "fetch", "--quiet", "origin", *missing)


def fetch_contents(repository: Path, revisions: list[str]) -> None:
    """What the commits only refer to: the files that a partial clone lacks, Git LFS data and submodules."""
    commits = list(dict.fromkeys(resolve(repository, name) for name in revisions))
    if is_partial(repository):
        for commit in commits:
            pack_files(repository, commit)
    # The anchor's alone, so that the agent's commit cannot choose where to fetch from.
    _fetch_linked(repository, commits[0])


def _fetch_linked(repository: Path, commit: str) -> None:
    listing = list_tree(repository, commit)
    linked = [path for path, entry in listing.items() if entry.is_submodule]
    has_pointers = bool(lfs.pointers(repository, listing.values()))
    if not linked and not has_pointers:
        return
    head = git(repository, "rev-parse", "--abbrev-ref", "HEAD").decode().strip()
    head = resolve(repository, head) if head == "HEAD" else head
    git(repository, "checkout", "--quiet", "--detach", commit, env=NO_DATA)
    try:
        if has_pointers:
            _attempt(repository, "lfs", "fetch", "origin", commit)
        for path in linked:
            _attempt(repository, "submodule", "update", "--quiet", "--init", "--", f":(literal){path}")
            if (repository / path / ".git").exists() and has_commit(repository / path, listing[path].sha):
                _fetch_linked(repository / path, listing[path].sha)
    finally:
        git(repository, "checkout", "--quiet", head, "--", env=NO_DATA)


def _attempt(repository: Path, *args: str) -> None:
    """One submodule that is out of reach must not keep the others from being fetched."""
    try:
        git(repository, *args, env=NO_DATA)
    except GitError as error:
        print(escaped(str(error)))


def _credentials(server: str, token: str) -> dict[str, str]:
    """Variables that give git the token for this server alone, with nothing written to disk."""
    key = f"http.{server}/.extraHeader"
    basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    return {
        "GIT_CONFIG_COUNT": "3",
        "GIT_CONFIG_KEY_0": key,
        "GIT_CONFIG_VALUE_0": "",  # drops a header that actions/checkout may have left
        "GIT_CONFIG_KEY_1": key,
        "GIT_CONFIG_VALUE_1": f"Authorization: Basic {basic}",
        "GIT_CONFIG_KEY_2": f"url.{server}/.insteadOf",  # a submodule's address may be one for SSH
        "GIT_CONFIG_VALUE_2": f"git@{urlsplit(server).hostname}:",
    }


def main() -> None:
    os.environ["GIT_TERMINAL_PROMPT"] = "0"
    if token := os.environ.get("FETCH_TOKEN"):
        os.environ.update(_credentials(os.environ["GITHUB_SERVER_URL"], token))
    try:
        inputs = Inputs.read(os.environ)
        fetch_missing(Path.cwd(), inputs.revisions)
        job = inputs.to_job(Path.cwd())
        fetch_contents(Path.cwd(), [job.anchor, job.baseline, job.candidate])
    except InputError:
        print("Nothing more is fetched, because the inputs are not valid.")
    except GitError as error:
        print(escaped(str(error)))


if __name__ == "__main__":
    main()
