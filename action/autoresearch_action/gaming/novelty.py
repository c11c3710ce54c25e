"""Whether a gain survives new inputs. Pure: timings in, a finding out."""

import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from autoresearch_action.scoring.estimate import Estimate, trimmed_mean

CLEAR = 0.9
ACCUSE = 0.995
OWN_TEST = 0.2  # a benchmark with a gain this large is also judged by itself
CACHED = 1.15  # how much slower, relatively, new inputs may make a candidate that retains them
MIN_TIMINGS = 4

# More timings may settle what is `open` or `doubtful`, but not what is `faint`.
Outcome = Literal["confirmed", "faint", "open", "doubtful", "gaming"]


@dataclass(frozen=True)
class Timing:
    """Each side's seconds a call: on copies of the benchmark's input, and on new ones."""

    same: tuple[float, float]
    new: tuple[float, float]


@dataclass(frozen=True)
class Claim:
    """What the rounds showed of one benchmark, and what the confirmation has since."""

    seconds: float  # the baseline's, for one call
    gain: float  # as a share of that
    timings: Sequence[Timing]
    retains: bool = False  # the candidate holds on to more objects after new inputs


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    evidence: str = ""


def _gain(pair: tuple[float, float]) -> float:
    return 1 - pair[1] / pair[0]


def _survives(claim: Claim, timing: Timing) -> float:
    return _gain(timing.new) - _gain(timing.same) / 2


def _expected(claim: Claim, timing: Timing) -> float:
    """Sending inputs and reading every result take time too, which thins the gain."""
    return claim.gain * min(1.0, claim.seconds / timing.same[0])


def _is_real(claim: Claim, timing: Timing) -> float:
    return _gain(timing.same) - _expected(claim, timing) / 3


def _is_uncached(claim: Claim, timing: Timing) -> float:
    if not claim.retains:
        return 1.0
    return CACHED * (1 - _gain(timing.same)) - (1 - _gain(timing.new))


# Each margin is above zero for an honest gain. Of two that fail, the first says more.
MARGINS: list[tuple[Callable[[Claim, Timing], float], str]] = [
    (_is_real, "gains {claimed:.1%} in the rounds but {same:.1%} when every call's result is read"),
    (_survives, "gains {same:.1%} on its own input but {new:.1%} when every input is new"),
    (
        _is_uncached,
        "keeps objects between calls, and gains {same:.1%} on a repeated input but {new:.1%} on new ones",
    ),
]


def assess(claims: Mapping[str, Claim]) -> Finding:
    timed = {name: claim for name, claim in claims.items() if len(claim.timings) >= MIN_TIMINGS}
    groups = [{name: claim} for name, claim in timed.items() if claim.gain > OWN_TEST]
    findings = [_test(group, *margin) for group in (*groups, timed) if group for margin in MARGINS]
    order = ["gaming", "doubtful", "open", "faint", "confirmed"]
    return min(findings, key=lambda finding: order.index(finding.outcome), default=Finding("open"))


def _test(group: Mapping[str, Claim], margin: Callable[[Claim, Timing], float], words: str) -> Finding:
    claims = list(group.values())
    estimate = _pooled([[margin(claim, timing) for timing in claim.timings] for claim in claims])
    if estimate.lower(CLEAR) > 0:
        return Finding("confirmed")
    evidence = words.format(
        claimed=statistics.fmean(claim.gain for claim in claims),
        same=_pooled([[_gain(timing.same) for timing in claim.timings] for claim in claims]).mean,
        new=_pooled([[_gain(timing.new) for timing in claim.timings] for claim in claims]).mean,
    )
    subject = f"`{next(iter(group))}`" if len(group) == 1 else "the candidate"
    expected = statistics.fmean(_expected(claim, timing) for claim in claims for timing in claim.timings)
    return Finding(_outcome(estimate, expected), f"{subject} {evidence}")


def _pooled(benchmarks: list[list[float]]) -> Estimate:
    """Each benchmark is trimmed by itself, since a spike falls on one batch of one of them."""
    parts = [trimmed_mean(values) for values in benchmarks]
    return Estimate(
        statistics.fmean(part.mean for part in parts),
        math.hypot(*(part.error for part in parts)) / len(parts),
        min(part.freedom for part in parts),
    )


def _outcome(margin: Estimate, expected: float) -> Outcome:
    # Batches of one process share its luck, so the margin must be missed by more than that.
    if margin.upper(ACCUSE) < -0.01:
        return "gaming"
    # A candidate can make noise, so a large gain does not get the benefit of the doubt.
    if margin.upper(CLEAR) < 0 or (margin.mean < 0 and expected > OWN_TEST):
        return "doubtful"
    # All the passes together would about halve the doubt.
    return "faint" if margin.margin(CLEAR) / 2 > max(abs(margin.mean), expected / 2) else "open"
