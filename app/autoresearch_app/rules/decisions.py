"""`decide: agent`: the verdict is a recommendation, and the run waits for `keep` or `discard`."""

from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.entry import Event
from autoresearch_app.forge import Comment
from autoresearch_app.rules.answers import answer, skip, unanswered
from autoresearch_app.rules.requests import Declined, accept
from autoresearch_app.run import Cause, Flight, RunState
from autoresearch_app.step import Step

AWAITING = "awaiting_decision"
_GUARDS = frozenset({"guard", "memory"})
_OVERRULABLE = _GUARDS | {"gain", "precision"}


def is_needed(state: RunState, flight: Flight) -> bool:
    undecided = flight.job.kind == "experiment" and not (flight.decided or flight.recorded)
    return state.policy.decide == "agent" and undecided and _can_wait(state, flight)


def recommend(step: Step, flight: Flight, verdict: Verdict) -> Step:
    verdict = verdict.model_copy(update={"awaiting_decision": True})
    return answer(step.set(flight=flight.but(verdict=verdict)), flight.commit, verdict)


def wait(step: Step) -> Step:
    flight, verdict = _awaited(step.state)
    if not _can_wait(step.state, flight):
        return _decide(step, flight, verdict)
    message = (
        f"Experiment {verdict.experiment} waits for `keep` or `discard`. This commit is undone once that is "
        "decided, and can then be submitted again."
    )
    return skip(step, unanswered(step.state.branch), Cause(reason=AWAITING, message=message))


def keep(step: Step, comment: Comment) -> Step:
    _, verdict = _awaited(step.state)
    if verdict.keepable and (objection := _guard(step.state, verdict)):
        raise Declined(
            f"{objection}, and only a maintainer may overrule that, with `keep --force`. "
            "Otherwise `discard` it."
        )
    return keep_despite_guard(step, comment)


def keep_despite_guard(step: Step, comment: Comment) -> Step:
    _, verdict = _awaited(step.state)
    if not verdict.keepable:
        raise Declined(why_unkeepable(verdict))
    step = _conclude(step, comment, Status.KEEP if verdict.status is Status.DISCARD else None)
    return accept(step, comment.id, f"Experiment {verdict.experiment} is kept.")


def discard(step: Step, comment: Comment) -> Step:
    _, verdict = _awaited(step.state)
    step = _conclude(step, comment, Status.DISCARD if verdict.status is Status.KEEP else None)
    return accept(step, comment.id, f"Experiment {verdict.experiment} is discarded.")


def why_unkeepable(verdict: Verdict) -> str:
    refusal = f"A commit that got {verdict.status} {verdict.reason} cannot be kept"
    if failed := [it for it in verdict.checks if it.state == "failed" and it.name not in _OVERRULABLE]:
        names = ", ".join(check.name for check in failed)
        details = "".join(f"{check.detail} " for check in failed if check.detail)
        return f"{refusal}: no decision overrules a failed check ({names}). {details}Use `discard`."
    if verdict.status is not Status.DISCARD or verdict.reason == "suspected_gaming":
        return f"{refusal}. Use `discard`."
    if verdict.checks:
        return f"{refusal}: its job ended before it had had all the checks of a KEEP. Use `discard`."
    return (
        f"{refusal}: its verdict lists no checks, so it comes from an older engine, which did not check a "
        "DISCARD for gaming. Use `discard`. On GitHub, also update the action's version in the workflow."
    )


def _guard(state: RunState, verdict: Verdict) -> str | None:
    """Kept DISCARDs' losses must not add up."""
    failed = {check.name for check in verdict.checks if check.state == "failed"}
    if verdict.reason == "guard_regression" or failed & _GUARDS:
        return "The commit breaks a guard"
    if verdict.status is not Status.DISCARD or verdict.assessment:
        return None
    limit = state.policy.max_regress_pct
    for delta in verdict.deltas:
        total = state.history.drift.get(delta.name, 1.0) * delta.ratio
        if delta.scored and delta.ratio > 1 and round(100 * (total - 1), 6) > limit:
            return (
                f"With what was kept before, {delta.name} would be {total - 1:.1%} worse. "
                f"That breaks the guard of {limit:g}% for one benchmark"
            )
    return None


def _conclude(step: Step, comment: Comment, overruling: Status | None) -> Step:
    flight, verdict = _awaited(step.state)
    if overruling is None:
        return _decide(step, flight, verdict)
    done = "kept" if overruling is Status.KEEP else "discarded"
    message = f"{comment.author} {done} it, overruling {verdict.status} {verdict.reason}."
    step = step.record(
        Event(kind="overruled", actor=comment.author, message=f"Experiment {verdict.experiment}: {message}")
    )
    changes = {
        "status": overruling,
        "reason": f"{done}_by_decision",
        "message": f"{message} {verdict.message}",
    }
    return _decide(step, flight, verdict.model_copy(update=changes))


def _decide(step: Step, flight: Flight, verdict: Verdict) -> Step:
    verdict = verdict.model_copy(update={"awaiting_decision": False})
    return step.set(flight=flight.but(verdict=verdict, decided=True))


def _can_wait(state: RunState, flight: Flight) -> bool:
    """Otherwise the recommendation stands, since a stop or a pause must not wait for the agent."""
    return flight.commit in state.branch.line and not (state.stop_requested_by or state.branch.obstacle)


def _awaited(state: RunState) -> tuple[Flight, Verdict]:
    if state.awaiting and state.awaiting.verdict:
        return state.awaiting, state.awaiting.verdict
    if state.policy.decide != "agent":
        raise Declined("The referee decides in this run. `decide: agent` in the config would change that.")
    raise Declined("No experiment is waiting for a decision.")
