"""How much of a timed command is start-up, which dilutes every win. Each figure is a lower bound."""

import re
import statistics

from autoresearch_action.file_use.source_use import overwritten
from autoresearch_action.measure.driver import Turn
from autoresearch_action.measure.rounds import Rounds, Track
from autoresearch_action.source.kinds import is_source
from autoresearch_action.workspace.launch import Launch, Usage
from autoresearch_action.workspace.sides import Side

LONGEST = 10.0  # seconds of a command whose start-up is worth two more runs
MOST = 0.99
IMPORT = re.compile(rb"(?m)^import time: +(\d+) \|")


def share(rounds: Rounds, track: Track) -> float | None:
    """The time until the command needs the code in scope, or that of Python's imports if that is more."""
    entry = track.driver.entry
    usual = statistics.median(base.value for base, _ in track.pairs)
    if not entry.run or entry.format or usual > LONGEST:
        return None
    workspace, side = rounds.workspace, rounds.sides[0]
    sources = filter(is_source, workspace.roles.editable(workspace.roles.paths))
    spoilt, _ = _run(rounds, overwritten(side, [*side.built, *(f"tree/{p}" for p in sources)]), entry.run)
    sound, errors = _run(rounds, side, entry.run, PYTHONPROFILEIMPORTTIME="1")
    shares = []
    if spoilt.exit and not spoilt.problem:
        shares.append(spoilt.cpu / usual if spoilt.cpu else spoilt.wall / usual)
    if imports := IMPORT.findall(errors):
        shares.append(sum(map(int, imports)) / 1e6 / sound.wall)
    return min(MOST, max(shares)) if shares else None


def _run(rounds: Rounds, side: Side, command: str, **env: str) -> tuple[Usage, bytes]:
    with (
        side.state.borrowed() as draft,
        Launch(rounds.workspace.launcher, draft, command, env=Turn.fresh().env | env) as launch,
    ):
        return launch.run(2 * LONGEST, timed=True), launch.stderr()
