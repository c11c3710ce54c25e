"""Asking the judge from the App: one call after each pass over a run, so that the next pass sees a stop."""

import time

from autoresearch_app.ledger import Journal
from autoresearch_app.llm import Model
from autoresearch_app.run import RunState
from autoresearch_app.step import Step


def consult_judge(journal: Journal, state: RunState | None, model: Model | None) -> float | None:
    """Store the next reply, if one is wanted. Returns the seconds after which the run needs another pass."""
    if not (state and (flight := state.flight) and (hearing := flight.hearing)):
        return None
    if model is None:
        hearing = hearing.without_model()
    elif (wait := hearing.not_before - time.time()) > 0:
        return wait
    else:
        journal.renew()  # during the call, the scheduler does that
        hearing = hearing.hear(hearing.ask(model), time.time())
    journal.store(Step(state.but(flight=flight.but(hearing=hearing))))
    return 0
