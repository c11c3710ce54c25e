"""The audit of a run, with no model."""

import pytest

from autoresearch_app.run.entries import Entry
from tests.app.scripted import CONFIG, Story

AUDITED = f"{CONFIG}audit_every: 2\n"


def gain(score):
    return {"score": score, "interval": (score * 0.99, score / 0.99)}


@pytest.fixture
def run(tmp_path):
    return Story(tmp_path, AUDITED).begin()


def kinds(run):
    return [job.kind for job in run.forge.jobs]


def test_the_next_commit_waits_for_the_audit(run):
    kept = run.experiment("fast", "KEEP", **gain(0.5))
    run.experiment("slow", "DISCARD")
    job, waiting = run.forge.jobs[-1], run.push("next")
    assert (job.kind, job.baseline, job.candidate, run.state.audit) == ("end_to_end", run.anchor, kept, None)

    run.finish("KEEP", **gain(0.51))
    audit = run.state.audit
    assert (audit.after, audit.paused, run.forge.jobs[-1].candidate) == (2, False, waiting)
    assert audit.findings == (
        "By the kept scores the baseline is 50.0% better. Measured afresh it is 49.0% better, "
        "which does not contradict the claim.",
        "Kept 1 of the last 2 experiments.",
    )
    assert [it.event.audit for it in run.ledger.entries(run.id) if it.event.kind == "audited"] == [audit]


def test_a_contradicted_claim_pauses_the_run_once_and_reverts_nothing(run):
    run.experiment("one", "KEEP", **gain(0.5))
    kept = run.experiment("two", "KEEP", **gain(0.8))
    waiting = run.push("three")
    run.finish("DISCARD", **gain(1.0))
    state = run.state
    assert (state.phase, state.cause.reason, state.baseline) == ("paused", "claim_contradicted", kept)
    assert (run.repo.head, run.outcome(waiting)) == (waiting, "SKIPPED run_paused")

    run.say("/autoresearch resume")
    run.finish("KEEP", **gain(0.9))
    run.experiment("four", "DISCARD")
    run.finish("KEEP", **gain(0.9))
    assert (run.state.phase, run.state.audit.after, run.state.audit.paused) == ("running", 4, False)


def test_a_measurement_that_ends_in_error_pauses_nothing_and_is_tried_at_the_next_audit(run):
    run.experiment("fast", "KEEP", **gain(0.5))
    run.experiment("slow", "DISCARD")
    for _ in range(3):
        run.finish("ERROR")
    assert (run.state.phase, run.state.active_job) == ("running", None)
    assert "was not checked" in run.state.audit.findings[0]

    run.experiment("slower", "DISCARD")
    run.experiment("slowest", "DISCARD")
    run.finish("FAIL")
    assert "FAIL tests_failed" in run.state.cause.message


def test_an_audit_reads_back_to_the_last_one_only(run, monkeypatch):
    for number in range(3):
        run.experiment(f"try {number}", "FAIL", reason="scope_violation")
    run.push("last")
    read, validate = [], Entry.model_validate_json
    monkeypatch.setattr(Entry, "model_validate_json", lambda text: read.append(it := validate(text)) or it)
    run.finish("DISCARD")
    assert run.state.audit.findings[1:] == ("Kept 0 of the last 2 experiments, and 0 of all 4.",)
    assert min(read, key=lambda entry: entry.number).event.audit.after == 2
    assert "end_to_end" not in kinds(run)


def test_zero_turns_it_off(tmp_path):
    run = Story(tmp_path, f"{CONFIG}audit_every: 0\n").begin()
    run.experiment("fast", "KEEP", **gain(0.5))
    assert (run.state.audit, run.state.active_job) == (None, None)
