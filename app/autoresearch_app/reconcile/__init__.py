"""Bringing a run up to date: read the forge, ask the rules, store the step, then write.

Nothing is written to the forge that the ledger does not know of first, so the process may be killed at
any point and the whole repeated.
"""

from autoresearch_app.forge import Forge, Snapshot
from autoresearch_app.ledger import Journal, Lease, Ledger
from autoresearch_app.reconcile.agenda import advance, read_policy
from autoresearch_app.reconcile.sitting import MayStart, Sitting
from autoresearch_app.reconcile.survey import survey
from autoresearch_app.rules import branch, control
from autoresearch_app.run import Phase, RunState


def reconcile(
    ledger: Ledger,
    lease: Lease,
    forge: Forge,
    has_model: bool = False,
    may_start: MayStart = lambda _: True,
) -> RunState | None:
    """Go as far as is possible without waiting. None means that the run was closed before it began."""
    journal = ledger.journal(lease)
    state = ledger.state(lease.run_id)
    snapshot = forge.observe(state.comment_cursor if state else "")
    if state is None:
        if snapshot.head is None:
            journal.end_unbegun()
            return None
        state = _begin(journal, forge, snapshot.head)
    return _sit(Sitting(journal, lease, forge, state, has_model, may_start), snapshot)


def _begin(journal: Journal, forge: Forge, head: str) -> RunState:
    anchor = forge.fork_point(head)
    step = branch.begin(anchor, read_policy(forge, anchor.sha))
    journal.store(step)
    return step.state


def _sit(sitting: Sitting, snapshot: Snapshot) -> RunState:
    if snapshot.head is None:
        sitting.store(control.end(sitting.step))
    else:
        if sitting.state.phase is Phase.ENDED and not sitting.state.cleared:
            sitting.store(control.reopen(sitting.step))
        sitting.store(survey(sitting.journal, sitting.forge, sitting.step, snapshot.head))
        sitting.obey(snapshot)
        while sitting.state.phase is not Phase.ENDED and advance(sitting):
            pass
    sitting.tell()
    sitting.copy()  # if it is still behind, the failure brings another pass
    return sitting.state
