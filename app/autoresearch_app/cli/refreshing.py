"""When `report` takes a fresh measurement."""

from autoresearch_app.checkout import Checkout
from autoresearch_app.cli import terminal
from autoresearch_app.comments import Command
from autoresearch_app.errors import UserError
from autoresearch_app.local.folder import find_folder
from autoresearch_app.names import run_branch
from autoresearch_app.referee import Referee
from autoresearch_app.run import Phase, RunState


def measured_state(checkout: Checkout, tag: str, referee: Referee, *, insist: bool) -> RunState:
    """The run's state, after the measurement if one is due and can be had."""
    state = referee.state()
    if not _is_due(state):
        return state
    if not insist and (hindrance := _hindrance(checkout, tag, state)):
        terminal.complain(f"Nothing was measured afresh. {hindrance}")
        return state
    try:
        reply = referee.command(Command.REPORT)
    except UserError as error:
        if insist or error.reason != "sandbox_unavailable":
            raise
        terminal.complain(f"Nothing was measured afresh. {error}")
        return state
    if not reply.accepted:
        raise UserError(reply.message, "refused")
    state = referee.state()
    if state.unmeasured:
        busy = "Another command is measuring this run, and takes the fresh measurement next. Ask again then."
        terminal.complain(busy if reply.pending else reply.message)
    return state


def _is_due(state: RunState) -> bool:
    return state.unmeasured or (state.fresh is not None and state.fresh.score is None)


def _hindrance(checkout: Checkout, tag: str, state: RunState) -> str | None:
    if state.phase is Phase.ENDED:
        return "The run has ended."
    if find_folder(checkout, tag) is None:
        return "`autoresearch report --fresh` has the App do that."
    head = checkout.sha(f"refs/heads/{run_branch(tag)}")
    if head is None:
        return "The run's branch is gone."
    # Waking the referee would have it judge, and perhaps revert, commits that nobody has handed in.
    if state.phase is Phase.RUNNING and head != state.branch.head:
        return "The branch has commits that are not submitted. Submit them first."
    return None
