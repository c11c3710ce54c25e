"""What an agent has handed in and not yet heard of. It is saved before each step, so a kill loses nothing."""

from pathlib import Path
from typing import Self

from pydantic import ValidationError

from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import Value

_UNDONE = (Reason.STACKED_ON_REJECTED, Reason.AWAITING_DECISION)
_FINAL = (Reason.NO_CHANGE, Reason.LEFT_BRANCH, Reason.REBASELINED, Reason.REPLAY_CONFLICT)


class Submission(Value):
    """One of the agent's changes. A replay gives it another commit."""

    commit: str
    subject: str  # the agent's text
    verdict: Verdict | None = None
    replay: str | None = None  # made, but perhaps not on the branch yet
    recommended: Status | None = None  # what the agent was told, under `decide: agent`

    def reopened(self) -> Self:
        """Once the agent has heard a verdict that is not the last."""
        advice = self.verdict.status if self.verdict and self.verdict.awaiting_decision else None
        return self.but(verdict=None, recommended=advice or self.recommended)

    @property
    def skipped(self) -> bool:
        """Whether it is undone unmeasured, now or once a decision is made."""
        return bool(self.verdict and self.verdict.status is Status.SKIPPED and self.verdict.reason in _UNDONE)

    @property
    def closed(self) -> bool:
        """Whether there is no more to hear of it."""
        verdict = self.verdict
        if verdict is None or verdict.status is Status.ERROR or verdict.awaiting_decision:
            return False
        return verdict.status is not Status.SKIPPED or verdict.reason in _FINAL


class PendingSubmissions(Value):
    told: str | None = None  # the commits up to this one are among the items, or the agent knows their fate
    last: str = ""  # its latest experiment, in a line
    items: tuple[Submission, ...] = ()  # in the order in which they were handed in

    @classmethod
    def load(cls, checkout: Checkout, tag: str) -> Self:
        path = _path(checkout, tag)
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            message = (
                f"{path} is damaged. Delete it: the verdicts are in the ledger, and `status` shows them."
            )
            raise UserError(message, Reason.BAD_PENDING_SUBMISSIONS) from None

    def save(self, checkout: Checkout, tag: str) -> None:
        draft = checkout.own_folder / "docket.tmp"
        draft.write_text(self.model_dump_json(), encoding="utf-8")
        draft.replace(_path(checkout, tag))

    def swap(self, old: Submission, new: Submission) -> Self:
        return self.but(items=tuple(new if item.commit == old.commit else item for item in self.items))


def _path(checkout: Checkout, tag: str) -> Path:
    return checkout.own_folder / f"docket-{tag}.json"
