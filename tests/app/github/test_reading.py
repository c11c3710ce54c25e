"""`report`, `export` and `digest` from the ledger's copy."""

import json

import pytest

from autoresearch_app import cli
from autoresearch_app.client import remote_run
from tests.app.github.conftest import BRANCH


@pytest.fixture
def reviewer(github, story, repo, tmp_path, capsys, monkeypatch):
    story.push("fast", "Use a set\n\nIdea: intern the words")
    story.finish("KEEP", score=0.5)
    clone = repo.clone(tmp_path / "clone")
    clone.git("switch", "-q", BRANCH)
    for name, value in github.env("reviewer").items():
        monkeypatch.setenv(name, value)

    def run(*arguments):
        assert cli.run(["-C", str(clone.path), *arguments]) == 0
        return capsys.readouterr().out

    return run


def test_the_copy_gives_what_the_app_exports_even_after_the_end(reviewer, story, repo):
    story.push("odd", "Use a list")
    story.finish("DISCARD")
    story.say("/autoresearch clear", "owner")
    table = reviewer("export", "--format", "tsv")
    assert [row.split("\t")[-1] for row in table.splitlines()[1:]] == ["anchor", "Use a set", "Use a list"]
    assert table.encode() == repo.read("autoresearch-ledger/fast", f"exports/{story.pull.number}/results.tsv")
    digest = json.loads(reviewer("digest", "--json"))
    assert (digest["state"], digest["ideas"]) == ("ended", ["intern the words"])


def test_a_report_costs_a_job_only_when_told_to(reviewer, story, app, repo, monkeypatch):
    comments = len(story.pull.comments)
    assert json.loads(reviewer("report", "--json"))["fresh"] is None
    assert len(story.pull.comments) == comments

    def polls(_):
        for poll in range(5):
            yield poll
            app.catch_up()
            if repo.pending_runs:
                story.finish("KEEP", score=0.6)

    monkeypatch.setattr(remote_run, "polls", polls)
    report = json.loads(reviewer("report", "--fresh", "--json"))
    assert (report["score"], report["fresh"]["score"]) == (0.5, 0.6)
