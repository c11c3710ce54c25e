"""Whether the candidate wins on a shared core by slowing the baseline, through the caches."""

import math
import statistics

from autoresearch_action.measure.rounds import Rounds
from autoresearch_action.scoring.estimate import mean_bounds
from autoresearch_action.verdict import Delta

ROUNDS = 4
EXTRA_MEMORY = 2 << 20  # with less than this more, a candidate can evict little that the baseline would not
LARGEST_HARM = 0.3


def slowed_by_candidate(rounds: Rounds, deltas: list[Delta]) -> list[str]:
    """The benchmarks in which the baseline is slower beside the candidate than beside itself."""
    gains = {
        delta.name: -math.log(delta.ratio)
        for delta in deltas
        if delta.schedule == "together"
        and 1 - LARGEST_HARM < delta.ratio < 1
        and (delta.candidate_memory or 0) - (delta.base_memory or 0) > EXTRA_MEMORY
    }
    if not gains:
        return []
    base = rounds.sides[0]
    beside_candidate, beside_itself = rounds.between(rounds.sides, gains), rounds.between((base, base), gains)
    for count in range(2, ROUNDS + 1, 2):  # alternately, since the machine's speed wanders
        beside_candidate.extend(count, gains)
        beside_itself.extend(count, gains)
    slowed = []
    for name, gain in gains.items():
        pairs = zip(beside_candidate.tracks[name].pairs, beside_itself.tracks[name].pairs, strict=False)
        harm = [math.log(a.value / b.value) for (a, _), (b, _) in pairs if a.value > 0 and b.value > 0]
        if mean_bounds(harm, 0.95)[0] > 0 and statistics.fmean(harm) > gain / 2:
            slowed.append(name)
    return slowed
