"""The state folder, with local runs and caches. It is outside the repository, where no commit reaches."""

import fcntl
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from autoresearch_action.workspace.locks import try_lock
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.names import run_branch

_KEY = "autoresearch.id"
_NO_SANDBOX = "no-sandbox"

_FORCE_STOP_LOCK = "brake.lock"


def state_home() -> Path:
    if chosen := os.environ.get("AUTORESEARCH_STATE_HOME"):
        if not Path(chosen).is_absolute():
            raise UserError(f"AUTORESEARCH_STATE_HOME must be an absolute path, not {chosen!r}.")
        return Path(chosen)
    xdg = Path(os.environ.get("XDG_STATE_HOME", ""))
    return (xdg if xdg.is_absolute() else Path.home() / ".local" / "state") / "autoresearch"


def cache_folder() -> Path:
    return state_home() / "cache"


def find_folder(checkout: Checkout, tag: str) -> Path | None:
    key = checkout.try_git("config", "--local", _KEY)
    return _folder(key, tag) if key and _folder(key, tag).is_dir() else None


def create_folder(checkout: Checkout, tag: str) -> Path:
    key = checkout.try_git("config", "--local", _KEY) or secrets.token_hex(8)
    checkout.git("config", "--local", _KEY, key)
    _folder(key, tag).mkdir(parents=True)
    return _folder(key, tag)


def waive_sandbox(folder: Path) -> None:
    """Remember the owner's `--no-sandbox` for the rest of the run."""
    (folder / _NO_SANDBOX).touch()


def is_sandbox_waived(folder: Path | None) -> bool:
    return folder is not None and (folder / _NO_SANDBOX).exists()


def _folder(key: str, tag: str) -> Path:
    return state_home() / "runs" / key / tag


@contextmanager
def force_stopping(folder: Path) -> Iterator[None]:
    with (folder / _FORCE_STOP_LOCK).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_force_stopping(folder: Path) -> bool:
    with (folder / _FORCE_STOP_LOCK).open("w") as file:
        return not try_lock(file, fcntl.LOCK_SH)


def archive(checkout: Checkout, tag: str, folder: Path, exports: Mapping[str, str]) -> str:
    """Rename the branch and move the folder. Nothing is deleted. Returns where they went."""
    name = f"{tag}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    for file, text in exports.items():
        (folder / file).write_text(text, encoding="utf-8")
    said = ""
    if checkout.sha(f"refs/heads/{run_branch(tag)}"):
        checkout.git("branch", "--move", run_branch(tag), f"autoresearch-archive/{name}")
        said = f"\nIts branch is now autoresearch-archive/{name}."
    target = state_home() / "archive" / folder.parent.name / name
    target.parent.mkdir(parents=True, exist_ok=True)
    folder.rename(target)
    return f"Its ledger and exports are in {target}{said}"
