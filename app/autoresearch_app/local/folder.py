"""Finding a local run's folder. An id in git's config names the repository, so it can be moved."""

import secrets
from pathlib import Path

from autoresearch_app.checkout import Checkout
from autoresearch_app.state_home import state_home

_KEY = "autoresearch.id"
_NO_SANDBOX = "no-sandbox"


def find_folder(checkout: Checkout, tag: str) -> Path | None:
    key = checkout.ask("config", "--local", _KEY)
    return _folder(key, tag) if key and _folder(key, tag).is_dir() else None


def create_folder(checkout: Checkout, tag: str) -> Path:
    key = checkout.ask("config", "--local", _KEY) or secrets.token_hex(8)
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
