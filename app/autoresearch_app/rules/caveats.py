"""Gathering the caveats of kept commits, in a list whose size does not grow with the run."""

import re
from collections.abc import Iterable, Iterator

from autoresearch_action.runner.markdown import clip
from autoresearch_action.verdict import Verdict
from autoresearch_app.run import Caveat

DETAILED = 8  # of each kind; beyond that, one without a detail for each check
DETAIL_BYTES = 600
EXPERIMENTS_NAMED = 100

_FIGURE = re.compile(r"\d+\.\d+|\d+(?=%)")


def gathered(verdicts: Iterable[Verdict]) -> tuple[Caveat, ...]:
    caveats: tuple[Caveat, ...] = ()
    for verdict in verdicts:
        caveats = with_verdict(caveats, verdict)
    return caveats


def with_verdict(caveats: tuple[Caveat, ...], verdict: Verdict) -> tuple[Caveat, ...]:
    """Add those of a kept experiment or, if the verdict has no number, of a part measured alone."""
    for caveat in _of(verdict):
        caveats = _with(caveats, caveat, verdict.experiment)
    return caveats


def _of(verdict: Verdict) -> Iterator[Caveat]:
    if not verdict.checks and verdict.experiment:
        yield Caveat(kind="unlisted")
    for check in verdict.checks:
        # What a part fails alone is its verdict, and is told as that.
        if check.state != "passed" and (verdict.experiment or check.state != "failed"):
            yield Caveat(kind=check.state, check=check.name, detail=check.detail)
    yield from (Caveat(kind="warning", detail=warning) for warning in verdict.warnings)


def _with(caveats: tuple[Caveat, ...], new: Caveat, experiment: int | None) -> tuple[Caveat, ...]:
    new = new.but(detail=clip(new.detail, DETAIL_BYTES))
    known = {_topic(it): it for it in caveats}
    if new.detail and _topic(new) not in known and sum(it.kind == new.kind for it in caveats) >= DETAILED:
        new = new.but(detail="", varies=True)
    old = known.get(_topic(new), new)
    old = old.but(
        varies=old.varies or new.varies or old.detail != new.detail, alone=old.alone or not experiment
    )
    if experiment and experiment != old.latest:
        named = (*old.experiments, experiment)[:EXPERIMENTS_NAMED]
        old = old.but(experiments=named, count=old.count + 1, latest=experiment)
    return tuple((known | {_topic(new): old}).values())


def _topic(caveat: Caveat) -> tuple[str, str, str]:
    """Texts that differ only in what was measured say the same."""
    return caveat.kind, caveat.check, _FIGURE.sub("0", caveat.detail)
