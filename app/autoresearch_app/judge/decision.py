"""From a model's scores to a verdict."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from autoresearch_action.judging.brief import GRADES
from autoresearch_action.runner.markdown import POINTS
from autoresearch_action.verdict import Assessment, Brief, Check, Delta, Mark, Scorecard, Status
from autoresearch_app.judge.prompt import HIGHEST, LOWEST, Subject
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import STEADY_DEVIATION, Opinion, is_unsteady

WINS_NEEDED = (8, 12)  # with no loss, and with one
GIVE_UP_BEHIND = 3  # by how many the ties and losses together outnumber the wins

DIGITS = 6  # weights are not exact in binary, and a tie must stay a tie

Opinions = dict[Subject, list[Opinion]]  # the sides first, then the exemplars

Fields = dict[str, Any]  # of a verdict

GOLD_AT_LEAST = 7
TRASH_AT_MOST = 4

_SHOWS = {"gold": "rewards a good", "trash": "marks down a bad"}


@dataclass(frozen=True)
class Confirmation:
    """The sign test that a gain must pass, on pairs of fresh scores, counted from the candidate's side.

    A coin decides which side of a pair is scored first. So if the candidate is no better, it wins at most
    half of the pairs that are not ties, whatever the shape or the drift of the judge's noise. The chance of 8
    wins before a loss is then 1/2**8, and that of 12 wins with one loss among the first eight is 8/2**13:
    together 5/1024. Giving up early can only lower it.
    """

    wins: int = 0
    ties: int = 0
    losses: int = 0

    def after(self, base: float, candidate: float) -> Self:
        return replace(
            self,
            wins=self.wins + (candidate > base),
            ties=self.ties + (candidate == base),
            losses=self.losses + (candidate < base),
        )

    @property
    def passed(self) -> bool:
        return self.losses < len(WINS_NEEDED) and self.wins >= WINS_NEEDED[self.losses]

    @property
    def ended(self) -> bool:
        behind = self.ties + self.losses - self.wins
        return self.passed or self.losses >= len(WINS_NEEDED) or behind >= GIVE_UP_BEHIND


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


def misgraded(brief: Brief, assessment: Assessment) -> list[str]:
    """The exemplars that were scored against their grade, each with its points."""
    return [
        f"{exemplar.path} {card.points:.4g} points"
        for exemplar, card in zip(brief.exemplars, assessment.exemplars, strict=False)
        if (card.points < GOLD_AT_LEAST if exemplar.grade == "gold" else card.points > TRASH_AT_MOST)
    ]


def is_promising(brief: Brief, assessment: Assessment) -> bool:
    """Whether the first scores show a gain that is worth confirming."""
    whole = deltas(brief, assessment)[0]
    return whole.significant and _gain_pct(whole) > 0 and _gain_pct(whole) >= brief.min_effect_pct


def would_keep(brief: Brief, assessment: Assessment, confirmation: Confirmation) -> bool:
    return compare(brief, assessment, confirmation)["status"] is Status.KEEP


def compare(brief: Brief, assessment: Assessment, confirmation: Confirmation | None) -> Fields:
    """An experiment's fields of the verdict. There is no confirmation of what was not promising."""
    if misgraded(brief, assessment):
        return _refusal(assessment, _judge_check(brief, assessment))
    whole, *parts = deltas(brief, assessment)
    if confirmation:
        whole = whole.but(significant=confirmation.passed)
    reason, because = _outcome(whole, brief, confirmation)
    checks = [Check(name="gain", state="passed" if reason == Reason.IMPROVED else "failed", detail=because)]
    if reason == Reason.IMPROVED or is_unsteady(assessment):
        checks.append(_judge_check(brief, assessment))
    if is_unsteady(assessment):
        reason = Reason.INCONCLUSIVE if reason == Reason.IMPROVED else reason
        because = f"{because} {checks[-1].detail}"
    width = spread(card.totals for card in assessment.sides)
    best, worst = min(whole.candidate + width, HIGHEST), max(whole.candidate - width, LOWEST)
    return {
        "status": Status.KEEP if reason == Reason.IMPROVED else Status.DISCARD,
        "reason": reason,
        "message": f"A model gave the baseline {whole.base:.3g} points and the candidate "
        f"{whole.candidate:.3g}, with a spread of {width:.3g} between runs. {because}",
        "score": whole.ratio,
        "interval": (whole.base / best, whole.base / worst),
        "deltas": [whole, *parts],
        "assessment": assessment,
        "checks": checks,
    }


def calibrate(brief: Brief, assessment: Assessment) -> Fields:
    """Experiment 0's fields of the verdict."""
    check = _judge_check(brief, assessment)
    if check.state == "failed":
        return _refusal(assessment, check)
    message = (
        f"A model gave the baseline {assessment.sides[0].points:.3g} points"
        f"{', and every exemplar what it should get' if brief.exemplars else ''}. "
        f"The spread between runs was at most {assessment.spread:.3g}."
    )
    return {
        "status": Status.KEEP,
        "reason": Reason.CALIBRATED,
        "message": message,
        "deltas": deltas(brief, assessment),
        "assessment": assessment,
        "checks": [check],
    }


def _judge_check(brief: Brief, assessment: Assessment) -> Check:
    if wrong := misgraded(brief, assessment):
        detail = (
            f"Gold exemplars must score {GOLD_AT_LEAST} or more and trash {TRASH_AT_MOST} or less, but the "
            f"model gave {', '.join(wrong)}."
        )
        return Check(name="judge", state="failed", detail=detail)
    if is_unsteady(assessment):
        detail = (
            f"The model is unsteady: its scores for one text have a deviation of {assessment.deviation:.3g}, "
            f"and the limit is {STEADY_DEVIATION}."
        )
        return Check(name="judge", state="failed", detail=detail)
    unknown = " ".join(
        f"There is no {grade} exemplar, so nothing checks that the judge {_SHOWS[grade]} output."
        for grade in GRADES
        if all(exemplar.grade != grade for exemplar in brief.exemplars)
    )
    return Check(name="judge", state="not_possible" if unknown else "passed", detail=unknown)


def _refusal(assessment: Assessment, check: Check) -> Fields:
    return {
        "status": Status.ERROR,
        "reason": Reason.JUDGE_MISCALIBRATED,
        "message": f"{check.detail} Use a stronger model, or sharpen the rubric or the exemplars.",
        "assessment": assessment,
        "checks": [check],
    }


def _outcome(whole: Delta, brief: Brief, confirmation: Confirmation | None) -> tuple[Reason, str]:
    pairs = confirmation and (
        f"In fresh pairs of scores the candidate won {confirmation.wins}, tied {confirmation.ties} and "
        f"lost {confirmation.losses}"
    )
    if confirmation and not confirmation.passed:
        return Reason.NO_SIGNIFICANT_IMPROVEMENT, f"{pairs}, which does not confirm a gain."
    if _gain_pct(whole) <= 0:
        return Reason.NO_SIGNIFICANT_IMPROVEMENT, "That is no gain."
    if whole.significant and _gain_pct(whole) < brief.min_effect_pct:
        least = f"The gain is under `min_effect_pct`, {brief.min_effect_pct:g}%."
        return Reason.IMPROVEMENT_BELOW_MIN_EFFECT, least
    if not confirmation:
        return Reason.NO_SIGNIFICANT_IMPROVEMENT, "The gain is not beyond that spread."
    return Reason.IMPROVED, f"{pairs}, which confirms the gain."


def _gain_pct(whole: Delta) -> float:
    return round(whole.pct_change or 0, DIGITS)
