"""The dashboard, the buttons and the commands, as reviewers meet them on the pull request."""

import re

import pytest

from autoresearch_action import __version__
from autoresearch_app.forge.comments import Command
from autoresearch_app.github.comments import DASHBOARD
from autoresearch_app.rules.commands import HELP
from tests.app.github.conftest import BRANCH, CONFIG
from tests.app.scripted import checks_for


def dashboards(story):
    return [comment for comment in story.pull.comments if comment.body.startswith(DASHBOARD)]


def test_one_dashboard_is_edited_in_place_and_an_imitation_is_left_alone(story):
    [ours] = dashboards(story)
    ours.delete(story.repo.github.user("owner"))
    theirs = story.pull.comment(f"{DASHBOARD}\nAll is well", "agent")
    for message in ("First idea", "Second idea"):
        story.push(message, message)
        story.finish("KEEP")
    assert [comment.body.count("Second idea") > 0 for comment in dashboards(story)] == [False, True]
    assert theirs.body.endswith("All is well")


def test_the_buttons_follow_the_state_and_obey_the_same_rules(story):
    def buttons():
        return [action["label"] for action in story.run_check.actions]

    assert buttons() == ["Stop", "Finalize", "Export"]
    story.run_check.press("stop", "reviewer")
    story.app.catch_up(times=2)
    assert buttons() == ["Resume", "Finalize", "Export"]
    assert sum("reviewer pressed Stop" in comment.body for comment in story.pull.comments) == 1

    for user, first in (("reviewer", "Resume"), ("owner", "Stop")):
        story.run_check.press("resume", user)
        story.app.catch_up()
        assert buttons()[0] == first


def test_a_forced_stop_cancels_the_job(story):
    sha, job = story.push(), story.job
    assert "git reset --keep" in story.say("/autoresearch  Stop \N{EM DASH}force", "owner")
    assert (job.conclusion, story.repo.check(sha).conclusion, story.head) == ("cancelled", "cancelled", sha)


def test_exports_are_committed_and_linked(story):
    story.push(message="A winning idea")
    story.finish("KEEP")
    links = re.findall(r"\]\((.*?)\)", story.say("/autoresearch export", "reviewer"))
    start = f"{story.repo.html_url}/blob/autoresearch-ledger/fast/"
    assert len(links) == 3
    for link in links:
        assert b"A winning idea" in story.repo.read("autoresearch-ledger/fast", link.removeprefix(start))


def test_a_report_follows_its_measurement(story):
    story.push()
    story.finish("KEEP")
    assert "Under way" in story.say("/autoresearch report", "reviewer")
    story.finish("KEEP", score=0.75, interval=(0.74, 0.76))
    assert "25.0" in story.pull.comments[-1].body


def test_rebaseline_merges_the_default_branch(story, github):
    config = CONFIG.format(app_id=github.app.id) + "decide: agent\n"
    anchor = story.repo.commit("main", {".autoresearch/config.yaml": config}, user="owner")
    story.say("/autoresearch rebaseline", "owner")
    assert (story.job.job.anchor, story.job.job.baseline) == (anchor, story.head)
    story.finish("KEEP")
    assert "A new segment has begun" in story.pull.comments[-1].body

    sha = story.push()
    story.finish("DISCARD", checks=checks_for("DISCARD"))
    assert story.repo.check(sha).title.endswith("(recommended)")
    story.say("/autoresearch keep", "agent")
    assert (story.repo.check(sha).conclusion, story.run_check.conclusion) == ("success", "success")
    github.check_contract()


@pytest.mark.slow
def test_rebaseline_takes_an_updated_branch_but_no_unjudged_commit(story):
    def text(first, last):
        return f"{first}\n1\n2\n3\n{last}\n"

    story.repo.commit("main", {"src/words.py": text("slow", "old")}, user="owner")
    story.say("/autoresearch rebaseline", "owner")
    story.finish("KEEP")
    kept = story.push(text("fast", "old"))
    story.finish("KEEP")
    story.say("/autoresearch stop --force", "owner")
    story.repo.commit("main", {"src/words.py": text("slow", "new")}, user="owner")
    story.push(text("unjudged", "old"))
    story.pull.update_branch()
    story.pull.comment("/autoresearch rebaseline", "owner")
    story.app.catch_up()
    assert f"git reset --keep {kept}" in story.pull.comments[-1].body

    story.repo.force_push(BRANCH, kept)
    merge = story.pull.update_branch()
    story.say("/autoresearch rebaseline", "owner")
    assert story.job.job.baseline == merge
    story.finish("KEEP")
    assert "No experiment has judged" not in story.pull.comments[-1].body


def test_rebaseline_reports_a_conflict(story):
    story.push()
    story.finish("KEEP")
    story.repo.commit("main", {"src/words.py": "theirs"}, user="owner")
    story.pull.comment("/autoresearch rebaseline", "owner")
    story.app.catch_up()
    assert f"into {BRANCH} by hand" in story.pull.comments[-1].body


def test_clear_archives_and_closes(story):
    assert "results.jsonl" in story.say("/autoresearch clear", "owner")
    assert story.pull.state == "closed"
    assert story.repo.read("autoresearch-ledger/fast", f"exports/{story.pull.number}/results.tsv")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("/autoresearch", "for each group of kept commits"),
        ("/autoresearch please be quick", "for each group of kept commits"),
        ("/autoresearch finalise", "Did you mean /autoresearch finalize?"),
        ("/autoresearch stop --froce", "Did you mean /autoresearch stop --force?"),
        ("/autoresearch version", __version__),
        ("/autoresearch status", "The run is running."),
    ],
)
def test_anyone_can_ask_for_help(story, text, answer):
    assert answer in story.say(text, "reader")


def test_the_help_names_every_command():
    assert [command for command in Command if command not in HELP] == [Command.FORCE_KEEP, Command.HELP]
