"""A run does not begin or go on while it would start the repository's own workflows."""

import json

import pytest

from autoresearch_app import cli
from tests.app.github.conftest import BRANCH, RUN_CHECK

CI = ".github/workflows/ci.yaml"
UNSAFE = "on: [push]\njobs:\n  build:\n    steps: [{run: make}]\n"
SAFE = UNSAFE.replace("[push]", "{push: {branches: [main]}}")
NAMED = "ci.yaml: job build, on push"


@pytest.fixture
def run(github, capsys, monkeypatch):
    for name, value in github.env("agent").items():
        monkeypatch.setenv(name, value)

    def run(clone, *arguments):
        assert cli.run(["-C", str(clone.path), *arguments, "--json", "--timeout", "0"]) == 4
        return json.loads(capsys.readouterr().out)

    return run


def open_run(app, repo):
    repo.commit(BRANCH, {}, "Start the run")
    pull = repo.open_pull(BRANCH)
    app.catch_up()
    return pull


def say(app, pull, command):
    pull.comment(f"/autoresearch {command}", "owner")
    app.catch_up()
    return pull.comments[-1].body


@pytest.mark.parametrize(("anchor", "default"), [(UNSAFE, SAFE), (SAFE, UNSAFE)], ids=["anchor", "default"])
def test_start_pushes_nothing(run, repo, tmp_path, anchor, default):
    repo.commit("main", {CI: anchor}, user="owner")
    clone = repo.clone(tmp_path / "clone")
    repo.commit("main", {CI: default}, user="owner")
    answer = run(clone, "start", "fast")
    assert (answer["reason"], repo.head(BRANCH), repo.pulls) == ("unsafe_workflows", None, {})
    assert NAMED in answer["message"]


@pytest.mark.parametrize("app_may_merge", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_run_opened_by_hand_pauses_until_the_cure_is_taken_in(app, repo, tmp_path, app_may_merge):
    repo.guards_workflows = not app_may_merge
    repo.commit("main", {CI: UNSAFE}, user="owner")
    pull = open_run(app, repo)
    assert NAMED in repo.check(repo.head(BRANCH), RUN_CHECK).summary
    assert "unsafe_workflows" in repo.check(repo.head(BRANCH)).text
    assert NAMED in say(app, pull, "rebaseline")

    repo.commit("main", {CI: SAFE}, user="owner")
    assert NAMED in say(app, pull, "resume")
    if not app_may_merge:
        assert "by hand" in say(app, pull, "rebaseline")
        clone = repo.clone(tmp_path / "clone")
        clone.git("switch", "-q", BRANCH)
        clone.git("merge", "-q", "--no-edit", "origin/main")
        clone.git("push", "-q")
    assert not repo.runs
    say(app, pull, "rebaseline")
    assert [it.job.kind for it in repo.runs] == ["calibration"]


def test_a_workflow_that_comes_later_holds_up_resume_and_rebaseline(story, app, repo):
    say(app, story.pull, "stop")
    head = story.head
    repo.commit("main", {CI: UNSAFE}, user="owner")
    story.run_check.press("resume", "owner")
    app.catch_up()
    assert NAMED in story.pull.comments[-1].body
    assert NAMED in say(app, story.pull, "rebaseline")
    assert story.head == head
    repo.commit("main", {CI: None}, user="owner")
    assert "has resumed" in say(app, story.pull, "resume")


@pytest.mark.parametrize("whose", ["agent", "owner"])
def test_submit_pushes_nothing(run, story, repo, tmp_path, whose):
    clone, head = repo.clone(tmp_path / "clone"), story.head
    clone.git("switch", "-q", BRANCH)
    clone.commit({CI: UNSAFE} if whose == "agent" else {"src/words.py": "fast"})
    if whose == "owner":
        repo.commit("main", {CI: UNSAFE}, user="owner")
    assert (run(clone, "submit")["reason"], story.head) == ("unsafe_workflows", head)


@pytest.mark.parametrize(("path", "status"), [("git/trees", 404), ("git/blobs", 403)])
def test_a_refused_read_is_not_safe(app, repo, github, path, status):
    github.faults.fail(f"GET .*/{path}/", status)
    pull = open_run(app, repo)
    assert not repo.runs
    assert "cannot be read" in repo.check(repo.head(BRANCH), RUN_CHECK).summary
    say(app, pull, "resume")
    assert len(repo.runs) == 1


def test_a_read_that_fails_in_passing_is_made_again(app, repo, github):
    repo.commit("main", {CI: UNSAFE}, user="owner")
    github.faults.fail("GET .*/git/blobs/", 502)
    open_run(app, repo)
    app.sweep()
    assert not repo.runs
    assert NAMED in repo.check(repo.head(BRANCH), RUN_CHECK).summary


def test_an_experiment_reads_no_workflow(story, github):
    before = len(github.requests)
    story.push()
    story.finish("DISCARD")
    assert not {"get_tree", "get_blob"} & {call.route.handler.__name__ for call in github.requests[before:]}
