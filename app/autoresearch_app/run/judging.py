"""What is stored while a model scores a job's outputs."""

from autoresearch_action.verdict import Assessment, Record, Verdict
from autoresearch_app.run.value import Value

STEADY_DEVIATION = 1.5


class Opinion(Record):
    """One run's reply, in the order of the criteria."""

    model: str
    scores: tuple[int, ...]
    reasons: tuple[str, ...]


class JudgeSession(Value):
    """The scoring of one job's outputs. It is stored after every reply."""

    unscored: Verdict  # as the job returned it
    calibrating: bool
    opinions: tuple[Opinion, ...] = ()
    complaint: str | None = None  # about the last reply, if that was malformed for the first time
    errors: int = 0  # since the last good reply
    not_before: float = 0  # when the model may be asked again, in seconds since the epoch
    verdict: Verdict | None = None  # which ends the session


def is_unsteady(assessment: Assessment) -> bool:
    return assessment.deviation > STEADY_DEVIATION
