"""Asking the judge from a command, which waits for it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from autoresearch_action.verdict import Verdict
from autoresearch_app.errors import UserError
from autoresearch_app.judge.hearing import NO_MODEL, Answer, Hearing
from autoresearch_app.llm import Model, ModelFailed, configured_model

LOOK_SECONDS = 0.5


def required_model() -> Model:
    if model := configured_model():
        return model
    raise UserError(f"{NO_MODEL} in the environment, and repeat the command.", "model_unavailable")


def scored(unscored: Verdict, progress: Callable[[str], None]) -> Verdict:
    """The whole hearing, for a job that belongs to no run."""
    hearing = Hearing(unscored=unscored, calibrating=False)
    while hearing.verdict is None:
        hearing = heard_once(hearing, progress, lambda: False) or hearing
    return hearing.verdict


def heard_once(
    hearing: Hearing, progress: Callable[[str], None], give_up: Callable[[], bool]
) -> Hearing | None:
    """The hearing after one more call, or None if `give_up` said so first."""
    model = required_model()
    while (seconds := hearing.not_before - time.time()) > 0:
        if give_up():
            return None
        progress(f"The model failed. Asking again in {seconds:.0f} s")
        time.sleep(min(seconds, LOOK_SECONDS))
    if give_up():
        return None
    again = " again" if hearing.complaint or hearing.errors else ""
    progress(f"Asking the model{again}, call {len(hearing.opinions) + 1}")
    answer = _asked(hearing, model)
    while not wait([answer], LOOK_SECONDS).done:
        if give_up():
            return None
    return hearing.hear(answer.result(), time.time())


def _asked(hearing: Hearing, model: Model) -> Future[Answer | ModelFailed]:
    """In a thread that the process may leave behind, as it may not one of an executor's."""
    answer: Future[Answer | ModelFailed] = Future()

    def ask() -> None:
        try:
            answer.set_result(hearing.ask(model))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer
