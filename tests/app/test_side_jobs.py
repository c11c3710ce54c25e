"""The fresh measurement, the config's limits, and stopping by force."""

import pytest

from tests.app.scripted import CONFIG, Story


@pytest.fixture
def run(tmp_path):
    return Story(tmp_path).begin()


def test_a_stop_is_followed_by_a_fresh_measurement_that_changes_nothing(run):
    kept = run.experiment("fast", "KEEP", score=0.5)
    run.say("/autoresearch stop")
    job = run.forge.jobs[-1]
    assert (run.state.phase, job.kind, job.baseline, job.candidate) == (
        "stopped",
        "end_to_end",
        run.anchor,
        kept,
    )

    run.finish("DISCARD", score=0.99)
    assert (run.state.fresh.score, run.state.active_job, run.repo.head) == (0.99, None, kept)
    assert (run.outcome(kept), run.state.tally.experiments) == ("KEEP improved", 1)


def test_resuming_cancels_that_measurement(run):
    run.experiment("fast", "KEEP", score=0.5)
    run.say("/autoresearch stop")
    run.say("/autoresearch resume")
    assert (run.forge.cancelled, run.state.active_job) == ([run.forge.jobs[-1].nonce], None)


def test_a_report_measures_once_for_each_baseline(run):
    assert run.say("/autoresearch report").view == "report"
    run.experiment("fast", "KEEP", score=0.5)
    assert run.say("/autoresearch report").pending
    run.finish("KEEP", score=0.52)
    assert run.forge.replies[-1].state.fresh.score == 0.52

    jobs = len(run.forge.jobs)
    assert (run.say("/autoresearch report").view, len(run.forge.jobs)) == ("report", jobs)


def test_a_measurement_that_fails_pauses_nothing_and_can_be_asked_for_again(run):
    run.experiment("fast", "KEEP", score=0.5)
    run.say("/autoresearch report")
    waiting = run.push("next")
    for _ in range(3):
        run.finish("ERROR")
    assert (run.state.phase, run.state.fresh.status, run.forge.jobs[-1].candidate) == (
        "running",
        "ERROR",
        waiting,
    )
    assert run.say("/autoresearch report").pending


def test_a_forced_stop_abandons_the_experiment_and_resume_judges_it(run):
    sha = run.push("slow")
    assert not run.say("/autoresearch stop --force", "agent").accepted
    reply = run.say("/autoresearch stop --force")
    assert f"git reset --keep {run.first}" in reply.message
    assert run.forge.cancelled == [run.forge.jobs[-1].nonce]

    run.finish("FAIL")
    assert (run.outcome(sha), run.repo.head, run.state.tally.experiments) == ("SKIPPED run_stopped", sha, 0)
    run.say("/autoresearch resume")
    run.finish("KEEP")
    assert run.state.baseline == sha


def test_a_forced_stop_leaves_no_job_running(run):
    run.experiment("fast", "KEEP", score=0.5)
    run.say("/autoresearch report")
    run.say("/autoresearch stop --force")
    assert (run.state.active_job, run.state.requests) == (None, ())
    assert [reply.accepted for reply in run.forge.replies] == [True, False, True]


def test_max_experiments_ends_the_run(tmp_path):
    run = Story(tmp_path, CONFIG + "max_experiments: 2\n").begin()
    shas = [run.experiment(text, "DISCARD") for text in "ab"]
    assert [run.verdict(sha).stop_requested for sha in shas] == [False, True]
    assert (run.state.phase, run.state.cause.reason, run.green) == ("stopped", "max_experiments", True)
    assert not run.say("/autoresearch resume").accepted


def test_rejections_in_a_row_bring_a_hint_and_then_end_the_run(tmp_path):
    run = Story(tmp_path, CONFIG + "max_consecutive_rejections: 7\n").begin()
    run.experiment("lost", "FAIL")
    run.experiment("won", "KEEP")
    shas = [run.experiment(text, "DISCARD") for text in "abcdefg"]
    assert [bool(run.verdict(sha).hint) for sha in shas] == [False] * 5 + [True] * 2
    assert run.state.cause.reason == "max_consecutive_rejections"

    assert run.say("/autoresearch resume").accepted
    run.experiment("h", "DISCARD")
    assert run.state.phase == "running"
