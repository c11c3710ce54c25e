"""The guard against the anchor, which keeps small losses of one benchmark from adding up over a run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from autoresearch_action.config import Config
from autoresearch_action.job import History
from autoresearch_action.scoring import guard
from autoresearch_action.scoring.changes import loss
from autoresearch_action.scoring.decision import Decision, More
from autoresearch_action.scoring.deltas import paired_deltas
from autoresearch_action.verdict import Delta, Series

PREFIX = "Against the anchor, with earlier commits included, "
NEAR = 0.5  # of the limit; wide, because a product of many noisy ratios is itself noisy


def near_limit(deltas: Sequence[Delta], history: History | None, config: Config) -> frozenset[str]:
    """The benchmarks of a would-be KEEP that must also be measured against the anchor."""
    if config.method == "classic":
        return frozenset()
    if history is None:
        return frozenset(one.name for one in deltas if one.scored)
    near = loss(NEAR * config.max_regress_pct)
    return frozenset(
        one.name
        for one in deltas
        if one.scored and math.log(history.drift.get(one.name, 1.0)) + math.log(one.ratio) > near
    )


def guard_against_anchor(
    series: Sequence[Series], config: Config, *, out_of_time: bool = False
) -> Decision | More | None:
    """None when the series, whose `base` is the anchor, are clear. A Decision has no score."""
    findings = guard.inspect(series, config)
    decision = guard.rejection(findings, prefix=PREFIX)
    answer = decision or guard.settle(findings, "anchor", out_of_time=out_of_time)
    return replace(answer, deltas=paired_deltas(series)) if isinstance(answer, Decision) else answer


def near_memory_limit(deltas: Sequence[Delta], anchor: Mapping[str, int], config: Config) -> frozenset[str]:
    """The benchmarks whose memory must be measured against the anchor's, which may be known from before."""
    allowed = 1 + NEAR * config.max_memory_regress_pct / 100
    return frozenset(
        one.name
        for one in deltas
        if one.candidate_memory and one.candidate_memory > allowed * anchor.get(one.name, 0)
    )


def memory_against_anchor(series: Sequence[Series], config: Config) -> Decision | None:
    return guard.rejection(guard.memory_breaches(series, config), prefix=PREFIX)
