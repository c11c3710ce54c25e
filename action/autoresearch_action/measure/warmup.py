"""The unscored first run of each benchmark, which finds the benchmarks and their schedules."""

from collections.abc import Iterable

from autoresearch_action.config import CONFIG_PATH, Benchmark
from autoresearch_action.measure import schedule
from autoresearch_action.measure.commands import ReportingCommand, TimedCommand
from autoresearch_action.measure.comparison import Comparison
from autoresearch_action.measure.driver import Driver, Sides
from autoresearch_action.measure.functions import PytestFunctions
from autoresearch_action.measure.node import NodeFunctions
from autoresearch_action.measure.rounds import Track
from autoresearch_action.verdict import Schedule, invalid_config
from autoresearch_action.workspace.sides import Workspace


def driver_for(workspace: Workspace, entry: Benchmark) -> Driver:
    if entry.node:
        return NodeFunctions(workspace, entry)
    kind = PytestFunctions if entry.pytest else ReportingCommand if entry.format else TimedCommand
    return kind(workspace, entry)


def warm_up(driver: Driver, sides: Sides) -> list[Track]:
    base, candidate = (driver.warm(side, driver.first_plan) for side in sides)
    # A number that is only reported may be missing, as when it is not a number on one side.
    if odd := sorted(name for name in base.keys() ^ candidate.keys() if (base | candidate)[name].scored):
        what = f"lacks `{odd[0]}`" if odd[0] in base else f"has `{odd[0]}`, which the baseline's lacks"
        raise sides[1].fault("benchmark_failed", f"{driver.subject()} {what}", driver.log)

    tracks = []
    entry, config = driver.entry, driver.workspace.config
    for name in filter(candidate.__contains__, base):
        pair = (base[name], candidate[name])
        if pair[0].traits.get("lines") != pair[1].traits.get("lines"):
            what = f"{driver.subject()} reports `{name}` another number of times than the baseline's"
            raise sides[1].fault("benchmark_failed", what, driver.log)
        why = schedule.from_entry(entry, isolated=driver.workspace.isolated)
        if config.method == "classic":
            why = "the method is classic"
        elif not why and entry.schedule == "auto":
            why = schedule.from_warm_up(pair[0].usage, pair[1].usage)
        comparison = Comparison(config.float_tolerance)
        chosen: Schedule = "once" if entry.exact else "turns" if why else "together"
        tracks.append(Track(name, driver, pair, chosen, comparison, [pair] if entry.exact else [], why or ""))
    return tracks


def check_names(tracks: Iterable[Track]) -> None:
    seen = set()
    for track in tracks:
        if track.name in seen:
            message = f"{CONFIG_PATH}: two entries of `benchmarks` report `{track.name}`. Give each a `name`."
            raise invalid_config(message)
        seen.add(track.name)
