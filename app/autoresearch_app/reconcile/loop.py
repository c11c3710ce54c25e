"""One pass over a run, and what the run does next, in order of precedence."""

from autoresearch_action.config import CONFIG_PATH
from autoresearch_action.config.loading import parse_config
from autoresearch_action.verdict import Halt
from autoresearch_app.audit import review
from autoresearch_app.audit.advice import Advice
from autoresearch_app.audit.findings import read_period
from autoresearch_app.finalize.finalizer import Finalizer
from autoresearch_app.forge.protocols import Forge, Publisher
from autoresearch_app.ledger import Lease, Ledger
from autoresearch_app.reconcile.job import advance_job
from autoresearch_app.reconcile.merges import examine
from autoresearch_app.reconcile.run_pass import MayStart, ReconcilePass
from autoresearch_app.reconcile.upgrade import upgraded
from autoresearch_app.rules import branch, control, experiments, finalize, judging, rebaseline, side_jobs
from autoresearch_app.run.errors import Refused
from autoresearch_app.run.records import Commit
from autoresearch_app.run.state import Phase, Policy, RunState


def reconcile(
    ledger: Ledger,
    lease: Lease,
    forge: Forge,
    publisher: Publisher,
    has_model: bool = False,
    may_start: MayStart = lambda _: True,
) -> RunState | None:
    """Go as far as is possible without waiting. None means that the run was closed before it began."""
    journal = ledger.journal(lease)
    state = ledger.state(lease.run_id)
    snapshot = forge.observe(state.comment_cursor if state else "")
    if state is None:
        if snapshot.head is None:
            journal.end_without_state()
            return None
        anchor = forge.fork_point(snapshot.head)
        journal.store(step := branch.begin(anchor, read_policy(forge, anchor.sha)))
        state = step.state
    this_pass = ReconcilePass(journal, lease, forge, publisher, state, has_model, may_start)
    if snapshot.head is None:
        this_pass.store(control.end(this_pass.step))
    else:
        if state.phase is Phase.ENDED and not state.cleared:
            this_pass.store(control.reopen(this_pass.step))
        this_pass.read_branch(snapshot.head)
        this_pass.run_commands(snapshot)
        while this_pass.state.phase is not Phase.ENDED and advance(this_pass):
            pass
    this_pass.publish()
    this_pass.copy_ledger()  # if it is still behind, the failure brings another pass
    return this_pass.state


def advance(this_pass: ReconcilePass) -> bool:
    """Take one step. False when there is nothing to do but wait."""
    state = this_pass.state
    if state.caveats is None:
        this_pass.store(upgraded(this_pass.journal, this_pass.forge, state))
        return True
    if state.active_job:
        return advance_job(this_pass, state.active_job)
    if state.phase is Phase.RUNNING and state.stop_requested_by:
        this_pass.store(control.stop_now(this_pass.step))
    elif rebaseline.is_due(state):
        _rebaseline(this_pass)
    elif side_jobs.needs_fresh_measurement(state):
        this_pass.store(side_jobs.measure_afresh(this_pass.step, this_pass.nonce()))
    elif finalize.is_due(state):
        _finalize(this_pass)
    else:
        return state.phase is Phase.RUNNING and _advance_running(this_pass)
    return True


def read_policy(forge: Forge, anchor: str) -> Policy:
    try:
        config = parse_config(forge.read_file(anchor, CONFIG_PATH) or b"")
    except (Halt, Refused):
        return Policy()  # experiment 0 will say what is wrong
    return Policy(**config.model_dump(include=set(Policy.model_fields)))


def _advance_running(this_pass: ReconcilePass) -> bool:
    state = this_pass.state
    if state.branch.obstacle:
        this_pass.store(control.pause_at_obstacle(this_pass.step))
    elif judging.is_too_unsteady(state):
        this_pass.store(judging.pause_unsteady(this_pass.step))
    elif not state.calibrated:
        this_pass.store(experiments.calibrate(this_pass.step, this_pass.nonce()))
    elif review.is_due(state):
        return _audit(this_pass)
    elif state.branch.line:
        _take_next(this_pass, state.branch.line[0])
    else:
        return False
    return True


def _audit(this_pass: ReconcilePass) -> bool:
    if review.wants_fresh(this_pass.state):
        this_pass.store(side_jobs.measure_afresh(this_pass.step, this_pass.nonce()))
    elif this_pass.has_model:
        return False  # the caller asks it: see model_calls.py
    else:
        this_pass.store(
            review.conclude(this_pass.step, read_period(this_pass.journal.newest_first()), Advice())
        )
    return True


def _finalize(this_pass: ReconcilePass) -> None:
    if this_pass.finalizer is None:
        this_pass.publish()  # no answer waits behind hundreds of commits
        this_pass.finalizer = Finalizer(
            this_pass.forge.git_writer(), this_pass.lease.run, this_pass.journal.entries
        )
    this_pass.store(this_pass.finalizer.advance(this_pass.step, this_pass.nonce()))


def _rebaseline(this_pass: ReconcilePass) -> None:
    try:
        # Before the merge, so that a refusal changes nothing, and again after it, since anyone may push.
        found = examine(this_pass.journal, this_pass.forge, this_pass.state)
        this_pass.forge.merge_base_branch(this_pass.state.branch.head)
        this_pass.read_head()
        if not rebaseline.is_due(this_pass.state):  # a stop, a commit or the run's end has come first
            return
        if this_pass.state.branch.head != found.head.sha:
            found = examine(this_pass.journal, this_pass.forge, this_pass.state)
    except Refused as refusal:
        this_pass.store(rebaseline.refused(this_pass.step, str(refusal)))
    else:
        policy = read_policy(this_pass.forge, found.anchor.sha)
        this_pass.store(rebaseline.begin(this_pass.step, found.anchor, found.head, policy, found.unjudged))


def _take_next(this_pass: ReconcilePass, commit: Commit) -> None:
    known = this_pass.journal.judgement(this_pass.state.baseline, commit.tree)
    previous = this_pass.journal.last_verdict(commit.sha)
    this_pass.store(experiments.take_next(this_pass.step, this_pass.nonce(), known=known, previous=previous))
