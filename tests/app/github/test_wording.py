"""What people read on GitHub, whole. After a change of wording, run `pytest --snapshot-update`."""

import re

import pytest

from autoresearch_action.verdict import Annotation
from tests.app.github.conftest import RUN_CHECK
from tests.app.scripted import checks_for
from tests.app.views.ledgers import delta
from tests.standin import GitHub
from tests.standin.memory import MemoryBare


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path, MemoryBare) as github:
        yield github


@pytest.fixture
def shown(github, snapshot):
    """Compares a text with its snapshot, once the stand-in's address and the commits' hashes are out."""

    def compare(name, text):
        commits = {sha[:7] for repo in github.repos for sha in repo.bare._commits}
        text = re.sub(r"<!-- autoresearch reply .*? -->\n", "", text.replace(github.url, "GITHUB"))
        text = re.sub(
            r"\b[0-9a-f]{7,40}\b", lambda it: f"SHA{len(it[0])}" if it[0][:7] in commits else it[0], text
        )
        assert text == snapshot(name=name)

    return compare


def text_of(check):
    notes = [
        f"{it['annotation_level']} {it['path']}:{it['start_line']} {it['message']}"
        for it in check.annotations
    ]
    buttons = [f"[{it['label']}] {it['description']}" for it in check.actions]
    return "\n".join([f"{check.conclusion or check.status}: {check.title}", check.summary, *notes, *buttons])


def measured(status, score):
    interval = (score - 0.01, score + 0.01)
    return {
        "score": score,
        "interval": interval,
        "deltas": [delta(0.08, 0.08 * score)],
        "checks": checks_for(status),
    }


def test_checks(story, shown):
    note = Annotation(path="src/words.py", line=1, message="This broke a test.")
    for status, fields in {
        "KEEP": measured("KEEP", 0.5),
        "DISCARD": measured("DISCARD", 1.0),
        "FAIL": {"log": "1 failed", "annotations": [note]},
        "CRASH": {},
    }.items():
        sha = story.push(status)
        if status == "KEEP":
            shown("in progress", text_of(story.repo.check(sha)))
            shown("run, unsettled", text_of(story.repo.check(sha, RUN_CHECK)))
        story.finish(status, **fields)
        shown(status, text_of(story.repo.check(sha)))
    shown("revert", story.repo.bare.commit(story.head).message)
    shown("run, settled", text_of(story.run_check))
    story.say("/autoresearch stop", "owner")
    shown("SKIPPED", text_of(story.repo.check(story.push("late"))))
    shown("run, stopped", text_of(story.run_check))


@pytest.mark.slow
def test_dashboard_and_replies(story, shown):
    def say(command, user="owner"):
        comment = story.pull.comment(f"/autoresearch {command}", user)
        story.app.catch_up()
        while story.repo.pending_runs:
            story.finish("KEEP", **measured("KEEP", 0.5))
        replies = [later.body for later in story.pull.comments if later.id > comment.id]
        shown(f"{command}, by {user}", "\n".join(replies))

    for status, score in (("KEEP", 0.5), ("DISCARD", 1.0)):
        story.push(status, "Use a set\n\nHypothesis: the list is slow")
        story.finish(status, **measured(status, score))
    shown("dashboard", story.pull.comments[0].body)
    say("stop", "reader")
    say("rebaseline", "agent")
    for command in (
        "help",
        "stpo",
        "keep",
        "report",
        "export",
        "finalize",
        "stop",
        "resume",
        "rebaseline",
        "clear",
    ):
        say(command)
    [proposal] = [pull for pull in story.repo.pulls.values() if pull is not story.pull]
    shown("pull request of a part", f"{proposal.title}\n{proposal.body}")
