"""Reading git objects, for the engine and the app alike."""

import functools
import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

LEAST_VERSION = (2, 31)
# Inherited from a hook or an alias, these would point git at another repository or change what it reports.
_REDIRECTING = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_ATTR_SOURCE",
        "GIT_COMMON_DIR",
        "GIT_DIFF_OPTS",
        "GIT_DIR",
        "GIT_EXTERNAL_DIFF",
        "GIT_GLOB_PATHSPECS",
        "GIT_GRAFT_FILE",
        "GIT_ICASE_PATHSPECS",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_LITERAL_PATHSPECS",
        "GIT_NAMESPACE",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
FOLDER_MODE = "040000"


class GitError(Exception):
    """git failed, or could not be started."""


@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    sha: str

    @property
    def is_file(self) -> bool:
        """False for a symlink or a submodule."""
        return self.mode.startswith("100")

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"

    @property
    def kind(self) -> str:
        """The type of the object that `sha` names."""
        return {FOLDER_MODE: "tree", "160000": "commit"}.get(self.mode, "blob")


@dataclass(frozen=True, slots=True)
class Change:
    """`path` is as the file system takes it. Pass it through `escaped` before it goes into a verdict."""

    path: str
    before: Entry | None
    after: Entry | None


def git(
    repository: Path,
    *args: str,
    input: bytes | None = None,
    env: Mapping[str, str] | None = None,
    outlive: int | None = None,
) -> bytes:
    """Run git and return its standard output.

    With `outlive`, git inherits that descriptor, and finishes even if this process or its group is killed.
    """
    inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTING}
    try:
        _check_version(os.environ.get("PATH"))
        process = subprocess.Popen(
            ["git", "--no-replace-objects", "-C", os.fspath(repository), *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**inherited, **(env or {})},
            start_new_session=outlive is not None,
            pass_fds=() if outlive is None else (outlive,),
        )
    except OSError as error:
        raise GitError(f"git could not be started ({error.strerror}). Is it installed and on PATH?") from None
    with process:
        try:
            output, errors = process.communicate(input or b"")
        except BaseException:
            if outlive is None:
                process.terminate()  # unlike a kill, it lets git remove its locks
            raise
    if process.returncode != 0:
        cause = errors.decode(errors="replace").strip() or f"exit status {process.returncode}"
        raise GitError(f"git {_command(args)} failed: {cause}")
    return output


@functools.cache
def _check_version(search_path: str | None) -> None:
    """Once for each `search_path`."""
    said = subprocess.run(["git", "version"], capture_output=True, stdin=subprocess.DEVNULL).stdout
    found = re.search(r"(\d+)\.(\d+)", said.decode(errors="replace"))
    if found and (int(found[1]), int(found[2])) < LEAST_VERSION:
        least = ".".join(map(str, LEAST_VERSION))
        raise GitError(f"git {found[0]} is too old. Install git {least} or later.")


def _command(args: tuple[str, ...]) -> str:
    """The first word after git's own options."""
    pairs = zip(("", *args), args, strict=False)
    return next((arg for before, arg in pairs if before not in ("-c", "-C") and arg[:1] != "-"), args[0])


def resolve(repository: Path, rev: str) -> str:
    """The SHA of the commit that `rev` names."""
    try:
        found = git(repository, "rev-parse", "--verify", "--end-of-options", f"{rev}^{{commit}}")
    except GitError:
        git(repository, "rev-parse", "--git-dir")  # its complaint is the better one outside a repository
        found = b""
    if not found.strip().isalnum():  # `^HEAD` verifies, but names no commit
        raise GitError(
            f"`{escaped(rev)}` is not a commit in {escaped(os.fspath(repository))}. "
            "Check the spelling, or fetch it first."
        )
    return found.decode().strip()


def has_commit(repository: Path, rev: str) -> bool:
    try:
        return bool(resolve(repository, rev))
    except GitError:
        return False


def common_folder(repository: Path) -> Path:
    """The `.git` that all work trees share."""
    return repository / os.fsdecode(git(repository, "rev-parse", "--git-common-dir").removesuffix(b"\n"))


def is_partial(repository: Path) -> bool:
    """Whether it was cloned with `--filter`, and fetches objects as they are needed."""
    names = git(repository, "config", "--list", "--name-only")
    return bool(re.search(rb"(?m)^(?:remote\..*\.promisor|extensions\.partialclone)$", names))


def pack_files(repository: Path, commit: str, others: Iterable[bytes] = ()) -> bytes:
    """The commit's files and folders, and other objects. A partial clone fetches those that it lacks."""
    rows = (
        row.split(maxsplit=3)
        for row in git(repository, "ls-tree", "-rtz", "--full-tree", commit).split(b"\0")[:-1]
    )
    root = git(repository, "rev-parse", f"{commit}^{{tree}}").strip()
    shas = dict.fromkeys([*others, root, *(row[2] for row in rows if row[1] != b"commit")])
    return git(
        repository, "pack-objects", "--quiet", "--stdout", "--window=0", input=b"\n".join([*shas, b""])
    )


def changes(repository: Path, old: str, new: str) -> list[Change]:
    """Every path whose mode or content differs. A rename is a deletion and an addition."""
    options = [
        "-r",
        "-z",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--no-relative",
        "--ignore-submodules=none",
    ]
    fields = git(repository, "diff-tree", *options, "--end-of-options", old, new, "--").split(b"\0")[:-1]
    return [_change(header, path) for header, path in zip(fields[::2], fields[1::2], strict=True)]


def _change(header: bytes, path: bytes) -> Change:
    old_mode, new_mode, old_sha, new_sha, _ = header[1:].decode().split()
    before = None if old_mode == "000000" else Entry(old_mode, old_sha)
    after = None if new_mode == "000000" else Entry(new_mode, new_sha)
    return Change(os.fsdecode(path), before, after)


def list_tree(repository: Path, commit: str, *paths: str, recurse: bool = True) -> dict[str, Entry]:
    flags = "-rz" if recurse else "-z"
    listing = os.fsdecode(git(repository, "ls-tree", flags, "--full-tree", commit, *paths))
    rows = (row.split("\t", 1) for row in listing.split("\0")[:-1])
    return {path: Entry(facts[:6], facts.rpartition(" ")[2]) for facts, path in rows}


def read_blobs(repository: Path, shas: Iterable[str]) -> dict[str, bytes]:
    """The contents of each blob, by SHA."""
    wanted = list(dict.fromkeys(shas))
    if not wanted:
        return {}
    output = git(repository, "cat-file", "--batch", input="\n".join([*wanted, ""]).encode())
    blobs = {}
    position = 0
    for sha in wanted:
        start = output.index(b"\n", position) + 1
        end = start + _size(output[position:start])
        blobs[sha] = output[start:end]
        position = end + 1
    return blobs


def blob_sizes(repository: Path, shas: Iterable[str]) -> dict[str, int]:
    """The size of each blob in bytes, without reading it."""
    wanted = list(dict.fromkeys(shas))
    if not wanted:
        return {}
    output = git(repository, "cat-file", "--batch-check", input="\n".join([*wanted, ""]).encode())
    return {sha: _size(header) for sha, header in zip(wanted, output.splitlines(), strict=True)}


def _size(header: bytes) -> int:
    name, kind, *size = header.decode(errors="replace").split()
    if kind != "blob":
        raise GitError(f"The repository has no blob {name}.")
    return int(size[0])


def escaped(path: str) -> str:
    """The path as one line of valid Unicode: stray bytes and control characters become escapes."""
    text = os.fsencode(path).decode(errors="backslashreplace")
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
