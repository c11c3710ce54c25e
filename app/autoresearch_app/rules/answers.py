"""Giving commits their answers, and halting a run."""

import hashlib
from collections.abc import Iterable

from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.comments import Command
from autoresearch_app.entry import Event
from autoresearch_app.forge import Cancel, Dashboard, ExperimentCheck, RunCheck
from autoresearch_app.rules.limits import hint
from autoresearch_app.rules.requests import follow_up
from autoresearch_app.run import Branch, Cause, Commit, Phase, RunState
from autoresearch_app.step import Step

REJECTED = frozenset({Status.DISCARD, Status.FAIL, Status.CRASH})
LEFT_BRANCH = Cause(reason="left_branch", message="The commit left the branch before it had a verdict.")
_ON_DASHBOARD = {
    "cause",
    "stop_requested_by",
    "segment",
    "calibrated",
    "tally",
    "caveats",
    "fresh",
    "audit",
    "finalization",
}


def is_rejection(verdict: Verdict) -> bool:
    return verdict.status in REJECTED and not verdict.awaiting_decision


def answer(step: Step, commit: Commit | None, verdict: Verdict, *, again: bool = False) -> Step:
    """Record the verdict and complete the commit's check. `again` is for one that is on record already."""
    verdict, branch = _stamp(step.state, commit, verdict), step.state.branch
    event = Event(kind="verdict_repeated" if again else "verdict", commit=commit, verdict=verdict)
    step = step.record(event.but(kind="recommended") if verdict.awaiting_decision else event)
    if commit is None:
        return step
    if commit in branch.line:
        step = step.set_branch(answered=branch.answered | {commit.sha})
        if is_rejection(verdict):
            step = step.set_branch(rejected=branch.rejected | {commit.sha})
    return step.intend(
        ExperimentCheck(
            commit=commit.sha, subject=commit.subject, experiment=verdict.experiment, verdict=verdict
        )
    )


def skip(step: Step, commits: Iterable[Commit], cause: Cause) -> Step:
    for commit in commits:
        step = answer(step, commit, Verdict(status=Status.SKIPPED, **cause.model_dump()))
    return step


def unanswered(branch: Branch) -> list[Commit]:
    done = branch.answered | branch.rejected
    return [commit for commit in branch.line if commit.sha not in done]


def current_check(state: RunState, earlier: ExperimentCheck, last: Verdict | None) -> ExperimentCheck:
    """What has become of a commit's check. `last` is the commit's newest answer."""
    flight, sha = state.flight, earlier.commit
    if flight and flight.commit and flight.commit.sha == sha and flight.verdict is None:
        return earlier.but(experiment=flight.job.experiment, verdict=None)
    if last is None or any(commit.sha == sha for commit in unanswered(state.branch)):
        return earlier.but(experiment=None, verdict=None)
    return earlier.but(experiment=last.experiment, verdict=last)


def pass_through(step: Step, sha: str) -> Step:
    """Move the cursor up to a commit of the line that has the baseline's tree."""
    branch = step.state.branch
    rest = branch.line[[commit.sha for commit in branch.line].index(sha) + 1 :]
    shas = {commit.sha for commit in rest}
    return step.mark(sha).set_branch(
        cursor=sha, line=rest, answered=branch.answered & shas, rejected=branch.rejected & shas
    )


def halt(step: Step, phase: Phase, cause: Cause) -> Step:
    """Stop judging. What is waiting gets an answer now, and is taken up again by `resume`."""
    state = step.state
    if is_judging(state) and not state.settled:
        step = forget_rebaseline(step, "The run halted before its commits were judged. Look, and ask again.")
    errand = None if state.experiment else state.flight
    step = step.set(phase=phase, cause=cause, flight=errand, waiting=_unbroken(state.branch))
    step = turn_away(step.record(Event(kind=phase.value, message=cause.message)))
    return calibration_ended(step, f"The run is {phase}. {cause.message}", passed=False)


def is_judging(state: RunState) -> bool:
    """Whether a commit that is waiting will get a verdict."""
    return state.phase is Phase.RUNNING and state.calibrated and state.branch.obstacle is None


def forget_rebaseline(step: Step, why: str = "The run was halted before it could begin.") -> Step:
    """One that has not begun would undo the halt that came after it, or adopt what nobody has seen."""
    if step.state.rebaseline_by is None:
        return step
    return follow_up(step.set(rebaseline_by=None), Command.REBASELINE, why, accepted=False)


def calibration_ended(step: Step, message: str, *, passed: bool) -> Step:
    """Tell whoever began the segment, unless yet another has been asked for."""
    return step if step.state.rebaseline_by else follow_up(step, Command.REBASELINE, message, accepted=passed)


def abandon(step: Step) -> Step:
    """Forget the flight, and cancel its job."""
    flight = step.state.flight
    if flight and flight.sent and flight.verdict is None:
        step = step.intend(Cancel(job=flight.job, ticket=flight.ticket))
    if flight and flight.commit and (step.state.awaiting or flight.decided):  # a recommendation is no answer
        step = step.set_branch(answered=step.state.branch.answered - {flight.commit.sha})
    return step.set(flight=None)


def turn_away(step: Step) -> Step:
    """Answer the commits of a run that is not running."""
    state = step.state
    if state.cause is None:
        return step
    message = f"Not judged, because the run is {state.phase}. {state.cause.message}"
    return skip(step, unanswered(state.branch), Cause(reason=f"run_{state.phase}", message=message))


def show_run(step: Step) -> Step:
    """Write the run's check if what it says has changed."""
    state = step.state
    check = RunCheck(state=state.but(flight=None))
    facts = (state.branch.head, state.phase, check.green, state.stop_requested_by, state.cause)
    shown = " ".join(map(str, facts))
    if shown == state.shown:
        return step
    return step.set(shown=shown).intend(check)


def show_dashboard(step: Step) -> Step:
    """Write the dashboard if what it says has changed, which an experiment's start does not."""
    state = step.state.brief()
    facts = state.model_dump_json(include=_ON_DASHBOARD) + str(state.awaiting is None)
    charted = hashlib.sha256(facts.encode()).hexdigest()
    return step if charted == state.charted else step.set(charted=charted).intend(Dashboard(state=state))


def _unbroken(branch: Branch) -> tuple[str, ...]:
    """The commits that follow the cursor one by one, up to any merge."""
    shas = [branch.cursor]
    for commit in branch.line:
        if commit.parents != (shas[-1],):
            break
        shas.append(commit.sha)
    return tuple(shas[1:])


def _stamp(state: RunState, commit: Commit | None, verdict: Verdict) -> Verdict:
    """Add what only the run knows."""
    settled = state.branch.obstacle is None and commit not in state.branch.line
    rejections = state.tally.rejections + verdict.awaiting_decision if verdict.status in REJECTED else 0
    return verdict.model_copy(
        update={
            "hint": hint(rejections),
            "commit": commit.sha if commit else state.baseline,
            "anchor": state.anchor,
            "baseline": verdict.baseline or state.baseline,
            "settled_head": state.branch.cursor if settled else None,
            "stop_requested": state.stop_requested_by is not None,
        }
    )
