"""The decision rules: samples go in, a decision or a request for more samples comes out.

Nothing here keeps state, so a verdict can be recomputed from its samples. docs/measurement.md has the rules.
"""

from autoresearch_action.scoring.anchor import (
    guard_against_anchor,
    memory_against_anchor,
    near_limit,
    near_memory_limit,
)
from autoresearch_action.scoring.calibration import calibrate
from autoresearch_action.scoring.decision import Decision, More
from autoresearch_action.scoring.estimate import mean_bounds
from autoresearch_action.scoring.method import decide, first_look

__all__ = [
    "Decision",
    "More",
    "calibrate",
    "decide",
    "first_look",
    "guard_against_anchor",
    "mean_bounds",
    "memory_against_anchor",
    "near_limit",
    "near_memory_limit",
]
