"""Playing the demo through the real command line, in a folder that is removed afterwards."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from autoresearch_action.verdict import Status
from autoresearch_app.checkout import Checkout
from autoresearch_app.cli.terminal import say
from autoresearch_app.demo import project
from autoresearch_app.errors import UserError
from autoresearch_app.onboarding.machine import why_no_sandbox


def play() -> int:
    with tempfile.TemporaryDirectory(prefix="autoresearch-demo-") as folder:
        checkout = _create(Path(folder) / "words")
        _autoresearch(checkout, "start", "demo", "--local", *(["--no-sandbox"] if why_no_sandbox() else []))
        for idea in project.IDEAS:
            _attempt(checkout, idea)
        say("\nThe owner has seen enough.")
        _autoresearch(checkout, "stop")
        _attempt(checkout, project.AFTER_THE_STOP)
        _autoresearch(checkout, "status")
        say("\n$ git log --oneline\n" + checkout.git("log", "--oneline", "--no-color"))
    return 0


def _create(root: Path) -> Checkout:
    root.mkdir()
    checkout = Checkout(root)
    checkout.git("init", "--quiet", "--initial-branch=main")
    settings = {
        "user.name": "Demo",
        "user.email": "demo@example.invalid",
        "commit.gpgSign": "false",
        "core.hooksPath": os.devnull,
    }
    for key, value in settings.items():
        checkout.git("config", key, value)
    python = "python3" if shutil.which("python3") else Path(sys.executable).name
    _commit(checkout, "Find distinct words", project.files(python))
    return checkout


def _attempt(checkout: Checkout, idea: project.Idea) -> None:
    say(f"\nThe agent commits: {idea.subject}")
    _commit(checkout, idea.subject, idea.files)
    _autoresearch(checkout, "submit", expected=idea.expected)


def _commit(checkout: Checkout, subject: str, files: dict[str, str]) -> None:
    for name, text in files.items():
        (checkout.root / name).parent.mkdir(exist_ok=True)
        (checkout.root / name).write_text(text)
    checkout.git("add", "--force", "--", *files)
    checkout.git("commit", "--quiet", "--message", subject)


def _autoresearch(checkout: Checkout, *arguments: str, expected: Status = Status.KEEP) -> None:
    say(f"$ autoresearch {' '.join(arguments)}")
    environment = os.environ | {
        "AUTORESEARCH_STATE_HOME": str(checkout.root.with_name("state")),
        "PATH": os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)]),
    }
    command = [sys.executable, "-m", "autoresearch_app", "-C", str(checkout.root), *arguments]
    status = subprocess.run(command, env=environment, check=False).returncode
    if status != expected.exit_code:
        raise UserError(f"The demo expected exit status {expected.exit_code} there, but got {status}.")
