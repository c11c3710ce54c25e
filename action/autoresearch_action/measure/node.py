"""JavaScript benchmarks: batches of calls as for pytest, once V8 has compiled them."""

import posixpath
from dataclasses import replace
from typing import Any

from autoresearch_action.config import Benchmark
from autoresearch_action.measure.driver import RoundPlan, Sample
from autoresearch_action.measure.functions import Batch, PytestFunctions
from autoresearch_action.measure.node_launch import further_scripts, named_files
from autoresearch_action.measure.sessions import Sessions
from autoresearch_action.workspace.sides import Side, Workspace

WARM_SECONDS = (0.05, 1.5)  # for one benchmark, at least and about at most
ROUND_WARM_SECONDS = 0.5  # for all the benchmarks of one side, at least
SETTLED = 0.9  # calls that take this share of the time of those before them are no longer getting faster
MAX_WARM_CALLS = 10**7
REHEARSALS = 8


class NodeFunctions(PytestFunctions):
    NONE_FOUND = "runs no benchmark of tinybench, mitata, benchmark.js or Vitest"

    def __init__(self, workspace: Workspace, entry: Benchmark) -> None:
        super().__init__(workspace, entry)
        self.warm_calls: dict[str | None, int] = {}  # after which the baseline had settled

    def warm(self, side: Side, plan: RoundPlan) -> dict[str, Sample]:
        first = not self.probes
        samples = super().warm(side, plan)
        if first:
            for file in set(further_scripts(self.workspace, self.entry)) - self.files:
                self.left_out[file] = "is never run (each script needs an entry of its own)"
            self.files |= set(map(posixpath.normpath, named_files(self.workspace, self.entry)))
        return samples

    def compile_first(self, sessions: Sessions, batch: Batch) -> None:
        """Double the calls until they have stopped getting faster."""
        calls, done, total, before = 1, 0, 0.0, float("inf")
        while total < WARM_SECONDS[1] / 2 and done < MAX_WARM_CALLS:
            seconds = self._rehearse(sessions, replace(batch, calls=calls))
            done, total = done + calls, total + seconds
            if total > WARM_SECONDS[0] and seconds / calls > SETTLED * before:
                break
            before = seconds / calls
            calls *= 8 if seconds < WARM_SECONDS[0] / 32 else 2
        self.warm_calls.setdefault(sessions.name, done)

    def compile_again(self, sessions: Sessions, batch: Batch, order: dict[str, Any]) -> bool:
        self._warm_up(sessions, batch)
        for _ in range(REHEARSALS):
            sessions.ask("each", **order)
        return True

    def preparing(self, batch: Batch) -> dict[str, Any]:
        return {"force": batch.force}

    def _first_calls(self, sessions: Sessions, batch: Batch, name: str) -> list[Sample]:
        firsts = super()._first_calls(sessions, batch, name)
        self._warm_up(sessions, batch)
        return firsts

    def _warm_up(self, sessions: Sessions, batch: Batch) -> None:
        """V8 compiles by counts and not by the clock, so both sides get the same number of calls."""
        # Preparing a call may take far longer than `batch.seconds`.
        least = 0 if batch.stepwise else round(ROUND_WARM_SECONDS / len(self.probes) / batch.seconds)
        calls = min(MAX_WARM_CALLS, max(least, self.warm_calls[sessions.name]))
        self._rehearse(sessions, replace(batch, calls=calls))

    def _rehearse(self, sessions: Sessions, batch: Batch) -> float:
        answers = sessions.ask("rehearse" if batch.stepwise else "run", calls=batch.calls, force=batch.force)
        usage = answers[0][1]
        return usage.cpu + usage.waited or usage.wall
