"""The states of a run's active job. They are worked out from the stored fields, and never stored."""

from enum import Enum, auto

from autoresearch_action.verdict import Status
from autoresearch_app.rules import decisions
from autoresearch_app.run.state import ActiveJob, RunState


class JobState(Enum):
    TO_DISPATCH = auto()  # the forge has not confirmed its start
    RUNNING = auto()
    SCORING = auto()  # in judge mode: a model is scoring the job's outputs
    SCORED = auto()
    # From here on it has a verdict.
    BASELINE_MEASURED = auto()  # a side job, for a report or an audit
    PART_MEASURED = auto()  # a side job, for `finalize`
    CALIBRATED = auto()  # experiment 0 has passed
    TO_RECOMMEND = auto()  # under `decide: agent`
    AWAITING_DECISION = auto()
    LEFT_BRANCH = auto()  # a push has taken the commit away
    TO_KEEP = auto()
    TO_REVERT = auto()
    REVERT_BLOCKED = auto()  # the branch has taken in history that must not be reverted
    REVERTED = auto()  # by the referee, or by the agent itself


def job_state(state: RunState, active: ActiveJob) -> JobState:
    if active.judge_session:
        return JobState.SCORED if active.judge_session.verdict else JobState.SCORING
    if active.verdict is None:
        return JobState.RUNNING if active.ticket else JobState.TO_DISPATCH
    if active.verdict.awaiting_decision:
        return JobState.AWAITING_DECISION
    if active.side_job:
        return JobState.PART_MEASURED if active.side_job == "part" else JobState.BASELINE_MEASURED
    if active.job.kind == "calibration":
        return JobState.CALIBRATED
    return JobState.TO_RECOMMEND if decisions.is_needed(state, active) else _decided_state(state, active)


def _decided_state(state: RunState, active: ActiveJob) -> JobState:
    if active.commit not in state.branch.line:
        return JobState.LEFT_BRANCH
    if active.result.status is Status.KEEP:
        return JobState.TO_KEEP
    if state.pushed_revert or state.settled:
        return JobState.REVERTED
    return JobState.REVERT_BLOCKED if state.branch.obstacle else JobState.TO_REVERT
