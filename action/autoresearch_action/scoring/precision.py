"""The check `precision`: a KEEP must hold however the printed numbers were rounded."""

import math
from collections.abc import Sequence

from autoresearch_action.config import Config
from autoresearch_action.scoring.changes import change, changes, describe, gain, loss, pairs, percent
from autoresearch_action.scoring.decision import Decision, discard
from autoresearch_action.scoring.estimate import average
from autoresearch_action.verdict import Series


def objection(series: Sequence[Series], kept: Decision, config: Config) -> Decision | None:
    scored = [one for one in series if one.scored and pairs(one)]
    hidden = {one.name: hidden_loss(one) for one in scored}
    if not any(hidden.values()) or kept.score is None:
        return None
    worst = math.log(kept.score) + average(list(hidden.values()))
    for one in scored:
        if hidden[one.name] and (own := average(changes(one)) + hidden[one.name]) > loss(
            config.max_regress_pct
        ):
            return _too_coarse(one, f"it may be {describe(own)}")
    needed = loss if kept.reason == "simplified" else gain
    if worst > needed(config.min_effect_pct):
        coarsest = max(scored, key=lambda one: hidden[one.name])
        return _too_coarse(coarsest, f"the candidate may be {describe(worst)}")
    return None


def hidden_loss(series: Series) -> float:
    """How much worse than it reads the candidate may be. Noise of several steps averages rounding out."""
    steady = any(max(side) - min(side) < 1.5 * series.step for side in (series.base, series.candidate))
    if not steady or not any(series.base):
        return 0.0
    half = series.step / 2 * (1 if series.direction == "lower" else -1)
    worst = [
        change(base - half, candidate + half, series.direction)
        for base, candidate in zip(series.base, series.candidate, strict=False)
    ]
    return max(0.0, average(worst) - average(changes(series)))


def warning(series: Series, config: Config) -> str | None:
    """For experiment 0."""
    if (hidden := hidden_loss(series)) <= loss(config.min_effect_pct):
        return None
    return (
        f"`{series.name}` is printed in steps of {series.step:g}, which hide a change of "
        f"{percent(hidden):.1f}%. A commit is kept only if it wins whatever they hide. Print more digits."
    )


def _too_coarse(series: Series, consequence: str) -> Decision:
    message = (
        f"`{series.name}` is printed in steps of {series.step:g}, so {consequence}. "
        "The benchmark must print more digits to show this."
    )
    return discard("inconclusive", message, "precision")
