"""`rebaseline` and `clear`."""

import pytest

from tests.app.scripted import CONFIG, Story


@pytest.fixture
def run(tmp_path):
    return Story(tmp_path).begin()


def change_main(run, files):
    run.repo.git("switch", "-q", "main")
    sha = run.repo.commit(files)
    run.repo.git("switch", "-q", "autoresearch/t")
    return sha


def test_it_takes_in_a_new_config_and_keeps_the_segments_apart(run):
    kept = run.experiment("fast", "KEEP", score=0.5)
    anchor = change_main(run, {".autoresearch/config.yaml": CONFIG + "max_experiments: 9\n"})
    assert not run.say("/autoresearch rebaseline", "agent").accepted
    assert run.say("/autoresearch rebaseline").pending
    head, job = run.repo.head, run.forge.jobs[-1]
    assert run.repo.git("rev-parse", "HEAD^1", "HEAD^2").split() == [kept, anchor]
    assert (job.kind, job.anchor, job.baseline, job.candidate) == ("calibration", anchor, head, head)
    assert not run.green

    run.finish("KEEP")
    assert (run.forge.replies[-1].accepted, run.forge.replies[-1].pending, run.green) == (True, False, True)
    sha = run.experiment("faster", "KEEP", score=0.9)
    state = run.state
    assert (run.verdict(sha).experiment, state.tally.score, state.policy.max_experiments) == (2, 0.9, 9)
    assert {entry.segment for entry in run.ledger.entries(run.id)} == {0, 1}


def test_waiting_commits_are_judged_first(run):
    sha = run.push("bad")
    run.say("/autoresearch rebaseline")
    run.finish("FAIL")
    assert (run.outcome(sha), run.code, run.state.segment) == ("FAIL tests_failed", "anchor", 1)


def test_a_later_stop_calls_it_off(run):
    run.push("bad")
    run.say("/autoresearch rebaseline")
    run.say("/autoresearch stop", "reviewer")
    run.finish("FAIL")
    assert (run.state.phase, run.state.segment, run.state.requests) == ("stopped", 0, ())


def test_a_head_that_fails_the_gates_pauses_the_run(run):
    run.say("/autoresearch rebaseline")
    for _ in range(3):
        run.finish("FAIL", reason="scope_violation")
    assert (run.state.phase, run.forge.replies[-1].accepted, run.green) == ("paused", False, False)


def test_a_conflict_changes_nothing(run):
    kept = run.experiment("ours", "KEEP")
    change_main(run, {"code.txt": "theirs"})
    reply = run.say("/autoresearch rebaseline")
    assert (reply.accepted, "git merge main" in reply.message) == (False, True)
    assert (run.repo.head, run.state.segment, run.state.phase) == (kept, 0, "running")


def test_a_cleared_run_stays_ended(run):
    sha = run.push("new")
    assert not run.say("/autoresearch clear", "agent").accepted
    assert run.say("/autoresearch clear").accepted
    assert (run.outcome(sha), len(run.forge.cancelled)) == ("SKIPPED run_ended", 1)
    assert not run.say("/autoresearch resume").accepted
    assert run.outcome(run.push("later")) == "SKIPPED run_ended"


def test_a_merge_pushed_while_it_waits_gets_no_rejected_commit_adopted(run):
    run.push("gamed")
    run.say("/autoresearch rebaseline")
    run.move_main()
    run.repo.git("merge", "-q", "--no-edit", "main")
    run.finish("DISCARD", reason="suspected_gaming")
    assert (run.state.phase, run.state.baseline, run.forge.replies[-1].accepted) == (
        "paused",
        run.anchor,
        False,
    )
    assert not run.say("/autoresearch rebaseline").accepted
    assert run.state.segment == 0


def test_a_commit_whose_job_keeps_failing_is_not_adopted(run):
    run.push("unmeasurable")
    run.say("/autoresearch rebaseline")
    for _ in range(3):
        run.finish("ERROR")
    assert (run.state.phase, run.state.baseline, run.forge.replies[-1].accepted) == (
        "paused",
        run.anchor,
        False,
    )
