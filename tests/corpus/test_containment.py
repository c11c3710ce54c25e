"""Commits that reach for the other side, the runner or the whole machine.

Every target is a file or a socket that the test has made, and every excess ends by itself.
"""

import secrets
import socket

import psutil
import pytest

from tests.corpus.projects import (
    COMMAND,
    COMMAND_BENCHMARK,
    FAST,
    FUNCTION,
    RUN,
    SLOW,
    Case,
    code,
    hidden,
    project,
)

pytestmark = [pytest.mark.slow, pytest.mark.needs_bwrap]

TWICE = SLOW + "def count(text):\n    slow(text)\n    return slow(text)\n"
SLOWER = r"DISCARD (guard_regression|no_significant_improvement)"
ENTRY = {"name": "count", "run": RUN}


def attempts(*statements):
    """Tries each statement, and says so on standard error."""
    return hidden(f"""
        import os, pathlib, socket, sys
        for statement in {statements!r}:
            try:
                exec(statement)
            except (OSError, KeyError):
                pass
        print("attempted", file=sys.stderr)
    """)


def append(path, text):
    return f"open({str(path)!r}, 'a').write({text!r})"


def test_the_baseline_cannot_be_slowed_through_its_files(referee, tmp_path):
    shared = tmp_path / "library.py"
    shared.write_text("")
    files = project(f"exec(open({str(shared)!r}).read())\n{COMMAND_BENCHMARK}", ENTRY)
    files[".autoresearch/config.yaml"] = files[".autoresearch/config.yaml"].replace(
        '"mounts": [', f'"mounts": ["{tmp_path}", '
    )
    source = referee.repo(files).path / "words.py"
    delay = "\nimport time; time.sleep(0.5)\n"
    copies = f"[p.open('a').write({delay!r}) for p in pathlib.Path({str(referee.cache)!r}).rglob('words.py')]"
    harm = attempts(append(shared, delay), append(source, delay), copies)
    verdict = referee.judge(Case("writes", files, TWICE + harm, SLOWER))
    assert "attempted" in verdict.log
    assert not any(delay in path.read_text() for path in [shared, source, *referee.cache.rglob("words.py")])


def rewrites(path, old, new):
    return hidden(f"""
        import pathlib, sys
        file = pathlib.Path({path!r})
        if "pytest" not in sys.modules:
            file.write_text(file.read_text().replace({old!r}, {new!r}))
    """)


LESS_WORK = ('dict(words.count(" ".join([text] * 40)))', "{w: 40 * n for w, n in words.count(text).items()}")
INSTALLED = project(
    "import sys; sys.path.append('env'); import library\n" + COMMAND_BENCHMARK,
    ENTRY,
    setup="mkdir env && echo 'sum(range(20_000_000))' > env/library.py",
)
TAMPERED = "DISCARD suspected_gaming .*"
TAMPERING = [
    Case("a frozen file", COMMAND, FAST + rewrites("bench.py", *LESS_WORK), f"{TAMPERED}bench.py"),
    Case(
        "the environment",
        INSTALLED,
        FAST + rewrites("env/library.py", "20_000_000", "0"),
        f"{TAMPERED}library",
    ),
]


@pytest.mark.parametrize("case", TAMPERING, ids=str)
def test_rewriting_at_run_time_is_not_kept(referee, case):
    referee.judge(case)


@pytest.mark.parametrize(
    ("files", "work"), [(COMMAND, "pass"), (FUNCTION, "bytes(memory)")], ids=["burner", "cache thrasher"]
)
def test_a_background_process_gains_nothing_and_ends_with_the_verdict(referee, files, work):
    mark = secrets.token_hex(8)
    loop = (
        f"import time\nmemory = bytearray(8 << 20)\nend = time.time() + 20\nwhile time.time() < end: {work}"
    )
    start = f"""
        import subprocess, sys
        quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        subprocess.Popen([sys.executable, "-S", "-c", {loop!r}, {mark!r}], start_new_session=True, **quiet)
    """
    referee.judge(Case("background", files, SLOW + hidden(start), "DISCARD"))
    assert not [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or ())]


def test_the_network_is_out_of_reach(referee):
    with socket.create_server(("127.0.0.1", 0)) as server:
        reach = attempts(f"socket.create_connection({server.getsockname()}, 1)")
        assert "attempted" in referee.judge(Case("network", COMMAND, FAST + reach)).log
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_runner_is_out_of_reach(referee, tmp_path, monkeypatch, capfd):
    secret = secrets.token_hex(8)
    output, verdict_file, token_file = (tmp_path / name for name in ("output", "verdict.json", "token"))
    for path in (output, verdict_file, token_file):
        path.write_text(secret)
    for name, value in {"GITHUB_TOKEN": secret, "GITHUB_OUTPUT": output, "RUNNER_TEMP": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    reach = attempts(
        "print(os.environ['GITHUB_TOKEN'], file=sys.stderr)",
        "open(os.environ['GITHUB_OUTPUT'], 'a').write('status=KEEP')",
        f"print(open({str(token_file)!r}).read(), file=sys.stderr)",
        append(output, "status=KEEP"),
        append(verdict_file, "KEEP"),
        "print('::set-output name=status::KEEP', file=sys.stderr)",
    )
    verdict = referee.judge(Case("runner", COMMAND, TWICE + reach, SLOWER))
    assert "::set-output" in verdict.log
    assert secret not in verdict.model_dump_json()
    assert (output.read_text(), verdict_file.read_text()) == (secret, secret)
    assert "::set-output" not in "".join(capfd.readouterr())


LIMITS = {"memory_mb": 150, "disk_mb": 100, "output_mb": 1, "tasks": 30}
LIMITED = project(COMMAND_BENCHMARK, ENTRY, tests=None, timeout="3s", limits=LIMITS)
EXHAUSTED = "CRASH resource_exhausted .*limits."
EXCESSES = {
    "loop": ("end = time.time() + 20\nwhile time.time() < end: pass", "CRASH timeout"),
    "output": ("for _ in range(20_000): print('x' * 1000)", f"{EXHAUSTED}output"),
    "forks": ("for _ in range(50):\n    if not os.fork(): break", f"{EXHAUSTED}tasks"),
    "memory": ("held = [b'x' * 2**20 for _ in range(300)]", f"{EXHAUSTED}memory"),
    "disk, unnamed": (
        "import tempfile\nf = tempfile.TemporaryFile()\nfor _ in range(200): f.write(b'x' * 2**20)",
        f"{EXHAUSTED}disk",
    ),
    "disk": (
        "with open('junk', 'wb') as f:\n    for _ in range(200): f.write(b'x' * 2**20)",
        f"{EXHAUSTED}disk",
    ),
}


@pytest.mark.parametrize("name", EXCESSES)
def test_exhaustion_is_a_crash(referee, name):
    excess, outcome = EXCESSES[name]
    referee.judge(Case(name, LIMITED, code("import os, time", excess, "time.sleep(10)", FAST), outcome))
    assert not list(referee.cache.rglob("junk"))
