"""The audit with a model on loopback, through the GitHub flow and through the command line."""

import json
import threading

import pytest

from autoresearch_action import engine
from autoresearch_app.github.comments import DASHBOARD
from autoresearch_app.llm import configured_model
from tests.app import scripted
from tests.app.audit.test_reading import DIRECTIONS, reply, suspicion
from tests.app.github.conftest import CONFIG, Story, app  # noqa: F401
from tests.app.test_cli import User
from tests.model_server import KEY, Failure, Slow


class Audited(Story):
    def audit(self, text):
        """Have a commit kept and audited, and return the dashboard."""
        self.kept = self.push(text)
        self.finish("KEEP", score=0.9)
        self.finish("KEEP", score=0.1)
        assert self.repo.pending_runs == []
        return next(comment.body for comment in self.pull.comments if comment.body.startswith(DASHBOARD))

    @property
    def state(self):
        return self.app.ledger.state(1)


@pytest.fixture
def story(app, github, model_server):  # noqa: F811
    config = CONFIG.format(app_id=github.app.id) + "audit_every: 1\n"
    repo = github.create_repo(files={".autoresearch/config.yaml": config, "src/words.py": "slow"})
    use_model(app)
    return Audited(app, repo)


def use_model(server):
    server.restart(model=configured_model())


def test_a_model_reads_each_diff_once_and_may_pause_the_run(story, model_server):
    model_server.script(
        reply(suspicion(1, evidence="Ask @owner <b>why</b>.")), reply(suspicion(2, pause=True))
    )
    dashboard = story.audit("first idea")
    assert "`Experiment 1: Ask @owner <b>why</b>.`" in dashboard
    assert (DIRECTIONS[0] in dashboard, story.state.phase) == (True, "running")

    assert "This audit paused the run" in story.audit("second idea")
    assert (story.state.cause.reason, story.head) == ("model_suspects_gaming", story.kept)
    first, second = (request.user for request in model_server.requests)
    assert ("+first idea" in first, "+first idea" in second, "+second idea" in second) == (True, False, True)

    story.say("/autoresearch resume", "owner")
    story.app.sweep()
    assert (story.state.phase, len(model_server.requests)) == ("running", 2)


def test_no_experiment_starts_after_a_stop_that_came_while_the_model_read(story, model_server):
    def stop(_):
        story.pull.comment("/autoresearch stop", "owner")
        return reply()

    model_server.script(stop)
    story.push("first idea")
    story.finish("KEEP", score=0.9)
    story.push("second idea")
    story.finish("KEEP", score=0.9)
    assert (story.state.phase, story.state.audit.after, story.repo.pending_runs) == ("stopped", 1, [])


def test_a_models_failure_is_noted_and_pauses_nothing(story, model_server, monkeypatch):
    model_server.script("Looks fine!", reply())
    assert DIRECTIONS[0] in story.audit("malformed once")
    assert "could not be used" in model_server.requests[1].user

    model_server.script("Pause it!", reply(suspicion(1, pause=True)))
    assert "malformed twice" in story.audit("malformed twice")

    model_server.script(Failure(429, f"Slow down, {KEY}.", retry_after=30))
    dashboard = story.audit("rate-limited")
    assert ("No model has read" in dashboard, KEY in dashboard) == (True, False)
    assert len(model_server.requests) == 5

    monkeypatch.setenv("AUTORESEARCH_MODEL_TIMEOUT", "0.05")
    use_model(story.app)
    model_server.script(Slow(reply(suspicion(4, pause=True))))
    assert "did not answer within" in story.audit("slow")
    assert (story.state.phase, story.state.audit.directions) == ("running", ())


def test_a_diff_that_is_too_long_or_cannot_be_had_is_named(story, model_server, github):
    model_server.script(reply(), reply())
    assert "did not see the whole diff of experiment 1" in story.audit("x" * 200_000)
    assert len(model_server.requests[0].user) < 50_000

    story.push("short")
    story.finish("KEEP", score=0.9)
    github.faults.fail("GET .*/compare/.*", 500)
    story.finish("KEEP", score=0.1)
    assert "The model did not see the whole diff of experiment 2." in story.state.audit.findings


def test_a_local_run_is_audited_by_the_model_that_the_environment_names(
    tmp_path, capsys, monkeypatch, model_server
):
    user = User(scripted.project(tmp_path / "repo", f"{scripted.CONFIG}audit_every: 1\n"), capsys)
    monkeypatch.setattr(engine, "evaluate", user.evaluate)
    model_server.script(Failure(429), "{", reply(suspicion(2, pause=True)))
    user("start", "t", "--local")
    for text, paused in (("KEEP one", False), ("KEEP two", True)):
        user.repo.commit({"code.txt": text})
        code, verdict = user.json("submit")
        assert (code, verdict["stop_requested"]) == (0, paused)
    assert "+KEEP two" in model_server.requests[-1].user
    digest = json.dumps(user.json("digest"))
    assert all(text in digest for text in ("paused", "It stores the answer.", *DIRECTIONS))


def test_a_local_stop_does_not_wait_for_the_model(tmp_path, capsys, monkeypatch, model_server):
    user = User(scripted.project(tmp_path / "repo", f"{scripted.CONFIG}audit_every: 1\n"), capsys)
    monkeypatch.setattr(engine, "evaluate", user.evaluate)
    model_server.script(slow := Slow(reply(suspicion(1, pause=True))))
    user("start", "t", "--local")
    user.repo.commit({"code.txt": "KEEP one"})
    submit = threading.Thread(target=user, args=["submit"], daemon=True)
    submit.start()
    assert slow.asked.wait(60)
    stop = threading.Thread(target=user, args=["stop"], daemon=True)
    stop.start()
    for thread in (stop, submit):
        thread.join(60)
        assert not thread.is_alive()
    digest = user.json("digest")[1]
    assert (digest["state"], digest["directions"]) == ("stopped", [])
