"""In judge mode, what stands between a job's outputs and its verdict."""

from autoresearch_action.verdict import Verdict
from autoresearch_app.rules import experiments
from autoresearch_app.rules.answers import halt
from autoresearch_app.run import Cause, Flight, Phase, RunState
from autoresearch_app.run.judging import STEADY_DEVIATION, is_unsteady
from autoresearch_app.step import Step

UNSTEADY = "unsteady_judge"
UNSTEADY_PCT = 30


def conclude(step: Step, flight: Flight, verdict: Verdict, nonce: str) -> Step:
    """The hearing has had its retries, and to repeat the job would be a second roll of the dice."""
    tally = step.state.tally
    if verdict.assessment and flight.job.kind == "experiment":
        unsteady = tally.unsteady + is_unsteady(verdict.assessment)
        step = step.set(tally=tally.but(assessed=tally.assessed + 1, unsteady=unsteady))
    return experiments.receive(step, flight.but(hearing=None, attempt=experiments.ATTEMPTS), verdict, nonce)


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
    return halt(step, Phase.PAUSED, Cause(reason=UNSTEADY, message=message))
