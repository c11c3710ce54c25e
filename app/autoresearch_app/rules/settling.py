"""Acting on a verdict: keeping the commit, or seeing it undone."""

from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.finalize.groups import listed
from autoresearch_app.rules import answers, caveats, decisions, limits
from autoresearch_app.rules.answers import LEFT_BRANCH, answer, calibration_ended, halt, pass_through, skip
from autoresearch_app.rules.control import pause_at_obstacle
from autoresearch_app.rules.totals import compound, count, with_levels
from autoresearch_app.run import Cause, Commit, Flight, Phase, RunState
from autoresearch_app.step import Step


def settle(step: Step, flight: Flight, verdict: Verdict) -> Step | None:
    """End the flight, or return None if the branch must be reverted first."""
    state, commit = step.state, flight.commit
    if decisions.is_needed(state, flight):
        return decisions.recommend(step, flight, verdict)
    line = state.branch.line
    step = step.set(flight=None)
    if commit is None or flight.job.kind == "calibration":
        step = step.set(
            calibrated=True, calibration=verdict.calibration, tally=with_levels(state.tally, verdict)
        )
        step = answer(pass_through(step, commit.sha) if commit and commit in line else step, commit, verdict)
        message = f"A new segment has begun, on the anchor {state.anchor[:12]}. {verdict.message}"
        if state.unjudged:
            message += (
                f"\n\nNo experiment has judged how {listed(state.unjudged)} came out of the merge. "
                "`finalize` will not call the part that holds it standing."
            )
        return calibration_ended(step, message, passed=True)
    if commit not in line:
        return step if flight.recorded else skip(step, [commit], LEFT_BRANCH)
    if verdict.status is Status.KEEP:
        history = compound(state.history, verdict, state.baseline)
        step = step.set(baseline=commit.sha, baseline_tree=commit.tree, history=history)
        step = step.set(caveats=caveats.with_verdict(state.caveats or (), verdict))
        return _conclude(pass_through(step, commit.sha), flight, commit, verdict)
    if flight.revert and any(later.sha == flight.revert.sha for later in line):
        return _undone(step, flight, commit, verdict, flight.revert.sha)
    if state.branch.obstacle:
        return pause_at_obstacle(_conclude(step, flight, commit, verdict), state.branch.obstacle)
    if state.settled:
        return _undone(step, flight, commit, verdict, state.branch.head)
    return None


def revert_message(commit: Commit, verdict: Verdict) -> str:
    """None of the agent's text is repeated: it could close issues or mention people."""
    what = f"experiment {verdict.experiment}" if verdict.experiment else "commits that were not judged"
    return (
        f"Revert {what}\n\n"
        f"This undoes {commit.sha} and restores the baseline's tree.\n\n"
        f"Result: {verdict.status} {verdict.reason}\n"
    )


def revert_refused(step: Step, flight: Flight, commit: Commit, verdict: Verdict, why: str) -> Step:
    cause = Cause(reason="revert_refused", message=f"{why}\n\n{_by_hand(step.state)}")
    return halt(_conclude(step, flight, commit, verdict), Phase.PAUSED, cause)


def _by_hand(state: RunState) -> str:
    return (
        "Revert the commit by hand and push, then resume:\n\n"
        f"    git restore --source={state.baseline} --staged --worktree :/\n"
        '    git commit -m "Restore the baseline"'
    )


def _undone(step: Step, flight: Flight, commit: Commit, verdict: Verdict, by: str) -> Step:
    """The commit `by` has the baseline's tree again. Everything before it has gone with the rejected one."""
    before = step.state.branch
    step = _conclude(pass_through(step, by), flight, commit, verdict)
    spared = {commit.sha, *(later.sha for later in step.state.branch.line)}
    if flight.revert:
        spared.add(flight.revert.sha)
    message = (
        f"It was stacked on {commit.sha[:12]}, which got {verdict.status}, and was undone with it. "
        "It has not been measured: submit it again on the settled branch."
    )
    stacked = [later for later in answers.unanswered(before) if later.sha not in spared]
    return skip(step, stacked, Cause(reason="stacked_on_rejected", message=message))


def _conclude(step: Step, flight: Flight, commit: Commit, verdict: Verdict) -> Step:
    if not flight.recorded:
        step = limits.enforce(step.set(tally=count(step.state.tally, commit, verdict)))
    return answer(step, commit, verdict, again=flight.recorded)
