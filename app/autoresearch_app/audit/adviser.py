"""Asking a model about the kept commits. Whatever goes wrong becomes a note, and pauses nothing."""

from collections.abc import Callable, Iterator

from autoresearch_app.audit import reading
from autoresearch_app.audit.findings import named
from autoresearch_app.audit.period import Period
from autoresearch_app.audit.reading import DIFF_BYTES, DIFFS, Diff, Reading
from autoresearch_app.audit.review import Advice
from autoresearch_app.errors import ForgeError
from autoresearch_app.forge import Forge, Unavailable
from autoresearch_app.llm import ModelFailed
from autoresearch_app.llm.text import Malformed

Ask = Callable[[str, str], str]


def consult(ask: Ask, forge: Forge, goal: str, period: Period) -> Advice:
    whole = list(_diffs(forge, period))
    shown = reading.fitted(whole)
    try:
        answer = _answer(ask, reading.question(goal, period.results, shown), shown)
    except ModelFailed as failure:
        return Advice(notes=(f"No model has read these experiments. {failure}",))
    except Malformed as problem:
        return Advice(notes=(f"The model's reply was malformed twice, and is ignored: {problem}.",))
    complete = {diff.experiment for diff in shown if diff in whole}
    if unread := [result for _, result in period.kept if result.experiment not in complete]:
        return Advice(answer, (f"The model did not see the whole diff of {named(unread)}.",))
    return Advice(answer)


def _diffs(forge: Forge, period: Period) -> Iterator[Diff]:
    """Those of the largest gains, if there are too many."""
    largest = sorted(period.kept, key=lambda pair: pair[1].score or 1.0)[:DIFFS]
    for base, result in sorted(largest, key=lambda pair: pair[1].experiment):
        try:
            # One byte too many, so that a diff which is cut here is also cut to fit, and so is noticed.
            patch = forge.diff(base, result.commit, DIFF_BYTES + 1)
        except ForgeError as error:
            if isinstance(error, Unavailable) and error.retry_after:
                raise
            continue  # GitHub fails on a very large diff every time, which must not hold up the run
        yield Diff(result.experiment, patch.decode(errors="replace"))


def _answer(ask: Ask, question: str, shown: list[Diff]) -> Reading:
    try:
        return reading.parse(ask(reading.SYSTEM, question), shown)
    except Malformed as problem:
        again = (
            f"{question}\n\nYour last reply could not be used: {problem}. Reply with the JSON object alone."
        )
        return reading.parse(ask(reading.SYSTEM, again), shown)
