"""A ledger read as a list of experiments."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC
from statistics import geometric_mean

from autoresearch_action.verdict import Delta, Status, Verdict
from autoresearch_app.run.entries import Entry
from autoresearch_app.run.records import Commit
from autoresearch_app.views.figures import COUNTED


@dataclass(frozen=True)
class Experiment:
    """Number 0 stands for the commit that a segment started from."""

    number: int
    entry: Entry
    verdict: Verdict
    total: float  # the segment's KEEPs compounded, this one included

    @property
    def commit(self) -> Commit | None:
        return self.entry.event.commit if self.number else None

    @property
    def sha(self) -> str:
        return (self.verdict.commit if self.number else self.verdict.baseline) or ""

    @property
    def description(self) -> str:
        if self.commit:
            return self.commit.subject
        return "rebaseline" if self.entry.segment else "anchor"

    @property
    def trailers(self) -> list[tuple[str, str]]:
        return self.commit.trailers if self.commit else []

    @property
    def timestamp(self) -> str:
        return f"{self.entry.at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"

    @property
    def kept(self) -> bool:
        return self.number > 0 and self.verdict.status is Status.KEEP

    @property
    def score(self) -> float | None:
        """Experiment 0 compares a commit with itself, so whatever else it scored is noise."""
        return self.verdict.score if self.number else 1.0

    @property
    def value(self) -> float | None:
        """The scored benchmark's value. Several have a geometric mean if they are of one kind."""
        values = [it.candidate if self.number else it.base for it in self._scored]
        if len(values) == 1:
            return values[0]
        alike = len({(it.unit, it.direction) for it in self._scored}) == 1
        return geometric_mean(values) if alike and min(values) > 0 else None

    @property
    def pct_change(self) -> float | None:
        """Of the value against the baseline's, or of the score where there is no one value."""
        if not self.number:
            return 0.0
        if len(self._scored) == 1:
            return self._scored[0].pct_change
        if not self.score:
            return None
        rising = self.value is not None and self._scored[0].direction == "higher"
        return 100 * ((1 / self.score if rising else self.score) - 1)

    @property
    def _scored(self) -> list[Delta]:
        return [delta for delta in self.verdict.deltas if delta.scored]


def experiments(entries: Iterable[Entry]) -> Iterator[Experiment]:
    """Those that count, oldest first. The entries are read once, and not held."""
    segment, total = 0, 1.0
    for entry in entries:
        event, verdict = entry.event, entry.event.verdict
        if entry.segment != segment:
            segment, total = entry.segment, 1.0
        if event.kind != "verdict" or verdict is None:
            continue
        if verdict.experiment is None or verdict.status not in COUNTED:
            continue
        if verdict.experiment and verdict.status is Status.KEEP and verdict.score is not None:
            total *= verdict.score
        yield Experiment(verdict.experiment, entry, verdict, total)
