"""The choice between the two methods."""

from collections.abc import Sequence

from autoresearch_action.config import Config
from autoresearch_action.job import History
from autoresearch_action.scoring import classic, paired
from autoresearch_action.scoring.decision import LOOKS, Decision, More, discard
from autoresearch_action.source.diff import NetCode
from autoresearch_action.verdict import Series, Status


def first_look(config: Config, *, exhaustive: bool = False) -> int:
    """How many rounds to take before the first call of `decide`."""
    if config.method == "classic":
        return max(config.count, LOOKS[-1]) if exhaustive else config.count
    return LOOKS[-1] if exhaustive else LOOKS[0]


def decide(
    series: Sequence[Series],
    config: Config,
    *,
    net_code: NetCode,
    history: History,
    exhaustive: bool = False,
    out_of_time: bool = False,
) -> Decision | More:
    """Judge the samples so far. With `out_of_time` they may have any length, and the answer is a Decision."""
    if not any(one.scored for one in series):
        if out_of_time:
            return discard("inconclusive", "The time budget ended before anything was measured.")
        return Decision(Status.ERROR, "invalid_config", "No benchmark gave a value that is scored.")
    if config.method == "classic":
        count = first_look(config, exhaustive=exhaustive)
        return classic.decide(series, config, count=count, out_of_time=out_of_time)
    return paired.decide(
        series, config, net_code=net_code, history=history, exhaustive=exhaustive, out_of_time=out_of_time
    )
