"""The Markdown that the dashboard and the report share. The agent's text appears only as code."""

from collections.abc import Iterable, Sequence

from autoresearch_action.runner.markdown import cell, code, gain, percent, quantity
from autoresearch_app.run import Result, RunState
from autoresearch_app.views import caveats, figures


def document(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part) + "\n"


def table(header: str, alignment: str, rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cells) for cells in rows]
    return "\n".join(f"| {line} |" for line in (header, alignment, *lines)) if lines else ""


def titled(heading: str, body: str) -> str:
    return f"#### {heading}\n\n{body}" if body else ""


def totals(state: RunState) -> str:
    objection = code(figures.fresh_objection(state), 1_000)
    lines = [
        f"- **Gain, compounded:** {figures.compounded(state)}",
        f"- **Measured afresh against {figures.origin_name(state)}:** {figures.fresh(state)}"
        + (f". {objection}" if objection else ""),
        f"- **Experiments:** {figures.counted(state.tally)}",
    ]
    return document("\n".join(lines), figures.segment_note(state)).rstrip()


def before_merging(state: RunState, limit: int) -> str:
    return titled(caveats.HEADING, caveats.bullets(caveats.of_run(state), limit))


def values(state: RunState) -> str:
    rows = (
        (
            cell(it.name),
            quantity(it.value, it.unit),
            quantity(it.best, it.unit),
            "" if it.pct_change is None else percent(it.pct_change),
        )
        for it in state.tally.levels
    )
    start = "Rebaseline" if state.segment else "Anchor"
    return table(f"Benchmark | {start} | Best | Change", "--- | ---: | ---: | ---:", rows)


def results(heading: str, shown: Iterable[Result]) -> str:
    rows = (
        (
            str(it.experiment),
            it.commit[:7],
            f"{it.status} {cell(it.reason)}",
            "" if it.score is None else gain(it.score),
            cell(it.subject),
        )
        for it in shown
    )
    return titled(
        heading, table("No. | Commit | Verdict | Change | Subject", "---: | --- | --- | ---: | ---", rows)
    )
