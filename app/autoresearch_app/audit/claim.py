"""The compounded claim, held against a fresh measurement. Gains are logs here, and above zero is better."""

import math
from dataclasses import dataclass, replace

from autoresearch_action.runner.markdown import POINTS
from autoresearch_action.scoring.changes import describe
from autoresearch_action.verdict import Status
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import Allowance, Measurement
from autoresearch_app.run.state import RunState

SHARE = 0.5  # of the claimed gain; kept scores are the lucky ones, so their product overstates
SLACK = 0.01


@dataclass(frozen=True)
class Check:
    finding: str
    allowance: Allowance  # for the next audit
    contradicted: bool = False


def check_claim(state: RunState, allowance: Allowance) -> Check:
    fresh = state.fresh
    if state.baseline == state.origin:
        return Check("Nothing has been kept, so there is no claim to check.", allowance)
    if fresh is None or fresh.commit != state.baseline:
        return Check("The claim was not checked: the baseline has no fresh measurement.", allowance)
    if fresh.status in (Status.FAIL, Status.CRASH) or fresh.reason == Reason.SUSPECTED_GAMING:
        return _objection(fresh, allowance)
    # A budget that ends after one round leaves a score with nothing to say how far it is off.
    vague = fresh.interval is None and fresh.reason == Reason.INCONCLUSIVE
    if fresh.status is Status.ERROR or fresh.score is None or vague:
        return Check(f"The claim was not checked: the measurement failed. {fresh.message}", allowance)
    check = _compared(state, fresh, -math.log(fresh.score), allowance.gain)
    if fresh.reason == Reason.GUARD_REGRESSION:
        return replace(check, finding=f"{check.finding} {fresh.message}")
    return check


def _objection(fresh: Measurement, allowance: Allowance) -> Check:
    finding = f"Judged afresh against the start, the baseline gets {fresh.status} {fresh.reason}."
    return Check(
        f"{finding} {fresh.message}",
        allowance.but(reason=fresh.reason),
        contradicted=fresh.reason != allowance.reason,
    )


def _compared(state: RunState, fresh: Measurement, found: float, allowed: float) -> Check:
    claimed = -math.log(state.tally.score)
    claim_doubt, doubt = _doubts(state, fresh)
    least, most = claimed - claim_doubt - allowed, found + doubt
    figures = f"By the kept scores the baseline is {describe(-claimed)}. "
    figures += f"Measured afresh it is {describe(-found)}"
    if most < min(least, SHARE * least) - SLACK:
        allowance = Allowance(gain=claimed - claim_doubt - (found - doubt))
        return Check(f"{figures}, which contradicts the claim.", allowance, contradicted=True)
    if most < claimed - claim_doubt - SLACK:
        return Check(f"{figures}. The claim is overstated: quote the fresh figure.", Allowance(gain=allowed))
    return Check(f"{figures}, which does not contradict the claim.", Allowance(gain=allowed))


def _doubts(state: RunState, fresh: Measurement) -> tuple[float, float]:
    """How far the claim and the measurement may each be off."""
    if fresh.interval:
        doubt, point = math.log(fresh.interval[1] / fresh.interval[0]) / 2, _one_point(state)
        return max(math.sqrt(state.tally.variance), point), max(doubt, point)
    # The classic method gives no intervals, so the noise of experiment 0 stands in for each.
    doubt = math.log1p(state.calibration.smallest_win_pct / 100) if state.calibration else 0.0
    return doubt * math.sqrt(state.tally.counts.get(Status.KEEP, 0)), doubt


def _one_point(state: RunState) -> float:
    """A judge gives whole numbers, so runs that happen to agree leave an interval far too narrow."""
    levels = state.tally.levels
    judged = state.calibration is None and levels and levels[0].unit == POINTS
    return math.log1p(1 / levels[0].value) if judged else 0.0
