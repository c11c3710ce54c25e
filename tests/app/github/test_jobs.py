"""Only the job's own result is believed."""

import io
import time
import zipfile

import pytest

from autoresearch_action.verdict import Delta
from autoresearch_app.github import jobs
from autoresearch_app.github.checks import read_verdict
from autoresearch_app.github.forge import GitHubForge


def win(run, **fields):
    return {"verdict.json": run.verdict("KEEP", **fields).model_dump_json()}


def changed(thing, **fields):
    vars(thing).update(fields)


def upload_then(**fields):
    return lambda run: (run.upload(win(run)), changed(run, **fields))


def bzipped():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_BZIP2) as files:
        files.writestr("verdict.json", "{}")
    return archive.getvalue()


DOUBTFUL = {
    "left the verdict of another job": lambda run: run.upload(run.repo.runs[0].artifacts[0].content),
    "verdict of another job": lambda run: run.upload(win(run, baseline="0" * 40)),
    "of another job": lambda run: run.upload(win(run, nonce="guess")),
    "from another workflow run": lambda run: changed(run.upload(win(run)), run=run.repo.runs[0]),
    "does not match its digest": lambda run: changed(run.upload(win(run)), digest="sha256:0"),
    "left 2 artifacts": lambda run: (run.upload(win(run)), run.upload(win(run))),
    "is no archive": lambda run: run.upload(b"not a zip"),
    "no archive of verdict.json": lambda run: run.upload({"other.json": "{}"}),
    "cannot read": lambda run: run.upload({"verdict.json": '{"status": "KEEP"}'}),
    "more than 16 MiB": lambda run: run.upload(bytes(jobs.PACKED_BYTES + 1)),
    "more than 32 MiB": lambda run: run.upload({"verdict.json": bytes(jobs.UNPACKED_BYTES + 1)}),
    "neither stored nor deflated": lambda run: run.upload(bzipped()),
    "run again by hand": upload_then(attempt=2),
    "not a dispatch": upload_then(event="push"),
    "not a dispatch of": upload_then(path=".github/workflows/other.yml"),
    "was not a dispatch of": upload_then(head_branch="autoresearch/fast"),
}


@pytest.fixture
def poll(story):
    """Asks the forge itself about the job in flight."""
    story.push()
    run, ledger = story.job, story.app.ledger
    ledger.mark_open_runs_due()
    [lease] = ledger.take_due(1)
    ticket, forge = (
        ledger.state(lease.run_id).active_job.ticket,
        GitHubForge(story.app.installations.repository_of(lease.run), lease.run),
    )
    return lambda: forge.poll(run.job, ticket)


def test_a_doubtful_result_is_an_error_that_says_why(story, poll):
    run = story.job
    run.finish("KEEP")
    assert poll().status == "KEEP"
    clean = dict(vars(run))
    for why, spoil in DOUBTFUL.items():
        changed(run, **clean | {"artifacts": []})
        spoil(run)
        verdict = poll()
        assert (verdict.status, verdict.reason) == ("ERROR", "runner_failed"), why
        assert why in verdict.message


def test_an_artifact_from_another_run_is_neither_kept_nor_reverted(story, repo):
    story.push("first")
    earlier = story.job
    story.finish("KEEP")
    commit = story.push("second")
    for _ in range(3):
        story.job.upload(earlier.artifacts[0].content)
        story.job.complete()
        story.app.catch_up()
    assert (read_verdict(repo.check(commit).text).status, story.head) == ("ERROR", commit)


def test_a_cancelled_job_is_started_again_whatever_it_uploaded(story):
    commit, cancelled = story.push(), story.job
    cancelled.upload(win(cancelled))
    cancelled.complete("cancelled")
    story.app.catch_up()
    assert story.job.job.candidate == commit
    assert story.job.job.nonce != cancelled.job.nonce


def test_an_artifact_that_is_listed_late_is_waited_for(story, repo):
    commit, run = story.push(), story.job
    artifact = run.upload(win(run))
    artifact.listed = False
    run.complete()
    story.app.catch_up()
    assert (repo.check(commit).status, repo.pending_runs) == ("in_progress", [])

    artifact.listed = True
    story.app.sweep()
    assert repo.check(commit).conclusion == "success"


def test_an_artifact_that_never_comes_is_an_error(story, poll, monkeypatch):
    story.job.complete()
    monkeypatch.setattr(jobs, "LISTING_SECONDS", -1)
    assert "left 0 artifacts" in poll().message


def test_a_job_that_finds_no_runner_is_cancelled(story, poll, monkeypatch):
    run, later = story.job, time.time() + 3 * 3600
    assert poll() is None
    monkeypatch.setattr(time, "time", lambda: later)
    assert "was still queued after 2 hours" in poll().message
    assert run.conclusion == "cancelled"


def test_a_job_that_github_does_not_know_is_an_error_only_after_a_while(story, repo, poll, monkeypatch):
    repo.runs.remove(story.job)
    assert poll() is None
    monkeypatch.setattr(jobs, "LISTING_SECONDS", -1)
    assert "has been deleted" in poll().message


def test_the_drift_of_two_thousand_benchmarks_does_not_stop_the_next_dispatch(story):
    same = {"unit": "s", "base": 1, "candidate": 1, "pct_change": 0, "p": 1, "significant": False}
    names = [f"tests/test_speed.py::test_parsing[größe-{number}]" for number in range(2000)]
    story.push()
    story.finish(
        "KEEP", deltas=[Delta(name=it, ratio=0.9 + n / 15_000, **same) for n, it in enumerate(names)]
    )
    story.push("faster")
    drift = story.job.job.history.drift
    assert 500 < len(drift) < 2000
    assert set(drift) == set(names[-len(drift) :])
