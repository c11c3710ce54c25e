"""What every view says about a run, in plain words that hold none of the agent's."""

from collections.abc import Sequence

from autoresearch_action.runner.markdown import fitting, gain
from autoresearch_action.verdict import Status
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import Measurement, Tally
from autoresearch_app.run.state import RunState

COUNTED = (Status.KEEP, Status.DISCARD, Status.FAIL, Status.CRASH)


def counts(tally: Tally) -> dict[Status, int]:
    return {status: tally.counts.get(status, 0) for status in COUNTED}


def counted(tally: Tally) -> str:
    each = ", ".join(f"{count:,} {status}" for status, count in counts(tally).items())
    return f"{tally.experiments:,}: {each}"


def gain_within(score: float, interval: tuple[float, float] | None) -> str:
    """Such as `25.90% better (interval 24.80% to 27.00% better)`."""
    if interval is None or interval[0] == interval[1]:
        return gain(score)
    best, worst = map(gain, interval)
    if best.split()[1] == worst.split()[1] != "change":
        ends = (worst, best) if score < 1 else (best, worst)
        return f"{gain(score)} (interval {ends[0].split()[0]} to {ends[1]})"
    return f"{gain(score)} (interval {worst} to {best})"


def compounded(state: RunState) -> str:
    tally = state.tally
    return gain_within(tally.score, tally.interval) if state.baseline != state.origin else "nothing kept yet"


def origin_name(state: RunState) -> str:
    return "the rebaseline" if state.segment else "the anchor"


def segment_note(state: RunState) -> str:
    if not state.segment:
        return ""
    return (
        f"Gains and wins count from the latest rebaseline, at {state.origin[:7]}. "
        f"Earlier experiments ({state.tally.earlier:,}) are only in the counts."
    )


def outcome(measurement: Measurement) -> str:
    if measurement.score is None:
        return f"no result, {measurement.status}"
    return gain_within(measurement.score, measurement.interval)


def fresh(state: RunState) -> str:
    measured = state.fresh
    if measured is None:
        return "not taken"
    if measured.commit == state.baseline:
        return outcome(measured)
    which = f"{measured.commit[:7]}, after experiment {measured.after}"
    return f"{outcome(measured)}, of an older baseline ({which})"


def fresh_objection(state: RunState) -> str:
    """What the engine held against the baseline, beyond the size of its gain. May quote the agent."""
    measured = state.fresh
    if measured is None:
        return ""
    objects = measured.score is None or measured.reason in (Reason.GUARD_REGRESSION, Reason.SUSPECTED_GAMING)
    return measured.message if objects else ""


def activity(state: RunState) -> str:
    """What the referee is doing or waiting for, if anything."""
    active = state.active_job
    if active is None:
        return ""
    commit = active.job.candidate[:7]
    if state.awaiting:
        return (
            f"Experiment {active.job.experiment} ({commit}) awaits a decision, keep or discard. "
            f"The referee recommends {active.result.status}."
        )
    if active.side_job == "fresh":
        return f"The baseline ({commit}) awaits its measurement against {origin_name(state)}."
    if active.side_job == "part":
        return f"A finalized branch ({commit}) is being measured alone."
    return f"Experiment {active.job.experiment} ({commit}) is being judged."


def document(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part) + "\n"


def bullet_list(items: Sequence[str], limit: int, indent: str = "") -> str:
    """As many as fit into about `limit` bytes, and the number of the others."""
    shown = fitting((f"{indent}- {item}" for item in items), limit)
    if rest := len(items) - len(shown):
        shown.append(f"{indent}- and {rest:,} more")
    return "\n".join(shown)
