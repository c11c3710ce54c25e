"""The action's step that evaluates. Whatever goes wrong, it leaves a verdict."""

import os
import secrets
import sys
import tempfile
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from autoresearch_action import engine
from autoresearch_action.config.loading import load_config
from autoresearch_action.runner import markdown
from autoresearch_action.runner.inputs import InputError, Inputs
from autoresearch_action.source.text import printable
from autoresearch_action.verdict import Halt, Status, Verdict, error_verdict, invalid_config

NEEDS_APP = (
    "The config has a `judge`, which the action cannot use alone: a model's key must not be in the job that "
    "runs the candidate. Use the App, or `autoresearch eval` on your own machine."
)


def main(environ: Mapping[str, str]) -> int:
    with _workflow_commands_stopped():
        verdict = _evaluate(Path.cwd(), environ)
        _publish(verdict, environ)
        for text in (verdict.log, markdown.title(verdict), verdict.message, *verdict.warnings):
            print(printable(text))
    # The App takes a failed workflow for the runner's fault, so its jobs succeed whatever the verdict.
    if environ.get("INPUT_JOB", "").strip() or verdict.status in (Status.KEEP, Status.DISCARD):
        return 0
    return verdict.status.exit_code


@contextmanager
def _workflow_commands_stopped() -> Iterator[None]:
    """The runner obeys commands in a step's output, and this step prints the agent's text."""
    token = secrets.token_hex()
    print(f"::stop-commands::{token}", flush=True)
    yield  # after an exception they stay stopped, since its traceback is yet to be printed
    print(f"::{token}::", flush=True)


def _evaluate(repository: Path, environ: Mapping[str, str]) -> Verdict:
    job = None
    try:
        inputs = Inputs.read(environ)
        job = inputs.job  # so that the App knows its verdict even if a commit is missing
        job = inputs.to_job(repository)
        if not inputs.job and load_config(repository, job.anchor).judge:
            raise invalid_config(NEEDS_APP)
        return engine.evaluate(repository, job, progress=print)
    except Halt as halt:
        verdict = halt.verdict
    except InputError as error:
        verdict = error_verdict("runner_failed", str(error))
    except Exception as error:
        message = f"The referee failed with {type(error).__name__}."
        verdict = error_verdict("runner_failed", message, traceback.format_exc())
    return verdict.model_copy(update=job.identity if job else {})


def _publish(verdict: Verdict, environ: Mapping[str, str]) -> None:
    file = Path(tempfile.mkdtemp(prefix="verdict.", dir=environ.get("RUNNER_TEMP"))) / "verdict.json"
    file.write_text(verdict.model_dump_json(), encoding="utf-8")
    score = "" if verdict.score is None else verdict.score
    outputs = {"status": verdict.status, "reason": verdict.reason, "score": score, "verdict-file": file}
    _append(environ.get("GITHUB_OUTPUT"), "".join(f"{name}={value}\n" for name, value in outputs.items()))
    _append(environ.get("GITHUB_STEP_SUMMARY"), markdown.summary(verdict))


def _append(path: str | None, text: str) -> None:
    if path:
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)


if __name__ == "__main__":
    sys.exit(main(os.environ))
