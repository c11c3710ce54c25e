"""Git LFS: a commit holds a small pointer file, and the data lies beside the repository."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from autoresearch_action.source.git import (
    Entry,
    blob_sizes,
    common_folder,
    git,
    read_blobs,
)

MAX_POINTER = 1024
_POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n"
    rb"(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\n"
)


def pointers(repository: Path, entries: Iterable[Entry]) -> dict[str, str]:
    """For each blob that is a pointer, the hash of its data."""
    sizes = blob_sizes(repository, (entry.sha for entry in entries if entry.is_file))
    blobs = read_blobs(repository, (sha for sha, size in sizes.items() if size < MAX_POINTER))
    return {sha: found[1].decode() for sha, blob in blobs.items() if (found := _POINTER.match(blob))}


def is_pointer(file: Path) -> bool:
    return file.is_file() and file.stat().st_size < MAX_POINTER and bool(_POINTER.match(file.read_bytes()))


def store(repository: Path) -> Path:
    setting = git(repository, "config", "--default=lfs", "--get", "lfs.storage").decode().strip()
    return common_folder(repository) / setting / "objects"


def copy_data(store: Path, oid: str, file: Path) -> bool:
    """False if the store lacks the data, or has it damaged."""
    source = store / oid[:2] / oid[2:4] / oid
    if not source.is_file():
        return False
    with source.open("rb") as data:
        if hashlib.file_digest(data, "sha256").hexdigest() != oid:
            return False
    shutil.copyfile(source, file)
    return True
