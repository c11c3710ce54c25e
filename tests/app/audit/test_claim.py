import math

import pytest

from autoresearch_action.verdict import Calibration
from autoresearch_app.audit.claim import check_claim
from autoresearch_app.run.records import Allowance, BenchmarkValue, Measurement, Tally
from autoresearch_app.run.state import Branch, RunState
from tests.bench import claims
from tests.bench.replay import TURNS


def state(claim, score, *, doubt=0.01, status="KEEP", reason="improved", **fields):
    interval = (score / math.exp(doubt), score * math.exp(doubt)) if score and doubt else None
    facts = {"status": status, "reason": reason, "score": score, "interval": interval}
    return RunState(
        anchor="a",
        origin="a",
        baseline="b",
        baseline_tree="t",
        branch=Branch(head="b", cursor="b"),
        tally=Tally(score=claim, variance=doubt**2, counts={"KEEP": 4}),
        fresh=Measurement(commit="b", after=20, message="Because.", **facts),
    ).but(**fields)


def check(*args, **fields):
    return check_claim(state(*args, **fields), Allowance())


@pytest.mark.parametrize(
    ("claim", "score", "doubt", "says"),
    [
        (
            0.8,
            0.81,
            0.01,
            "is 20.0% better. Measured afresh it is 19.0% better, which does not",
        ),
        (0.8, 0.6, 0.01, "does not contradict"),
        (0.8, 0.88, 0.01, "overstated"),
        (0.8, 0.95, 0.01, "which contradicts"),
        (0.8, 0.95, 0.1, "does not contradict"),
        (0.99, 1.0, 0.001, "does not contradict"),
        (1.02, 1.02, 0.001, "does not contradict"),
        (1.0, 1.1, 0.01, "which contradicts"),
    ],
)
def test_less_than_half_of_the_claim_contradicts_it(claim, score, doubt, says):
    result = check(claim, score, doubt=doubt)
    assert says in result.finding
    assert result.contradicted == (says == "which contradicts")


@pytest.mark.parametrize(("kept", "afresh", "contradicted"), [(6, 5, False), (7, 5, False), (9, 4, True)])
def test_a_judge_whose_runs_agree_is_still_a_point_in_doubt(kept, afresh, contradicted):
    level = BenchmarkValue(name="quality", unit="points", direction="higher", value=5, best=kept)
    judged = state(5 / kept, 5 / afresh, doubt=1e-9)
    assert check_claim(judged, Allowance()).contradicted
    judged = judged.but(tally=judged.tally.but(levels=(level,)))
    assert check_claim(judged, Allowance()).contradicted == contradicted


def test_without_intervals_the_noise_of_experiment_0_is_the_doubt():
    quiet, noisy = (Calibration(noise_pct=pct, smallest_win_pct=pct) for pct in (1, 8))
    assert check(0.8, 1.0, doubt=0, calibration=quiet).contradicted
    assert not check(0.8, 1.0, doubt=0, calibration=noisy).contradicted


@pytest.mark.parametrize(
    ("status", "reason"),
    [("FAIL", "tests_failed"), ("CRASH", "build_failed"), ("DISCARD", "suspected_gaming")],
)
def test_an_objection_to_the_baseline_counts_once(status, reason):
    objected = state(0.8, None, status=status, reason=reason)
    first = check_claim(objected, Allowance())
    assert first.contradicted
    assert f"{status} {reason}. Because." in first.finding
    error = check_claim(state(0.8, None, status="ERROR", reason="runner_failed"), first.allowance)
    assert not check_claim(objected, error.allowance).contradicted
    sound = check_claim(state(0.8, 0.8), first.allowance)
    assert check_claim(objected, sound.allowance).contradicted


def test_what_was_not_measured_contradicts_nothing():
    for result in (
        check(0.5, None, status="ERROR", reason="baseline_failed"),
        check(0.5, 1.0, status="ERROR", reason="runner_failed"),
        check(0.5, 1.0, doubt=0, status="DISCARD", reason="inconclusive"),
        check(0.5, 1.0, baseline="later"),
    ):
        assert not result.contradicted
        assert "was not checked" in result.finding


def test_after_a_contradiction_only_a_new_shortfall_counts():
    allowance = check(0.5, 1.0).allowance
    assert not check_claim(state(0.5, 1.0), allowance).contradicted
    assert not check_claim(state(0.4, 0.8), allowance).contradicted
    assert check_claim(state(0.4, 1.0), allowance).contradicted


def test_on_recorded_noise_honest_runs_go_on_and_hollow_ones_pause():
    assert claims.paused(8, TURNS, "paired", claims.MIXED, 0) == 0
    assert claims.paused(8, TURNS[:1], "paired", (0, -25), 1) == 8
