"""The arithmetic on a model's scores."""

import math
import statistics
from collections.abc import Iterable, Sequence

from autoresearch_action.markdown import POINTS
from autoresearch_action.verdict import Assessment, Brief, Delta, Mark, Scorecard
from autoresearch_app.judge.opinion import Opinion
from autoresearch_app.judge.prompt import Subject

DIGITS = 6  # weights are not exact in binary, and a tie must stay a tie

Opinions = dict[Subject, list[Opinion]]  # the sides first, then the exemplars


def assess(brief: Brief, opinions: Opinions) -> Assessment:
    cards = [_scorecard(brief, subject, runs) for subject, runs in opinions.items()]
    sides = sum(subject.exemplar is None for subject in opinions)
    deviations = (statistics.stdev(card.totals) for card in cards if len(card.totals) > 1)
    return Assessment(
        model=", ".join(dict.fromkeys(run.model for runs in opinions.values() for run in runs)),
        criteria=brief.criteria,
        sides=cards[:sides],
        exemplars=cards[sides:],
        spread=spread(card.totals for card in cards),
        deviation=round(max(deviations, default=0), DIGITS),
    )


def total(brief: Brief, opinion: Opinion) -> float:
    """The weighted score."""
    parts = (it.weight * score for it, score in zip(brief.criteria, opinion.scores, strict=True))
    return round(math.fsum(parts), DIGITS)


def spread(texts: Iterable[Sequence[float]]) -> float:
    """The widest range of one text's scores."""
    return round(max(max(scores) - min(scores) for scores in texts), DIGITS)


def deltas(brief: Brief, assessment: Assessment) -> list[Delta]:
    """The weighted score, which alone decides, and then each criterion."""
    base, candidate = assessment.sides[0], assessment.sides[-1]
    whole = _delta(brief.name, base.totals, candidate.totals, scored=True)
    parts = (
        _delta(f"{brief.name}: {criterion.name}", before.scores, after.scores, scored=False)
        for criterion, before, after in zip(brief.criteria, base.marks, candidate.marks, strict=True)
    )
    return [whole, *parts]


def _scorecard(brief: Brief, subject: Subject, opinions: Sequence[Opinion]) -> Scorecard:
    totals = [total(brief, run) for run in opinions]
    typical = opinions[totals.index(statistics.median_low(totals))]
    marks = [
        Mark(scores=[run.scores[index] for run in opinions], reason=reason)
        for index, reason in enumerate(typical.reasons)
    ]
    return Scorecard(
        subject=subject.name,
        marks=[] if subject.exemplar else marks,
        totals=totals,
        points=round(statistics.median(totals), DIGITS),
    )


def _delta(name: str, before: Sequence[float], after: Sequence[float], *, scored: bool) -> Delta:
    base, candidate = statistics.median(before), statistics.median(after)
    return Delta(
        name=name,
        unit=POINTS,
        base=base,
        candidate=candidate,
        pct_change=100 * (candidate - base) / base,
        p=None,
        significant=round(abs(candidate - base), DIGITS) > spread((before, after)),
        ratio=base / candidate,
        direction="higher",
        scored=scored,
        rounds=len(before),
    )
