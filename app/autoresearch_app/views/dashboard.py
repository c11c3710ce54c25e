"""The one comment that shows a run. It is made from the state alone, so its size and cost are bounded."""

from autoresearch_action.runner.markdown import code, fitting, passage
from autoresearch_app.run import Audit, RunState
from autoresearch_app.views import figures, report, sections

CHART_STEPS = 20  # Mermaid labels every point; labels of four digits leave room for half as many
CHART_STYLE = "config: {xyChart: {height: 300}, themeVariables: {xyChart: {plotColorPalette: '#2f9e66'}}}"
AUDIT_BYTES = 3_000  # for each of its lists
CAVEATS_BYTES = 4_000


def dashboard(tag: str, state: RunState) -> str:
    goal = code(state.policy.goal, 500)
    return sections.document(
        f"### Run {code(tag)} is {state.phase}",
        passage(state.cause.message, 4_000) if state.cause else "",
        _waiting(state),
        f"Goal: {goal}" if goal else "",
        sections.totals(state),
        sections.before_merging(state, CAVEATS_BYTES),
        sections.values(state),
        _chart(state),
        sections.results("Biggest wins", state.tally.wins),
        sections.results("Latest experiments", reversed(state.tally.recent)),
        _audit(state.audit) if state.audit else "",
        _finalization(state),
        "Comment `/autoresearch help` for the commands.",
    )


def _waiting(state: RunState) -> str:
    """A job in flight is left out: it would cost a second edit for every experiment."""
    notes = []
    if state.awaiting:
        notes.append(
            f"**{figures.activity(state)}** Comment `/autoresearch keep` or `/autoresearch discard`."
        )
    if state.cause is None and state.stop_requested_by:
        notes.append(f"{code(state.stop_requested_by)} has asked it to stop after the experiment in flight.")
    if state.cause is None and not state.calibrated:
        notes.append("Experiment 0 has not passed yet.")
    return "\n\n".join(notes)


def _chart(state: RunState) -> str:
    """Mermaid spaces points evenly, so the curve is read off at even steps."""
    tally = state.tally
    if not tally.curve:
        return ""
    span = tally.experiments - tally.earlier
    steps = min(span, CHART_STEPS if tally.experiments < 1_000 else CHART_STEPS // 2)
    numbers = [tally.earlier + round(span * step / steps) for step in range(steps + 1)]
    scores = [next((score for at, score in reversed(tally.curve) if at <= number), 1.0) for number in numbers]
    low, high = 100 * min(scores), 100 * max(scores)
    margin = max((high - low) / 10, 0.5)
    lines = [
        f"---\n{CHART_STYLE}\n---",
        "xychart-beta",
        f'  title "Score in % of {figures.origin_name(state)} (lower is better)"',
        f'  x-axis "Experiment" [{", ".join(map(str, numbers))}]',
        f"  y-axis {max(low - margin, 0):.2f} --> {high + margin:.2f}",
        f"  line [{', '.join(f'{100 * score:.2f}' for score in scores)}]",
    ]
    return "\n".join(["```mermaid", *lines, "```"])


def _audit(audit: Audit) -> str:
    body = sections.document(
        "**This audit paused the run.**" if audit.paused else "",
        _bullets(audit.findings) or "The referee's own checks found nothing.",
        _bullets(audit.model_findings, "A model's findings, which nothing has verified:\n\n"),
        _bullets(audit.directions, "A model's suggestions:\n\n"),
    )
    return sections.titled(f"Audit after experiment {audit.after}", body.rstrip())


def _bullets(texts: tuple[str, ...], lead: str = "") -> str:
    lines = fitting((f"- {code(text, 600)}" for text in texts), AUDIT_BYTES)
    if len(lines) < len(texts):
        lines.append(f"- and {len(texts) - len(lines):,} more")
    return lead + "\n".join(lines) if lines else ""


def _finalization(state: RunState) -> str:
    done = state.finalization
    if done is None:
        return ""
    older = "" if done.baseline == state.baseline else f" of an older baseline, {done.baseline[:7]}"
    return sections.titled(f"Finalization{older}", report.parts_markdown(done).rstrip())
