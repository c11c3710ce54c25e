"""From a waiting commit to the verdict that the run will act on."""

from dataclasses import replace

from autoresearch_action.job import Job
from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.forge import ExperimentCheck, Reply
from autoresearch_app.rules.answers import LEFT_BRANCH, answer, halt, is_rejection, pass_through, skip
from autoresearch_app.rules.decisions import AWAITING
from autoresearch_app.run import Cause, Commit, Flight, Phase, RunState
from autoresearch_app.run.judging import JudgeSession
from autoresearch_app.step import Judgement, Step
from autoresearch_app.workflows import refusal

ATTEMPTS = 3

_NO_CHANGE = Cause(reason="no_change", message="The commit changes nothing: its tree is the baseline's.")
_REPEATED = "This tree was judged against the same baseline before, and was not measured again."
_PAUSED = "Nothing was kept or reverted, and the run has paused. `resume` judges this commit again."
_CONFIG_IS_FIXED = "A run keeps its anchor's config. Correct it on the default branch, then `rebaseline`."


def calibrate(step: Step, nonce: str) -> Step:
    """Send experiment 0. An empty first commit carries its check."""
    state = step.state
    line = state.branch.line
    carrier = line[0] if line and line[0].tree == state.baseline_tree else None
    job = _job(state, state.baseline, nonce).model_copy(update={"kind": "calibration", "experiment": 0})
    return _launch(step, job, carrier)


def refuse_start(step: Step, flight: Flight, why: str) -> Step:
    """Pause in place of experiment 0, because of the repository's own workflows."""
    cause = Cause(reason=refusal.REASON, message=why)
    verdict = Verdict(status=Status.ERROR, experiment=0, **cause.model_dump())
    return halt(answer(step, flight.commit, verdict), Phase.PAUSED, cause)


def refuse_command(step: Step, obeyed: Step, comment: int, why: str) -> Step:
    """Take back a command that would set off those workflows. A press of a button is still used up."""
    reply = Reply(comment=comment, accepted=False, message=f"The run cannot go on. {why}")
    return replace(step, presses=obeyed.presses).intend(reply)


def take_next(step: Step, nonce: str, *, known: Verdict | None, previous: Verdict | None) -> Step:
    """Take up the oldest waiting commit.

    `known` is what its tree got against this baseline, and `previous` is the commit's own last answer.
    """
    state = step.state
    commit = state.branch.line[0]
    if commit.tree == state.baseline_tree:
        return skip(pass_through(step, commit.sha), [commit], _NO_CHANGE)
    job = _job(state, commit.sha, nonce)
    if previous and previous.reason == AWAITING and commit.sha in state.branch.answered:
        return step.set(flight=Flight(job=job, commit=commit, verdict=previous, recorded=True))
    if known is None:
        return _launch(step, job, commit)
    if previous and is_rejection(previous):
        return step.set(flight=Flight(job=job, commit=commit, verdict=previous, recorded=True))
    changes = {"experiment": job.experiment, "warnings": [*known.warnings, _REPEATED]}
    return step.set(flight=Flight(job=job, commit=commit, verdict=known.model_copy(update=changes)))


def receive(step: Step, flight: Flight, verdict: Verdict, nonce: str) -> Step:
    """Take in what a job returned. `nonce` is for the next attempt, should there be one."""
    job = flight.job
    verdict = _checked(job, verdict).model_copy(
        update={"experiment": job.experiment, "baseline": job.baseline}
    )
    if verdict.outputs:
        hearing = JudgeSession(unscored=verdict, calibrating=job.kind == "calibration")
        return step.set(flight=flight.but(hearing=hearing, sent=False, ticket=None))
    if verdict.status is Status.ERROR:
        return _failed(step, flight, verdict, nonce)
    if job.kind == "experiment" and flight.commit:
        step = step.remember(Judgement(job.baseline, flight.commit.tree, verdict))
    return step.set(flight=flight.but(verdict=verdict))


def has_left(state: RunState, flight: Flight) -> bool:
    """Whether the experiment's commit is off the branch, so that nobody needs its job to be repeated."""
    return flight.job.kind == "experiment" and flight.commit not in state.branch.line


def runner_failed(message: str) -> Verdict:
    return Verdict(status=Status.ERROR, reason="runner_failed", message=message)


def _checked(job: Job, verdict: Verdict) -> Verdict:
    if verdict.status is Status.ERROR and not verdict.outputs:
        return verdict
    if (verdict.nonce, verdict.commit, verdict.baseline) != (job.nonce, job.candidate, job.baseline):
        return runner_failed("The result that came back belongs to another job.")
    if verdict.status is Status.SKIPPED:
        return runner_failed("The job came back without a verdict.")
    if job.kind == "calibration" and verdict.status not in (Status.KEEP, Status.ERROR):
        return verdict.model_copy(update={"status": Status.ERROR, "reason": "baseline_failed"})
    return verdict


def _failed(step: Step, flight: Flight, verdict: Verdict, nonce: str) -> Step:
    if has_left(step.state, flight):
        return skip(step.set(flight=None), filter(None, [flight.commit]), LEFT_BRANCH)
    # The config is read from the anchor, so another attempt would read the same.
    if flight.attempt < ATTEMPTS and verdict.reason != "invalid_config":
        job = flight.job.model_copy(update={"nonce": nonce})
        return step.set(
            flight=Flight(job=job, commit=flight.commit, errand=flight.errand, attempt=flight.attempt + 1)
        )
    if flight.errand:
        return step.set(flight=flight.but(verdict=verdict))
    if step.state.calibrated:
        message = f"The job failed, and nothing was kept or reverted. {verdict.message}"
        verdict = verdict.model_copy(update={"experiment": None, "warnings": [*verdict.warnings, _PAUSED]})
    else:
        message = f"Experiment 0 failed, so the run cannot start. {verdict.message}"
    if verdict.reason == "invalid_config":
        message += f"\n\n{_CONFIG_IS_FIXED}"
    return halt(
        answer(step, flight.commit, verdict), Phase.PAUSED, Cause(reason=verdict.reason, message=message)
    )


def _job(state: RunState, candidate: str, nonce: str) -> Job:
    return Job(
        anchor=state.anchor,
        baseline=state.baseline,
        candidate=candidate,
        nonce=nonce,
        experiment=state.tally.experiments + 1,
        history=state.history,
    )


def _launch(step: Step, job: Job, commit: Commit | None) -> Step:
    if commit:
        step = step.intend(
            ExperimentCheck(commit=commit.sha, subject=commit.subject, experiment=job.experiment)
        )
    return step.set(flight=Flight(job=job, commit=commit))
