"""The default method: a sequential t test on each round's mean change, then the guards."""

from collections.abc import Sequence
from dataclasses import replace

from autoresearch_action.config import Config
from autoresearch_action.job import History
from autoresearch_action.scoring import guard
from autoresearch_action.scoring.changes import describe, is_exact, ratio, round_scores, short_of
from autoresearch_action.scoring.decision import LOOKS, Decision, More, discard
from autoresearch_action.scoring.deltas import paired_deltas, zero_warnings
from autoresearch_action.scoring.look import Look, judge, smallest_win
from autoresearch_action.source.diff import NetCode
from autoresearch_action.verdict import Series, Status


def decide(
    series: Sequence[Series],
    config: Config,
    *,
    net_code: NetCode,
    history: History,
    exhaustive: bool,
    out_of_time: bool,
) -> Decision | More:
    scored = [one for one in series if one.scored]
    scores = round_scores(scored)
    looks = LOOKS[-1:] if exhaustive else LOOKS
    overall_looks = (1,) if all(map(is_exact, scored)) else looks
    look, decision = _overall(scores, overall_looks, config, net_code, history)
    findings = guard.inspect(series, config, looks)

    if (rejection := guard.rejection(findings)) and (decision or out_of_time or not exhaustive):
        decision = rejection
    elif decision is None:
        if not out_of_time:
            rounds = min(count for count in overall_looks if count > len(scores))
            return More(rounds, short_of(scored, rounds))
        decision = _unfinished(look, config)
    elif decision.status is Status.KEEP:
        doubt = guard.settle(findings, "baseline", out_of_time=out_of_time)
        if isinstance(doubt, More):
            return doubt
        decision = doubt or decision

    return replace(
        decision,
        score=ratio(look.estimate.mean) if look else None,
        interval=look.interval if look and (look.rounds > 1 or look.last) else None,
        deltas=paired_deltas(series),
        warnings=zero_warnings(scored),
    )


def _overall(
    scores: Sequence[float], looks: Sequence[int], config: Config, net_code: NetCode, history: History
) -> tuple[Look | None, Decision | None]:
    """The first look that decides, whatever was sampled after it; or else all the rounds so far."""
    for rounds in looks:
        if rounds <= len(scores):
            look = Look.at(scores[:rounds], last=rounds == looks[-1])
            if decision := judge(look, config, net_code, history):
                return look, decision
    return (Look.at(scores, last=False) if scores else None), None


def _unfinished(look: Look | None, config: Config) -> Decision:
    if look is None:
        message = "The time budget ended before one round was complete."
    elif look.rounds == 1:
        message = f"The time budget ended after one round, which read {describe(look.estimate.mean)}."
    else:
        message = (
            f"{look.summary}, but the time budget ended before that was decided. "
            f"These rounds could have shown a gain of about {smallest_win(look.estimate, config):.1f}%."
        )
    return discard("inconclusive", message)
