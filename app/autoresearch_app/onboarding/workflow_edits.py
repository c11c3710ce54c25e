"""The edits that `init` offers for the working copy's own workflows."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from autoresearch_action.source.text import printable
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.workflows.events import RunPull
from autoresearch_app.workflows.exposure import Exposure, exposures
from autoresearch_app.workflows.skipping import with_skip_conditions
from autoresearch_app.workflows.syntax import FOLDER, is_workflow


@dataclass(frozen=True)
class Edits:
    contents: dict[str, bytes]  # of the files that change
    diff: str
    left: list[Exposure]  # what has to be done by hand


def propose(checkout: Checkout, without: Collection[str] = ()) -> Edits:
    folder = checkout.root.resolve() / FOLDER
    paths = sorted(folder.iterdir()) if folder.is_dir() and folder.resolve() == folder else []
    files = {
        f"{FOLDER}/{path.name}": _content(path)
        for path in paths
        if is_workflow(path.name) and not path.is_dir() and f"{FOLDER}/{path.name}" not in without
    }
    default = checkout.try_git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    pull = RunPull(default and default.removeprefix("refs/remotes/origin/"))
    edited = with_skip_conditions(pull, files)
    contents = {path: content for path, content in edited.items() if content != files[path]}
    lines = (
        line
        for path, content in contents.items()
        for line in difflib.unified_diff(_lines(files[path]), _lines(content), path, path, n=1, lineterm="")
    )
    return Edits(contents, "\n".join(f"    {printable(line)}" for line in lines), exposures(pull, edited))


def _content(path: Path) -> bytes:
    """As git would store it. A symlink is thus no workflow that can be read, and is never written through."""
    return bytes(path.readlink()) if path.is_symlink() else path.read_bytes()


def _lines(content: bytes) -> list[str]:
    return content.decode("utf-8-sig").splitlines()
