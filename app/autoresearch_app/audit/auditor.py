"""One audit, once the baseline has been measured."""

from autoresearch_app.audit.adviser import consult
from autoresearch_app.audit.period import read_period
from autoresearch_app.audit.review import Advice, conclude
from autoresearch_app.forge import Forge
from autoresearch_app.ledger import Journal
from autoresearch_app.llm import Model
from autoresearch_app.step import Step


def audit(step: Step, journal: Journal, forge: Forge, model: Model | None) -> Step:
    """The step holds the model's reply and what follows from it, so that both are stored or neither."""
    period = read_period(journal.newest_first())
    if model is None:
        return conclude(step, period, Advice())

    def ask(system: str, user: str) -> str:
        journal.renew()
        return model.ask(system, user)

    return conclude(step, period, consult(ask, forge, step.state.policy.goal, period))
