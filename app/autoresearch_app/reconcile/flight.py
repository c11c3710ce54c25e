"""Taking a job from its dispatch to a settled branch."""

from autoresearch_action.verdict import Verdict
from autoresearch_app.finalize import course
from autoresearch_app.forge import Refused, Unavailable
from autoresearch_app.reconcile import workflows
from autoresearch_app.reconcile.sitting import Sitting
from autoresearch_app.rules import decisions, errands, experiments, hearings, settling
from autoresearch_app.run import Commit, Flight

REVERT_RACES = 5


def fly(sitting: Sitting, flight: Flight) -> bool:
    if flight.hearing:  # the caller asks the model, once between two passes
        if flight.hearing.verdict:
            sitting.store(hearings.conclude(sitting.step, flight, flight.hearing.verdict, sitting.nonce()))
        return flight.hearing.verdict is not None
    if flight.verdict is None:
        return _collect(sitting, flight, flight.ticket) if flight.ticket else _dispatch(sitting, flight)
    if flight.verdict.awaiting_decision:
        sitting.store(decisions.wait(sitting.step))
        return sitting.state.awaiting is None
    if flight.errand == "part":
        sitting.store(course.measured(sitting.step, flight, flight.verdict))
    elif flight.errand:
        sitting.store(errands.measured_afresh(sitting.step, flight, flight.verdict))
    else:
        _settle(sitting, flight, flight.verdict)
    return True


def _dispatch(sitting: Sitting, flight: Flight) -> bool:
    sitting.tell()
    sitting.journal.renew()
    if not sitting.may_start(flight.job.nonce):
        return False
    begins = flight.job.kind == "calibration" and not flight.sent
    if begins and (why := workflows.objection(sitting.forge, sitting.lease.run, sitting.state)):
        sitting.store(experiments.refuse_start(sitting.step, flight, why))
        return True
    sitting.store(sitting.step.set(flight=flight.but(sent=True)))
    try:
        ticket = sitting.forge.dispatch(flight.job, again=flight.sent)
    except Refused as refusal:
        sitting.store(
            experiments.receive(
                sitting.step, flight, experiments.runner_failed(str(refusal)), sitting.nonce()
            )
        )
        return True
    sitting.store(sitting.step.set(flight=flight.but(sent=True, ticket=ticket)))
    return flight.sent  # then the job may have ended already, and no webhook will say so again


def _collect(sitting: Sitting, flight: Flight, ticket: str) -> bool:
    try:
        verdict = sitting.forge.poll(flight.job, ticket)
    except Refused as refusal:
        verdict = experiments.runner_failed(f"The job's result cannot be read. {refusal}")
    if verdict is None:
        return False
    sitting.store(experiments.receive(sitting.step, flight, verdict, sitting.nonce()))
    sitting.read_head()
    return True


def _settle(sitting: Sitting, flight: Flight, verdict: Verdict) -> None:
    if step := settling.settle(sitting.step, flight, verdict):
        sitting.store(step)
        return
    assert flight.commit, "only a commit is ever reverted"
    try:
        _revert(sitting, flight, settling.revert_message(flight.commit, verdict))
    except Refused as refusal:
        sitting.store(settling.revert_refused(sitting.step, flight, flight.commit, verdict, str(refusal)))


def _revert(sitting: Sitting, flight: Flight, message: str) -> None:
    head, tree, revert = sitting.state.branch.head, sitting.state.baseline_tree, flight.revert
    if revert is None or revert.parents != (head,):
        sha = sitting.forge.create_commit(tree=tree, parent=head, message=message)
        revert = Commit(sha=sha, tree=tree, parents=(head,), message=message)
    sitting.store(sitting.step.set(flight=flight.but(revert=revert)).mark(revert.sha))
    if sitting.forge.move_head(expected=head, to=revert.sha):
        sitting.store(sitting.step.set_branch(head=revert.sha, line=(*sitting.state.branch.line, revert)))
        return
    sitting.races += 1
    if sitting.races == REVERT_RACES:
        raise Unavailable("The branch keeps moving, so the revert has not been made yet.")
    sitting.read_head()
