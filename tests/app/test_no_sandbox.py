"""The commands on a machine without bubblewrap. Each job is real, and leaves a file if any code runs."""

import json

import pytest

from autoresearch_action.workspace import sandbox
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.local.state_folder import find_folder
from tests.app.test_cli import User
from tests.repos import Repo

CONFIG = """\
scope: [size.sh]
frozen: [test.sh]
test: sh test.sh
benchmarks: [{run: sh size.sh, format: number, exact: true}]
"""
START = ("start", "t", "--local")
REFUSED = (4, "sandbox_unavailable")


@pytest.fixture
def owner(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sandbox, "why_no_bubblewrap", lambda _: "`bwrap` is not installed")
    ran = tmp_path / "ran"
    files = {
        ".autoresearch/config.yaml": f"{CONFIG}setup: touch {ran}\n",
        "size.sh": "echo 100",
        "test.sh": "sh size.sh",
        "Makefile": f"bench:\n\ttouch {ran}\n",
    }
    owner = User(Repo.create(tmp_path / "repo", files), capsys)
    owner.ran = ran
    return owner


def test_nothing_runs_without_the_flag(owner):
    assert owner.reason(*START) == REFUSED
    assert owner.reason("profile") == REFUSED
    assert "--no-sandbox" in owner.json("plan")[1]["targets"][0]["not_measured"]
    base = owner.repo.head
    owner.repo.commit({"size.sh": "echo 50"})
    assert owner.reason("eval", "--base", base, "--head", "HEAD") == REFUSED
    assert not owner.ran.exists()

    code, verdict = owner.json("eval", "--base", base, "--head", "HEAD", "--no-sandbox")
    assert (code, owner.ran.exists()) == (0, True), verdict
    assert [check["state"] for check in verdict["checks"] if check["name"] == "sandbox"] == ["waived"]


@pytest.mark.parametrize("command", ["start t", "submit", "profile", "resume", "finalize"])
def test_only_a_local_start_takes_the_flag(owner, command):
    assert owner.reason(*command.split(), "--no-sandbox") == (4, "usage_error")
    assert "--no-sandbox" in json.loads(owner.out)["message"]


def test_the_choice_holds_for_its_run_alone(owner):
    assert owner(*START, "--no-sandbox") == 0, owner.out
    assert owner.repo.git("status", "--porcelain", "--ignored") == ""
    owner.repo.commit({"size.sh": "echo 50"})
    assert owner.reason("submit") == (0, "improved")
    assert owner.reason(*START, "--no-sandbox") == (4, "tag_used")
    assert owner("clear") == 0
    owner.repo.git("switch", "-q", "main")
    assert owner.reason(*START) == REFUSED


def test_a_run_that_loses_its_sandbox_waits_for_its_owner(owner):
    def forget():
        (find_folder(Checkout.at(owner.repo.path), "t") / "no-sandbox").unlink()

    assert owner(*START, "--no-sandbox") == 0, owner.out
    forget()
    commit = owner.repo.commit({"size.sh": "echo 50"})
    assert owner.reason("submit") == owner.reason("profile") == REFUSED
    assert (owner.repo.head, owner.json("status")[1]["experiments"]) == (commit, 0)
    assert owner.reason(*START, "--no-sandbox") == (4, "sandbox_waived")
    assert owner.reason("submit") == (0, "improved")

    forget()
    assert (owner("report"), "Nothing was measured afresh" in owner.err) == (0, True)
    assert owner.reason("finalize") == REFUSED
    assert owner.reason(*START, "--no-sandbox") == (4, "sandbox_waived")
    assert owner("finalize") == 0, owner.err
