"""Stopping, pausing, resuming and ending a run."""

from autoresearch_app.entry import Event
from autoresearch_app.forge import Close, Comment, ExperimentCheck, Export
from autoresearch_app.rules import errands, limits
from autoresearch_app.rules.answers import (
    LEFT_BRANCH,
    abandon,
    forget_rebaseline,
    halt,
    pass_through,
    skip,
    unanswered,
)
from autoresearch_app.rules.requests import Declined, accept
from autoresearch_app.run import Cause, Phase, RunState
from autoresearch_app.step import Step


def stop(step: Step, comment: Comment) -> Step:
    step = forget_rebaseline(step)
    state, user = step.state, comment.author
    if state.phase is Phase.STOPPED:
        return accept(step, comment.id, "The run is already stopped.")
    if flight := state.experiment:
        if state.stop_requested_by is None:
            step = step.set(stop_requested_by=user).record(Event(kind="stop_requested", actor=user))
        message = f"The run will stop once experiment {flight.job.experiment} has its verdict."
        if state.awaiting:
            message = f"The run stops, and the recommendation on experiment {flight.job.experiment} stands."
        return accept(step, comment.id, message)
    step = stop_now(step.set(stop_requested_by=user))
    return accept(step, comment.id, "The run is stopped. Later commits are neither judged nor reverted.")


def force_stop(step: Step, comment: Comment) -> Step:
    flight = step.state.experiment
    step = errands.call_off(forget_rebaseline(step), "The run was stopped by force.")
    if flight and flight.verdict:  # too late to abandon it
        return stop(step, comment)
    message = f"It was stopped by {comment.author}, by force."
    if flight and flight.commit and flight.commit in step.state.branch.line and flight.job.experiment:
        message += (
            f" Experiment {flight.job.experiment} was abandoned unjudged, and `resume` would judge it. "
            "To drop its commit instead (on GitHub, then force-push):\n\n"
            f"    git reset --keep {step.state.branch.cursor}"
        )
    else:
        message += " A maintainer can resume it."
    step = _answer_departed(step.set(stop_requested_by=comment.author))
    step = _halt_again(abandon(step), Phase.STOPPED, Cause(reason=errands.FORCED, message=message))
    return accept(step, comment.id, f"The run is stopped. {message}")


def stop_now(step: Step) -> Step:
    message = f"It was stopped by {step.state.stop_requested_by}. A maintainer can resume it."
    cause = limits.reached(step.state) or Cause(reason="stopped", message=message)
    return _halt_again(step, Phase.STOPPED, cause)


def pause_at_obstacle(step: Step, obstacle: Cause) -> Step:
    # The remedy names the last waiting commit, which halting works out.
    remedy = _remedies(halt(step, Phase.PAUSED, obstacle).state)
    return halt(step, Phase.PAUSED, obstacle.but(message=f"{obstacle.message} {remedy}"))


def resume(step: Step, comment: Comment) -> Step:
    state, branch = step.state, step.state.branch
    if state.phase is Phase.RUNNING and state.stop_requested_by is None:
        return accept(step, comment.id, "The run is already running.")
    step = limits.lift(step)
    if state.phase is not Phase.RUNNING:
        if branch.obstacle:
            raise Declined(f"The run cannot resume. {branch.obstacle.message} {_remedies(state)}")
        if any(commit.sha not in state.waiting for commit in branch.line):
            if not state.settled:
                raise Declined(f"The branch has changed since the run halted. {_remedies(state)}")
            step = pass_through(step, branch.head)
        step = errands.drop_unasked(step).set_branch(answered=frozenset())
        # Their SKIPPED checks must be gone before anyone hears that the run has resumed.
        for commit in unanswered(step.state.branch):
            step = step.intend(ExperimentCheck(commit=commit.sha, subject=commit.subject))
    step = step.set(phase=Phase.RUNNING, cause=None, stop_requested_by=None, waiting=())
    step = step.record(Event(kind="resumed", actor=comment.author))
    return accept(step, comment.id, "The run has resumed.")


def end(step: Step) -> Step:
    if step.state.phase is Phase.ENDED:
        return step
    return _end(step, Cause(reason="ended", message="It was merged or closed."))


def clear(step: Step, comment: Comment) -> Step:
    if not step.state.cleared:
        step = _end(step, Cause(reason="cleared", message=f"It was cleared by {comment.author}."))
    step = step.intend(Export(state=step.state)).intend(Close())
    return accept(step, comment.id, "The run has ended, and its record is archived.", "export")


def reopen(step: Step) -> Step:
    """Closing and reopening must not be a way round a stop."""
    cause = Cause(reason="reopened", message="It was closed and reopened. A maintainer can resume it.")
    return step.set(phase=Phase.PAUSED, cause=cause).record(Event(kind="paused", message=cause.message))


def _end(step: Step, cause: Cause) -> Step:
    step = errands.call_off(forget_rebaseline(step), "The run has ended.")
    return _halt_again(abandon(_answer_departed(step)), Phase.ENDED, cause)


def _halt_again(step: Step, phase: Phase, cause: Cause) -> Step:
    """What came while the run was halted already does not join what is waiting."""
    state = step.state
    step = halt(step, phase, cause)
    return step if state.phase is Phase.RUNNING else step.set(waiting=state.waiting)


def _answer_departed(step: Step) -> Step:
    """Halting answers only what is on the branch."""
    flight = step.state.flight
    if flight and flight.commit and not flight.recorded and flight.commit not in step.state.branch.line:
        return skip(step, [flight.commit], LEFT_BRANCH)
    return step


def _remedies(state: RunState) -> str:
    target = state.waiting[-1] if state.waiting else state.branch.cursor
    return (
        "A maintainer can take in the default branch with `rebaseline`, which accepts no unjudged commit. "
        "Otherwise undo the changes as below (on GitHub, then force-push), and resume:\n\n"
        f"    git reset --keep {target}"
    )
