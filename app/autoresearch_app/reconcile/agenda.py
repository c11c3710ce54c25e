"""What a run does next, in order of precedence."""

from autoresearch_action.config import CONFIG_PATH
from autoresearch_action.config.loading import parse_config
from autoresearch_action.verdict import Halt
from autoresearch_app.audit import review
from autoresearch_app.audit.advice import Advice
from autoresearch_app.audit.findings import read_period
from autoresearch_app.finalize import course
from autoresearch_app.finalize.finalizer import Finalizer
from autoresearch_app.forge import Forge, Refused
from autoresearch_app.reconcile.adoption import examine
from autoresearch_app.reconcile.flight import fly
from autoresearch_app.reconcile.sitting import Sitting
from autoresearch_app.reconcile.upgrade import upgraded
from autoresearch_app.rules import control, errands, experiments, hearings, segments
from autoresearch_app.run import Commit, Phase, Policy


def advance(sitting: Sitting) -> bool:
    """Take one step. False when there is nothing to do but wait."""
    state = sitting.state
    if state.caveats is None:
        sitting.store(upgraded(sitting.journal, sitting.forge, state))
        return True
    if state.flight:
        return fly(sitting, state.flight)
    if state.phase is Phase.RUNNING and state.stop_requested_by:
        sitting.store(control.stop_now(sitting.step))
    elif segments.is_due(state):
        _rebaseline(sitting)
    elif errands.wants_fresh(state):
        sitting.store(errands.measure_afresh(sitting.step, sitting.nonce()))
    elif course.is_due(state):
        _finalize(sitting)
    else:
        return state.phase is Phase.RUNNING and _judge(sitting)
    return True


def read_policy(forge: Forge, anchor: str) -> Policy:
    try:
        config = parse_config(forge.read_file(anchor, CONFIG_PATH) or b"")
    except (Halt, Refused):
        return Policy()  # experiment 0 will say what is wrong
    return Policy(**config.model_dump(include=set(Policy.model_fields)))


def _judge(sitting: Sitting) -> bool:
    state = sitting.state
    if state.branch.obstacle:
        sitting.store(control.pause_at_obstacle(sitting.step, state.branch.obstacle))
    elif hearings.is_too_unsteady(state):
        sitting.store(hearings.pause_unsteady(sitting.step))
    elif not state.calibrated:
        sitting.store(experiments.calibrate(sitting.step, sitting.nonce()))
    elif review.is_due(state):
        return _audit(sitting)
    elif state.branch.line:
        _take_next(sitting, state.branch.line[0])
    else:
        return False
    return True


def _audit(sitting: Sitting) -> bool:
    if review.wants_fresh(sitting.state):
        sitting.store(errands.measure_afresh(sitting.step, sitting.nonce()))
    elif sitting.has_model:
        return False  # the caller asks it: see model_calls.py
    else:
        sitting.store(review.conclude(sitting.step, read_period(sitting.journal.newest_first()), Advice()))
    return True


def _finalize(sitting: Sitting) -> None:
    if sitting.finalizer is None:
        sitting.tell()  # no answer waits behind hundreds of commits
        sitting.finalizer = Finalizer(sitting.forge.workshop(), sitting.lease.run, sitting.journal.entries)
    sitting.store(sitting.finalizer.advance(sitting.step, sitting.nonce()))


def _rebaseline(sitting: Sitting) -> None:
    try:
        # Before the merge, so that a refusal changes nothing, and again after it, since anyone may push.
        found = examine(sitting.journal, sitting.forge, sitting.state)
        sitting.forge.merge_base_branch(sitting.state.branch.head)
        sitting.read_head()
        if not segments.is_due(sitting.state):  # a stop, a commit or the run's end has come first
            return
        if sitting.state.branch.head != found.head.sha:
            found = examine(sitting.journal, sitting.forge, sitting.state)
    except Refused as refusal:
        sitting.store(segments.refused(sitting.step, str(refusal)))
    else:
        policy = read_policy(sitting.forge, found.anchor.sha)
        sitting.store(segments.begin(sitting.step, found.anchor, found.head, policy, found.unjudged))


def _take_next(sitting: Sitting, commit: Commit) -> None:
    known = sitting.journal.judgement(sitting.state.baseline, commit.tree)
    previous = sitting.journal.last_verdicts([commit.sha]).get(commit.sha)
    sitting.store(experiments.take_next(sitting.step, sitting.nonce(), known=known, previous=previous))
