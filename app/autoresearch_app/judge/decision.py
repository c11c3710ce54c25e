"""From an assessment to a verdict."""

from typing import Any

from autoresearch_action.judging.brief import GRADES
from autoresearch_action.verdict import Assessment, Brief, Check, Delta, Status
from autoresearch_app.judge.assessment import DIGITS, deltas, spread
from autoresearch_app.judge.confirmation import Confirmation
from autoresearch_app.judge.opinion import HIGHEST, LOWEST

Fields = dict[str, Any]  # of a verdict

GOLD_AT_LEAST = 7
TRASH_AT_MOST = 4
STEADY_DEVIATION = 1.5

_SHOWS = {"gold": "rewards a good", "trash": "marks down a bad"}


def is_unsteady(assessment: Assessment) -> bool:
    return assessment.deviation > STEADY_DEVIATION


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
        whole = whole.model_copy(update={"significant": confirmation.passed})
    reason, because = _outcome(whole, brief, confirmation)
    checks = [Check(name="gain", state="passed" if reason == "improved" else "failed", detail=because)]
    if reason == "improved" or is_unsteady(assessment):
        checks.append(_judge_check(brief, assessment))
    if is_unsteady(assessment):
        reason = "inconclusive" if reason == "improved" else reason
        because = f"{because} {checks[-1].detail}"
    width = spread(card.totals for card in assessment.sides)
    best, worst = min(whole.candidate + width, HIGHEST), max(whole.candidate - width, LOWEST)
    return {
        "status": Status.KEEP if reason == "improved" else Status.DISCARD,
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
        "reason": "calibrated",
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
        "reason": "judge_miscalibrated",
        "message": f"{check.detail} Use a stronger model, or sharpen the rubric or the exemplars.",
        "assessment": assessment,
        "checks": [check],
    }


def _outcome(whole: Delta, brief: Brief, confirmation: Confirmation | None) -> tuple[str, str]:
    pairs = confirmation and (
        f"In fresh pairs of scores the candidate won {confirmation.wins}, tied {confirmation.ties} and "
        f"lost {confirmation.losses}"
    )
    if confirmation and not confirmation.passed:
        return "no_significant_improvement", f"{pairs}, which does not confirm a gain."
    if _gain_pct(whole) <= 0:
        return "no_significant_improvement", "That is no gain."
    if whole.significant and _gain_pct(whole) < brief.min_effect_pct:
        least = f"The gain is under `min_effect_pct`, {brief.min_effect_pct:g}%."
        return "improvement_below_min_effect", least
    if not confirmation:
        return "no_significant_improvement", "The gain is not beyond that spread."
    return "improved", f"{pairs}, which confirms the gain."


def _gain_pct(whole: Delta) -> float:
    return round(whole.pct_change or 0, DIGITS)
