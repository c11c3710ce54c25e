"""A run as one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from autoresearch_action import __version__
from autoresearch_action.recording.checks import not_passed
from autoresearch_action.runner.markdown import (
    CHECK_STATES,
    amount,
    by_weight,
    clip,
    fitting,
    gain,
    percent,
    printable,
    tail,
)
from autoresearch_action.verdict import Assessment
from autoresearch_app.run import RunState
from autoresearch_app.views import caveats, chart, figures, report
from autoresearch_app.views.experiments import Experiment

if TYPE_CHECKING:
    from jinja2 import Environment

# The experiments share these, so that a browser can open the page of a long run.
TEXT_BYTES = 4_000_000
BENCHMARKS = 10_000


@dataclass(frozen=True)
class Card:
    """An experiment as the page shows it. Its verdict, which may be large, is not held."""

    segment: int
    point: chart.Point
    html: str


def card(experiment: Experiment, among: int) -> Card:
    verdict, among = experiment.verdict, max(among, 1)
    room = min(max(TEXT_BYTES // among // 4, 200), 4_000)
    notes = [*experiment.trailers, *_doubts(experiment), *_marks(verdict.assessment)]
    lines = fitting((clip(figures.one_line(f"{key}: {text}"), room - 1) for key, text in notes), 2 * room)
    samples = {series.name: series for series in verdict.samples}
    shown = by_weight(verdict.deltas)[: max(BENCHMARKS // among, 1)]
    html = _render(
        "experiment.html",
        it=experiment,
        verdict=verdict,
        message=clip(printable(verdict.message), room),
        log="" if verdict.score is not None else tail(printable(verdict.log), room),
        notes=[line.partition(": ")[::2] for line in lines],
        benchmarks=[(delta, samples.get(delta.name)) for delta in shown],
        abridged=len(lines) < len(notes) or len(shown) < len(verdict.deltas),
    )
    score = verdict.score
    if score is not None:
        score = experiment.total if experiment.kept else experiment.total * score
    return Card(
        experiment.entry.segment,
        chart.Point(experiment.number, verdict.status, score, experiment.total),
        html,
    )


def page(tag: str, state: RunState, cards: Sequence[Card]) -> str:
    segments = []
    for number, group in groupby(cards, lambda card: card.segment):
        members = list(group)
        points = [card.point for card in members if card.point.number]
        segments.append((number, chart.progress(points) if points else None, members))
    return _render(
        "page.html",
        tag=tag,
        state=state,
        segments=segments[::-1],
        caveats=caveats.lines(caveats.of_run(state)),
        parts=report.parts_text(state.finalization) if state.finalization else "",
    )


def _doubts(experiment: Experiment) -> Iterator[tuple[str, str]]:
    verdict = experiment.verdict
    if experiment.kept and not verdict.checks:
        yield "Checks", "not listed by the release that kept it"
    for check in not_passed(verdict.checks):
        yield CHECK_STATES[check.state], f"{check.name}. {check.detail}"
    yield from (("Warning", warning) for warning in verdict.warnings)


def _marks(assessment: Assessment | None) -> Iterator[tuple[str, str]]:
    """A judge's runs stand in for samples."""
    if assessment is None:
        return
    for side in assessment.sides:
        yield f"Points of the {side.subject}, by run", _numbers(side.totals)
    for criterion, mark in zip(assessment.criteria, assessment.sides[-1].marks, strict=True):
        yield f"The model on {criterion.name}", mark.reason


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.update(figures=figures, strips=chart.strips, amount=amount, version=__version__)
    environment.filters.update(gain=gain, percent=percent, printable=printable, line=_line, numbers=_numbers)
    return environment


def _line(text: str, limit: int = 200) -> str:
    return clip(figures.one_line(text), limit)


def _numbers(values: Sequence[float]) -> str:
    return " ".join(f"{value:.5g}" for value in values)
