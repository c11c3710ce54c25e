"""How a `node` entry is started and spoken to. The other end is guest/node/."""

import json
import os
import re
import shlex
from pathlib import Path

from autoresearch_action.config import Benchmark
from autoresearch_action.workspace.sides import Workspace

# V8 then compiles and collects where the benchmark runs, so that CPU time is the time that it takes.
OPTIONS = "--single-threaded --v8-pool-size=1"
IMPORTS_VITEST = re.compile(r"""\bfrom\s*["']vitest["']""")
CALLS_BENCH = re.compile(r"(?<![\w$.])bench(?:\.\w+)?\(")
DEFINES_BENCH = re.compile(r"\b(?:import|const|let|var|function)\s*(?:\{[^}]*)?\bbench\b")
USES_LIBRARY = re.compile(
    r"""(?:\bfrom|\b(?:require|import)\s*\()\s*["'](?:tinybench|mitata|benchmark)["']"""
)


def uses_vitest(text: str) -> bool:
    """With `globals`, a file calls a `bench` that it has neither imported nor defined."""
    return bool(IMPORTS_VITEST.search(text) or (CALLS_BENCH.search(text) and not DEFINES_BENCH.search(text)))


def node_command(workspace: Workspace, entry: Benchmark) -> str:
    words = _words(workspace, entry)
    if files := _vitest_files(workspace, entry):
        words.insert(words.index(files[0]), str(_guest(workspace) / "vitest.cjs"))
    return f"exec node {OPTIONS} {shlex.join(words)}"


def node_env(workspace: Workspace, entry: Benchmark) -> dict[str, str]:
    own = workspace.launcher.env.get("NODE_OPTIONS", "")
    return {
        "NODE_OPTIONS": f'--require "{_guest(workspace)}/preload.cjs" {own}',
        "AUTORESEARCH_CONVERSATION": "{tmp}/.autoresearch-conversation",
        "AUTORESEARCH_LEAVE_OUT": json.dumps(entry.leave_out),
    }


def named_files(workspace: Workspace, entry: Benchmark) -> list[str]:
    return [word for word in _words(workspace, entry) if os.path.isfile(workspace.tree / word)]


def further_scripts(workspace: Workspace, entry: Benchmark) -> list[str]:
    """Files of benchmarks after the first, which Node.js takes for arguments."""
    texts = {} if _vitest_files(workspace, entry) else _texts(workspace, entry)
    scripts = [file for file, text in texts.items() if USES_LIBRARY.search(text) or uses_vitest(text)]
    return [os.path.normpath(file) for file in scripts[1:]]


def as_json(order: object) -> bytes:
    return json.dumps(order, default=lambda data: {"$bytes": data.decode("latin-1")}).encode()


def _vitest_files(workspace: Workspace, entry: Benchmark) -> list[str]:
    texts = _texts(workspace, entry)
    if any(map(USES_LIBRARY.search, texts.values())):
        return []
    return [file for file, text in texts.items() if uses_vitest(text)]


def _texts(workspace: Workspace, entry: Benchmark) -> dict[str, str]:
    files = named_files(workspace, entry)
    return {file: (workspace.tree / file).read_text("utf-8-sig", "replace") for file in files}


def _words(workspace: Workspace, entry: Benchmark) -> list[str]:
    """One path, even with a space in it, or else a list of Node's arguments."""
    text = entry.node or ""
    return [text] if os.path.isfile(workspace.tree / text) else shlex.split(text)


def _guest(workspace: Workspace) -> Path:
    return workspace.launcher.sandbox.library / "autoresearch_guest/node"
