"""Which way counts as better, for each scored reading."""

from dataclasses import replace

from autoresearch_action.config import Benchmark
from autoresearch_action.formats.names import in_command, suggested_direction
from autoresearch_action.formats.reading import FormatError, Reading, quoted
from autoresearch_action.verdict import Direction

_ONE_EACH = "repeat the entry for each metric, with its own `name`, `metric` and `direction`"


class DirectionUnclear(FormatError):
    """The config must say which way is better. No commit is at fault."""


def directed(benchmark: Benchmark, readings: list[Reading]) -> list[Reading]:
    scored = [each for each in readings if each.scored]
    if direction := benchmark.direction:
        against = [each for each in scored if _evident(benchmark, each) not in (direction, None)]
        if 0 < len(against) < len(scored):
            other = next(each for each in scored if each not in against)
            raise DirectionUnclear(
                f"`direction: {direction}` would apply to both {quoted(other.name)} and "
                f"{quoted(against[0].name)}, which seems to be better the other way. "
                f"Score one with `metric`, or {_ONE_EACH}."
            )
        return [replace(each, direction=direction) if each.scored else each for each in readings]
    for each in scored:
        if not each.direction_known and _evident(benchmark, each) == "higher":
            several = f" If they differ, {_ONE_EACH}." if len(scored) > 1 else ""
            raise DirectionUnclear(
                f"{quoted(each.name)} sounds as if higher is better, and the config does not say. "
                f"Add `direction: higher` or `direction: lower` to the benchmark.{several}"
            )
    return readings


def _evident(benchmark: Benchmark, reading: Reading) -> Direction | None:
    if reading.direction_known:
        return reading.direction
    if benchmark.format != "number":
        return suggested_direction(reading.unit or reading.name)
    if named := suggested_direction(benchmark.name or ""):
        return named
    return "higher" if "higher" in map(suggested_direction, in_command(benchmark.run or "")) else None
