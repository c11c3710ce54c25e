"""Caveats as lines of text or Markdown."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby

from autoresearch_action.runner.markdown import CHECK_STATES, code
from autoresearch_action.source.text import clip
from autoresearch_action.verdict import Status
from autoresearch_app.run.records import Caveat, Part
from autoresearch_app.run.state import RunState
from autoresearch_app.run.text import listed, one_line
from autoresearch_app.views.figures import bullet_list

HEADING = "Before you merge"
RANGES_SHOWN = 40

# The most serious first.
_LEADS = {
    "unjudged": "Taken in by a rebaseline, and never judged",
    "unexamined": "An earlier release's rebaseline may have taken in unjudged work; finalize finds out",
    "failed": "Failed, and kept by decision",
    "waived": CHECK_STATES["waived"],
    "not_possible": CHECK_STATES["not_possible"],
    "unlisted": "Kept by an earlier release, which did not list the checks that it made or skipped",
    "warning": "Warning",
}


def of_run(state: RunState) -> list[Caveat]:
    if state.caveats is not None:
        return [*_unjudged(state.unjudged), *state.caveats]
    # Until the referee next works on a run of an earlier release, only its counts are known.
    kept = state.tally.counts.get(Status.KEEP, 0)
    unlisted = [Caveat(kind="unlisted", count=kept, varies=True)] if kept else []
    return [Caveat(kind="unexamined"), *unlisted] if state.segment else unlisted


def of_part(part: Part) -> list[Caveat]:
    return [*_unjudged(part.unjudged), *part.caveats]


def facts(caveats: Iterable[Caveat]) -> list[dict[str, object]]:
    return [caveat.model_dump(mode="json") for caveat in _ordered(caveats)]


def lines(caveats: Iterable[Caveat]) -> list[str]:
    return [_line(caveat, one_line) for caveat in _ordered(caveats)]


def bullets(caveats: Sequence[Caveat], limit: int, indent: str = "") -> str:
    """Markdown of about `limit` bytes at most. Details are shortened before any line is left out."""
    size = max(limit // max(len(caveats), 1) - 150, 80)
    return bullet_list([_line(it, lambda text: code(text, size)) for it in _ordered(caveats)], limit, indent)


def _unjudged(paths: Collection[str]) -> list[Caveat]:
    return [Caveat(kind="unjudged", detail=listed(paths))] if paths else []


def _ordered(caveats: Iterable[Caveat]) -> list[Caveat]:
    return sorted(caveats, key=lambda caveat: [*_LEADS].index(caveat.kind))


def _line(caveat: Caveat, quote: Callable[[str], str]) -> str:
    line = _LEADS[caveat.kind] + (f": {quote(clip(caveat.check, 40))}" if caveat.check else "")
    if where := "; ".join(filter(None, [_experiments(caveat), "measured alone" * caveat.alone])):
        line += f" ({where})"
    if caveat.detail:
        return f"{line}. {'For example: ' * caveat.varies}{quote(caveat.detail)}"
    return f"{line}." + " The JSON Lines export has more." * caveat.varies


def _experiments(caveat: Caveat) -> str:
    if not caveat.experiments:
        return f"{caveat.count:,} experiment{'s' * (caveat.count > 1)}" if caveat.count else ""
    steps = groupby(enumerate(caveat.experiments), lambda pair: pair[1] - pair[0])
    ranges = [[number for _, number in group] for _, group in steps][:RANGES_SHOWN]
    named = ", ".join(f"{it[0]} to {it[-1]}" if it[2:] else ", ".join(map(str, it)) for it in ranges)
    rest = caveat.count - sum(map(len, ranges))
    return f"experiment{'s' * (caveat.count > 1)} {named}" + (f" and {rest:,} more" if rest else "")
