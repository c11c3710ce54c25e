"""The steps of a `JudgeSession`: the call that comes next, and what its reply changes."""

import hashlib
import time
from collections.abc import Callable
from typing import Any

from autoresearch_action.source.text import clip, printable, tail
from autoresearch_action.verdict import Outputs, Verdict
from autoresearch_app.judge import procedure
from autoresearch_app.judge.decision import Fields
from autoresearch_app.judge.prompt import Subject, opinion_schema, read_opinion, system_prompt, user_prompt
from autoresearch_app.llm import Model, ModelFailed, configured_model
from autoresearch_app.llm.call import Call
from autoresearch_app.llm.text import Malformed
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import JudgeSession

WAITS = (5, 25)  # seconds before each retry, unless the endpoint names a time
LONGEST_WAIT = 900
LOG_BYTES = 6000
NO_MODEL = (
    "The config has a `judge`, but no model is configured. Set AUTORESEARCH_MODEL_URL, AUTORESEARCH_MODEL "
    "and, if the endpoint needs one, AUTORESEARCH_MODEL_KEY"
)


def required_model() -> Model:
    if model := configured_model():
        return model
    raise UserError(f"{NO_MODEL} in the environment, and repeat the command.", Reason.MODEL_UNAVAILABLE)


def scored(unscored: Verdict, progress: Callable[[str], None]) -> Verdict:
    """A whole session, for a job that belongs to no run."""
    session, model = JudgeSession(unscored=unscored, calibrating=False), required_model()
    while session.verdict is None:
        session = next_scoring(session).wait(model, progress) or session
    return session.verdict


def next_scoring(session: JudgeSession) -> Call[JudgeSession]:
    brief, subject, count = _outputs(session).brief, _next(session), len(session.opinions)
    assert isinstance(subject, Subject), "the session has not ended"
    label = hashlib.sha256(f"{_seed(session)} {count}".encode()).hexdigest()[:12]
    prompts = system_prompt(brief, subject), user_prompt(brief, subject, label, session.complaint)

    def ask(model: Model) -> JudgeSession:
        try:
            reply = model.ask(*prompts, opinion_schema(brief.criteria))
        except ModelFailed as failure:
            return _retried(session, Reason.MODEL_UNAVAILABLE, str(failure), failure.retry_after)
        return _after_reply(session, reply, model.name)

    again = " again" if session.complaint or session.errors else ""
    return Call(ask, f"Asking the model{again}, call {count + 1}", session.not_before)


def without_model(session: JudgeSession) -> JudgeSession:
    return _ended(
        session, reason=Reason.MODEL_UNAVAILABLE, message=f"{NO_MODEL} for the App, and restart it."
    )


def _after_reply(session: JudgeSession, reply: str, model: str) -> JudgeSession:
    outputs = _outputs(session)
    try:
        opinion = read_opinion(reply, outputs.brief.criteria, model)
    except Malformed as problem:
        if session.complaint is None:
            return session.but(complaint=str(problem))
        message = f"The model's reply was malformed twice in a row: {problem}. Use a stronger model."
        log = f"The model's last reply:\n{clip(printable(reply), LOG_BYTES // 3)}"
        return _retried(session.but(complaint=None), Reason.MALFORMED_REPLY, message, 0, log)
    session = session.but(opinions=(*session.opinions, opinion), complaint=None, errors=0)
    if isinstance(fields := _next(session), Subject):
        return session
    fields["checks"] = [*session.unscored.checks, *fields["checks"]]
    return _ended(session, **fields, log="" if session.calibrating else tail(outputs.candidate, LOG_BYTES))


def _outputs(session: JudgeSession) -> Outputs:
    assert session.unscored.outputs
    return session.unscored.outputs


def _seed(session: JudgeSession) -> str:
    """The job's nonce makes it new for each experiment, and the same after a restart."""
    outputs = _outputs(session)
    return f"{session.unscored.nonce} {outputs.base} {outputs.candidate}"


def _next(session: JudgeSession) -> Subject | Fields:
    """What is to be scored next, or else the result."""
    outputs, seed = _outputs(session), _seed(session)
    steps = procedure.calibration(outputs) if session.calibrating else procedure.comparison(outputs, seed)
    subject = next(steps)
    try:
        for opinion in session.opinions:
            subject = steps.send(opinion)
    except StopIteration as end:
        return Fields(end.value)
    return subject


def _retried(
    session: JudgeSession, reason: Reason, message: str, wait: float | None, log: str = ""
) -> JudgeSession:
    """Like any ERROR it is retried twice, but from the reply that is missing, not from the job."""
    if session.errors == len(WAITS):
        return _ended(session, reason=reason, message=message, log=log)
    wait = WAITS[session.errors] if wait is None else min(wait, LONGEST_WAIT)
    return session.but(errors=session.errors + 1, not_before=time.time() + wait)


def _ended(session: JudgeSession, **fields: Any) -> JudgeSession:
    return session.but(verdict=session.unscored.but(**fields, outputs=None))
