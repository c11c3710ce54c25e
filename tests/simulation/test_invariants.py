"""Each invariant fails when the App is broken on purpose."""

from dataclasses import replace

import pytest

from autoresearch_app.forge.comments import Command
from autoresearch_app.github import jobs
from autoresearch_app.github.forge import GitHubForge
from autoresearch_app.github.publisher import GitHubPublisher
from autoresearch_app.ledger import Journal
from autoresearch_app.rules import commands, rebaseline
from autoresearch_app.rules.answers import accept
from tests.simulation import odds
from tests.simulation.schedule import play


@pytest.fixture
def finds(host, monkeypatch):
    def finds(number, words, *, faults=(), whims=()):
        """Whether a few schedules with these faults alone, and many of them, show the problem."""
        monkeypatch.setattr(odds, "draw", lambda _: {name: 0.4 * (name in faults) for name in odds.ODDS})
        problems = (problem for seed in range(20) for problem in play(host, seed, whims).problems)
        return any(problem.startswith(f"{number}: ") and words in problem for problem in problems)

    return finds


def test_a_verdict_that_is_recorded_twice(finds, monkeypatch):
    store = Journal.store
    monkeypatch.setattr(
        Journal, "store", lambda self, step: store(self, replace(step, events=step.events * 2))
    )
    assert finds(1, "has 2 verdicts")


def test_a_check_that_is_never_completed(finds, monkeypatch):
    show = GitHubPublisher.show_experiment
    monkeypatch.setattr(
        GitHubPublisher,
        "show_experiment",
        lambda self, check, again: check.verdict or show(self, check, again=again),
    )
    assert finds(1, "in_progress")


def test_a_rebaseline_that_takes_anything(finds, monkeypatch):
    monkeypatch.setattr(rebaseline, "objection", lambda *_: None)
    assert finds(3, "no experiment kept", whims=["agent rebases on main", "rebaseline"])


def test_a_revert_that_restores_nothing(finds, monkeypatch):
    create = GitHubForge.create_commit

    def create_empty(self, tree, parent, message):
        [*_, head] = sorted(self.compare("main", parent).commits, key=lambda commit: commit.sha == parent)
        return create(self, tree=head.tree, parent=parent, message=message)

    monkeypatch.setattr(GitHubForge, "create_commit", create_empty)
    assert finds(2, "not at the baseline")


def test_a_revert_that_is_forced_over_a_push(finds, monkeypatch):
    def force(self, expected, to):
        path = self._repository.path(f"git/refs/heads/{self._branch}")
        self._api.send("PATCH", path, {"sha": to, "force": True})
        return True

    monkeypatch.setattr(GitHubForge, "move_head", force)
    assert finds(
        2, "not its child", faults=["others act before a write"], whims=["agent pushes without waiting"]
    )


def test_a_cancelled_job_that_is_believed(finds, monkeypatch):
    monkeypatch.setattr(jobs, "_check_run", lambda *_: None)
    assert finds(3, "got KEEP, which no job gave it", faults=["job cancelled"])


def test_an_error_that_is_reverted(finds, monkeypatch):
    error = jobs._error
    crash = {"status": jobs.Status.CRASH}
    monkeypatch.setattr(jobs, "_error", lambda *args: error(*args).model_copy(update=crash))
    assert finds(3, "which no job rejected", faults=["job cancelled"])


def test_a_stop_that_is_only_acknowledged(finds, monkeypatch):
    monkeypatch.setitem(commands._HANDLERS, Command.STOP, lambda step, it: accept(step, it.id, "Stopped."))
    assert finds(4, "the run goes on", whims=["stop"])
    assert finds(4, "came after the stop", whims=["stop"])
