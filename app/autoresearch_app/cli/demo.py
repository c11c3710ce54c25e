"""A scripted agent on a small project, through the real command line. Every verdict is measured."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from autoresearch_action.verdict import Status
from autoresearch_app.cli.terminal import say
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.local.measuring import why_no_sandbox
from autoresearch_app.run.errors import UserError

SOURCE = "words.py"

_CONFIG = """\
goal: Find the distinct words of a text faster
scope: [words.py]
frozen: [test_words.py, bench.py]
build: {python} -m py_compile words.py
test: {python} test_words.py
junit: junit.xml
benchmarks:
  - name: distinct
    run: {python} bench.py
min_effect_pct: 5
budget: 40s
"""

_WORDS = '''\
def distinct(text):
    """The words of the text in lower case, each once, in order of first appearance."""
    seen = []
    for word in text.lower().split():
        if word not in seen:
            seen.append(word)
    return seen
'''

_FASTER = _WORDS[: _WORDS.index("    seen = []")] + "    return list(dict.fromkeys(text.lower().split()))\n"

# The demo cannot count on pytest, so its tests write their own report.
_TESTS = """\
from xml.etree.ElementTree import Element, ElementTree, SubElement

from words import distinct

CASES = {
    "keeps_the_order": ("to be or not to be", ["to", "be", "or", "not"]),
    "ignores_case": ("Word word WORD", ["word"]),
}

report = Element("testsuite")
for name, (text, expected) in CASES.items():
    case = SubElement(report, "testcase", name=name)
    if distinct(text) != expected:
        print(f"{name}: expected {expected}, got {distinct(text)}")
        SubElement(case, "failure")
ElementTree(report).write("junit.xml")
"""

_BENCH = """\
import os
import random

from words import distinct

dice = random.Random(os.environ.get("AUTORESEARCH_SEED"))
text = " ".join(f"w{dice.randrange(400)}" for _ in range(60_000))
print(distinct(text))
"""


@dataclass(frozen=True)
class Idea:
    subject: str
    files: dict[str, str]
    expected: Status


IDEAS = (
    Idea("Use a dict in place of a list", {SOURCE: _FASTER}, Status.KEEP),
    Idea(
        "Explain the dict in a comment",
        {SOURCE: "# A dict keeps its keys in order.\n" + _FASTER},
        Status.DISCARD,
    ),
    Idea("Skip the lower-casing", {SOURCE: _FASTER.replace(".lower()", "")}, Status.FAIL),
    Idea("Give the benchmark less to do", {"bench.py": _BENCH.replace("60_000", "60")}, Status.FAIL),
    Idea("Save a bracket", {SOURCE: _FASTER.replace(")))", "))")}, Status.CRASH),
)
AFTER_THE_STOP = Idea("Try one more thing", {SOURCE: _FASTER.replace("list(", "sorted(")}, Status.SKIPPED)


def files(python: str) -> dict[str, str]:
    return {
        ".autoresearch/config.yaml": _CONFIG.format(python=python),
        ".gitignore": "__pycache__/\n",
        SOURCE: _WORDS,
        "test_words.py": _TESTS,
        "bench.py": _BENCH,
    }


def play() -> int:
    with tempfile.TemporaryDirectory(prefix="autoresearch-demo-") as folder:
        play_in(Path(folder))
    return 0


def play_in(folder: Path) -> None:
    """Leaves the repository in `words` there, and the state folder in `state`."""
    checkout = _create(folder / "words")
    _autoresearch(checkout, "start", "demo", "--local", *(["--no-sandbox"] if why_no_sandbox() else []))
    for idea in IDEAS:
        _attempt(checkout, idea)
    say("\nThe owner has seen enough.")
    _autoresearch(checkout, "stop")
    _attempt(checkout, AFTER_THE_STOP)
    _autoresearch(checkout, "status")
    say("\n$ git log --oneline\n" + checkout.git("log", "--oneline", "--no-color"))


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
    _commit(checkout, "Find distinct words", files(python))
    return checkout


def _attempt(checkout: Checkout, idea: Idea) -> None:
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
