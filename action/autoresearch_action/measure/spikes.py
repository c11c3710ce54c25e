"""Leaving out the moments at which the host took the core away, without leaving out the candidate's own.

A virtual machine charges such a pause to whichever side was running. So a batch is timed in parts, and the
parts with the most uneven ratios are set aside. Pauses fall on both sides alike; work that the candidate
does only now and then does not, and then the plain totals count.
"""

import math
import statistics
from collections.abc import Sequence

from autoresearch_action.scoring.estimate import mean_bounds

Values = tuple[float, float]  # the baseline's and the candidate's
STEADY_EXCESS = 0.005
LARGE_EXCESS = 0.08


def middle(parts: Sequence[Values]) -> Values:
    """The mean of the middle fifth of the parts, by their ratio."""
    drop = 2 * len(parts) // 5
    kept = sorted(parts, key=lambda part: part[1] / part[0])[drop : len(parts) - drop]
    return statistics.fmean(base for base, _ in kept), statistics.fmean(candidate for _, candidate in kept)


def flatters(middles: Sequence[Values], totals: Sequence[Values]) -> bool:
    """Whether, over the rounds, what was set aside is the candidate's own work."""
    excess = [
        math.log(total[1] / total[0]) - math.log(kept[1] / kept[0])
        for kept, total in zip(middles, totals, strict=True)
    ]
    return statistics.fmean(excess) > LARGE_EXCESS or mean_bounds(excess, 0.95)[0] > STEADY_EXCESS
