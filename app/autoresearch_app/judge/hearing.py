"""The scoring of one job's outputs, as a value that can be stored after every reply."""

import hashlib
from dataclasses import dataclass
from typing import Self

from autoresearch_action.markdown import clip, printable, tail
from autoresearch_action.verdict import Outputs, Record, Verdict
from autoresearch_app.judge import procedure
from autoresearch_app.judge.decision import Fields
from autoresearch_app.judge.opinion import Opinion, opinion_schema, read_opinion
from autoresearch_app.judge.prompt import Subject, system_prompt, user_prompt
from autoresearch_app.llm import Model, ModelFailed
from autoresearch_app.llm.text import Malformed

WAITS = (5, 25)  # seconds before each retry, unless the endpoint names a time
LONGEST_WAIT = 900
LOG_BYTES = 6000
NO_MODEL = (
    "The config has a `judge`, but no model is configured. Set AUTORESEARCH_MODEL_URL, AUTORESEARCH_MODEL "
    "and, if the endpoint needs one, AUTORESEARCH_MODEL_KEY"
)


@dataclass(frozen=True)
class Answer:
    model: str
    text: str


class Hearing(Record):
    unscored: Verdict  # as the job returned it
    calibrating: bool
    opinions: tuple[Opinion, ...] = ()
    complaint: str | None = None  # about the last reply, if that was malformed for the first time
    errors: int = 0  # since the last good reply
    not_before: float = 0  # when the model may be asked again, in seconds since the epoch
    verdict: Verdict | None = None  # which ends the hearing

    def ask(self, model: Model) -> Answer | ModelFailed:
        """The one call that comes next."""
        brief, subject = self._outputs.brief, self._next()
        assert isinstance(subject, Subject), "the hearing has not ended"
        label = hashlib.sha256(f"{self._seed} {len(self.opinions)}".encode()).hexdigest()[:12]
        prompts = system_prompt(brief, subject), user_prompt(brief, subject, label, self.complaint)
        try:
            return Answer(model.name, model.ask(*prompts, opinion_schema(brief.criteria)))
        except ModelFailed as failure:
            return failure

    def hear(self, answer: Answer | ModelFailed, now: float) -> Self:
        if isinstance(answer, ModelFailed):
            return self._error("model_unavailable", str(answer), now, answer.retry_after)
        try:
            opinion = read_opinion(answer.text, self._outputs.brief.criteria, answer.model)
        except Malformed as problem:
            if self.complaint is None:
                return self._but(complaint=str(problem))
            message = f"The model's reply was malformed twice in a row: {problem}. Use a stronger model."
            log = f"The model's last reply:\n{clip(printable(answer.text), LOG_BYTES // 3)}"
            return self._but(complaint=None)._error("malformed_reply", message, now, 0, log)
        heard = self._but(opinions=(*self.opinions, opinion), complaint=None, errors=0)
        following = heard._next()
        return heard if isinstance(following, Subject) else heard._concluded(following)

    def without_model(self) -> Self:
        return self._ended(reason="model_unavailable", message=f"{NO_MODEL} for the App, and restart it.")

    @property
    def _outputs(self) -> Outputs:
        assert self.unscored.outputs
        return self.unscored.outputs

    @property
    def _seed(self) -> str:
        """The job's nonce makes it new for each experiment, and the same after a restart."""
        return f"{self.unscored.nonce} {self._outputs.base} {self._outputs.candidate}"

    def _next(self) -> Subject | Fields:
        """What is to be scored next, or else the result."""
        outputs = self._outputs
        steps = (
            procedure.calibration(outputs) if self.calibrating else procedure.comparison(outputs, self._seed)
        )
        subject = next(steps)
        try:
            for opinion in self.opinions:
                subject = steps.send(opinion)
        except StopIteration as end:
            return Fields(end.value)
        return subject

    def _error(self, reason: str, message: str, now: float, wait: float | None, log: str = "") -> Self:
        """Like any ERROR it is retried twice, but from the reply that is missing, not from the job."""
        if self.errors == len(WAITS):
            return self._ended(reason=reason, message=message, log=log)
        wait = WAITS[self.errors] if wait is None else min(wait, LONGEST_WAIT)
        return self._but(errors=self.errors + 1, not_before=now + wait)

    def _concluded(self, fields: Fields) -> Self:
        checks = [*self.unscored.checks, *fields["checks"]]
        log = "" if self.calibrating else tail(self._outputs.candidate, LOG_BYTES)
        return self._ended(**{**fields, "checks": checks}, log=log)

    def _ended(self, **fields: object) -> Self:
        return self._but(verdict=self.unscored.model_copy(update={**fields, "outputs": None}))

    def _but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)
