"""Real signals to the real command."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from autoresearch_app.local.checkout import Checkout
from autoresearch_app.local.state_folder import find_folder, force_stopping
from tests.repos import Repo
from tests.serving import wait_for

pytestmark = pytest.mark.slow


def heed_signals():
    """A shell's `&` and nohup start the tests with these ignored, and the command would leave them so."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def launch(repo, *arguments):
    command = [sys.executable, "-m", "autoresearch_app", "-C", repo.path, *arguments, "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True, preexec_fn=heed_signals)


def answer(process):
    return json.loads(process.communicate(timeout=120)[0])


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.fixture
def started(tmp_path):
    config = (
        "scope: [size.sh]\nwaive: [tests]\nbenchmarks: [{run: sh size.sh, format: number, exact: true}]\n"
    )
    repo = Repo.create(tmp_path / "repo", {".autoresearch/config.yaml": config, "size.sh": "echo 100"})
    assert answer(launch(repo, "start", "t", "--local", "--no-sandbox"))["status"] == "KEEP"
    return repo


def sleeping_job(process):
    def family():
        children = psutil.Process(process.pid).children(recursive=True)
        with suppress(psutil.NoSuchProcess):
            return any(child.name() == "sleep" for child in children) and children

    return wait_for(family)


def test_a_forced_stop_ends_a_job_which_begins_again_unless_a_stop_follows(started):
    started.write({"size.sh": "sleep 300"})
    process = launch(started, "submit", "-m", "Wait")
    first = sleeping_job(process)
    with force_stopping(find_folder(Checkout.at(started.path), "t")):
        wait_for(lambda: not any(map(is_alive, first)))
    second = sleeping_job(process)
    assert answer(launch(started, "stop", "--force"))["command"] == "stop --force"
    assert [child for child in second if is_alive(child)] == []
    assert (answer(process)["status"], process.returncode) == ("SKIPPED", 4)
    assert answer(launch(started, "status"))["experiments"] == 0


def test_ctrl_c_ends_a_local_job_and_says_how_to_drop_the_commit(started):
    start = started.head
    started.write({"size.sh": "sleep 300"})
    process = launch(started, "submit", "-m", "Wait")
    children = sleeping_job(process)
    os.killpg(process.pid, signal.SIGINT)
    verdict = answer(process)
    assert (process.returncode, verdict["reason"]) == (4, "cancelled")
    assert [child for child in children if is_alive(child)] == []
    assert answer(launch(started, "status"))["experiments"] == 0
    started.git(*verdict["message"].split()[-3:])
    assert started.head == start
    started.write({"size.sh": "echo 50"})
    assert answer(launch(started, "submit", "-m", "Halve"))["experiment"] == 1


def test_a_kill_while_git_commits_leaves_no_lock_and_one_commit(started, tmp_path):
    hook = started.path / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\necho >>{tmp_path}/hooked\nsleep 2\n")
    hook.chmod(0o755)
    started.write({"size.sh": "echo 50"})
    process = launch(started, "submit", "-m", "Halve")
    wait_for((tmp_path / "hooked").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    verdict = answer(launch(started, "submit", "-m", "Halve"))
    assert (verdict["status"], verdict["experiment"], (tmp_path / "hooked").read_text()) == ("KEEP", 1, "\n")


@pytest.mark.parametrize(
    ("name", "posted"), [("SIGINT", ["/autoresearch stop --force"]), ("SIGTERM", []), ("SIGHUP", [])]
)
def test_on_github_only_ctrl_c_asks_for_a_stop(on_github, name, posted):
    story, sha = on_github.story, on_github.repo.commit({"src/a": "odd"})
    before, asked = len(story.pull.comments), len(story.app.github.requests)
    process = launch(on_github.repo, "submit")
    wait_for(lambda: any(sha in str(request) for request in story.app.github.requests[asked:]))
    process.send_signal(getattr(signal, name))
    verdict = answer(process)
    assert (verdict["reason"], [c.body for c in story.pull.comments[before:]]) == ("cancelled", posted)
    assert ("maintainers only" in verdict["message"]) == bool(posted)
