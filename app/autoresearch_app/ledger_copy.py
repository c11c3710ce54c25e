"""The ledger's copy on an orphan branch, for readers who cannot reach the App. No decision rests on it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from autoresearch_action.source.git import git, read_blobs
from autoresearch_app.entry import Entry
from autoresearch_app.errors import UserError
from autoresearch_app.run import RunState, Value

_NUMBERED_ROW = re.compile(r"\d+ \w+ (?P<sha>\w+)\t(run-)?\d{5,}(\.json)?")
_PAGE_ROW = re.compile(r"\d+ blob (?P<sha>\w+)\t(?P<path>\d{5,}/\d{7,}\.json)")
_Model = TypeVar("_Model", bound=Value)


class _PageEntry(Value):
    """A page without its state, which is most of the work of reading one."""

    entry: Entry


class Page(Value):
    """One file of the copy. It carries the run's state, so the newest file alone answers `status`."""

    entry: Entry
    state: RunState


def path_of(run_number: int, entry: Entry) -> str:
    """Names sort in the order of writing, and no folder holds more than 100 files."""
    return f"run-{run_number:07}/{entry.number // 100:05}/{entry.number:07}.json"


def newest_page(repository: Path, rev: str) -> Page:
    tree = rev
    for _ in ("run", "hundred", "entry"):
        tree = _last_in(repository, tree, rev)
    return _parse(Page, git(repository, "cat-file", "blob", tree), f"The newest entry in {rev}")


def copied_entries(repository: Path, rev: str) -> Iterator[Entry]:
    """The entries of the newest run under this tag, oldest first."""
    rows = git(repository, "ls-tree", "-r", "-z", "--full-tree", _last_in(repository, rev, rev)).split(b"\0")
    pages = [found for row in rows if (found := _PAGE_ROW.fullmatch(os.fsdecode(row)))]
    blobs = read_blobs(repository, (page["sha"] for page in pages))
    for page in pages:
        yield _parse(_PageEntry, blobs[page["sha"]], f"The entry {page['path']} in {rev}").entry


def _last_in(repository: Path, tree: str, rev: str) -> str:
    """Exports and anything else that lies beside the pages is passed over."""
    rows = git(repository, "ls-tree", "-z", "--full-tree", tree).split(b"\0")
    ours = [found for row in rows if (found := _NUMBERED_ROW.fullmatch(os.fsdecode(row)))]
    if not ours:
        raise UserError(f"{rev} holds no ledger entries.", "bad_ledger_copy")
    return ours[-1]["sha"]


def _parse(model: type[_Model], content: bytes, what: str) -> _Model:
    try:
        return model.model_validate_json(content)
    except ValidationError:
        raise UserError(
            f"{what} cannot be read: it was edited, or written by a newer autoresearch.", "bad_ledger_copy"
        ) from None
