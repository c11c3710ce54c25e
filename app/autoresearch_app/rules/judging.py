"""In judge mode, what stands between a job's outputs and its verdict."""

from autoresearch_app.rules import experiments
from autoresearch_app.rules.answers import halt
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import STEADY_DEVIATION, is_unsteady
from autoresearch_app.run.state import ActiveJob, Cause, Phase, RunState
from autoresearch_app.run.step import Step

UNSTEADY_PCT = 30


def conclude(step: Step, active: ActiveJob, nonce: str) -> Step:
    """The model has had its retries, and to repeat the job would give the commit a second chance."""
    assert active.judge_session
    tally, verdict = step.state.tally, active.judge_session.verdict
    assert verdict
    if verdict.assessment and active.job.kind == "experiment":
        unsteady = tally.unsteady + is_unsteady(verdict.assessment)
        step = step.set(tally=tally.but(assessed=tally.assessed + 1, unsteady=unsteady))
    return experiments.receive(
        step, active.but(judge_session=None, attempt=experiments.ATTEMPTS), verdict, nonce
    )


def is_too_unsteady(state: RunState) -> bool:
    return 100 * state.tally.unsteady > UNSTEADY_PCT * state.tally.assessed


def pause_unsteady(step: Step) -> Step:
    tally = step.state.tally
    message = (
        f"The model's scores had a deviation over {STEADY_DEVIATION} between runs on {tally.unsteady} of "
        f"{tally.assessed} experiments, which is more than {UNSTEADY_PCT}%. Use a steadier model and "
        "`resume`, or sharpen the rubric on the default branch and `rebaseline`."
    )
    step = step.set(tally=tally.but(assessed=0, unsteady=0))
    return halt(step, Phase.PAUSED, Cause(reason=Reason.UNSTEADY_JUDGE, message=message))
