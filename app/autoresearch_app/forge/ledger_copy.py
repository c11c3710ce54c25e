"""The ledger's copy on an orphan branch, for readers who cannot reach the App. No decision rests on it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from autoresearch_action.source.git import git, list_tree, read_blobs
from autoresearch_app.run.entries import Entry
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import Value
from autoresearch_app.run.state import RunState

_NUMBERED = re.compile(r"(run-)?\d{5,}(\.json)?")
_PAGE = re.compile(r"\d{5,}/\d{7,}\.json")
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
    files = list_tree(repository, _last_in(repository, rev, rev))
    pages = {path: it.sha for path, it in files.items() if it.kind == "blob" and _PAGE.fullmatch(path)}
    blobs = read_blobs(repository, pages.values())
    for path, sha in pages.items():
        yield _parse(_PageEntry, blobs[sha], f"The entry {path} in {rev}").entry


def _last_in(repository: Path, tree: str, rev: str) -> str:
    """Exports and anything else that lies beside the pages is passed over."""
    ours = [
        it.sha for name, it in list_tree(repository, tree, recurse=False).items() if _NUMBERED.fullmatch(name)
    ]
    if not ours:
        raise UserError(f"{rev} holds no ledger entries.", Reason.BAD_LEDGER_COPY)
    return ours[-1]


def _parse(model: type[_Model], content: bytes, what: str) -> _Model:
    try:
        return model.model_validate_json(content)
    except ValidationError:
        raise UserError(
            f"{what} cannot be read: it was edited, or written by a newer autoresearch.",
            Reason.BAD_LEDGER_COPY,
        ) from None
