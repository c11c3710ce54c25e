"""What the commands on a run have in common, on GitHub and locally."""

from collections.abc import Callable
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

from autoresearch_action.config.loading import load_config
from autoresearch_action.job import Job
from autoresearch_action.verdict import Status, Verdict
from autoresearch_app.checkout import Checkout, checked_tag, used_tag
from autoresearch_app.cli.measuring import measure
from autoresearch_app.comments import Command
from autoresearch_app.errors import UserError
from autoresearch_app.local import brake
from autoresearch_app.local.folder import create_folder, find_folder, is_sandbox_waived, waive_sandbox
from autoresearch_app.names import run_branch
from autoresearch_app.ownership import owning
from autoresearch_app.referee import Referee
from autoresearch_app.remote.hub import Hub
from autoresearch_app.remote.referee import RemoteReferee
from autoresearch_app.submission.docket import Docket

Report = Callable[[str], None]


def referee(checkout: Checkout, tag: str, progress: Report) -> Referee:
    folder = find_folder(checkout, tag)
    if folder is None:
        return RemoteReferee(checkout, tag, _connect, progress)
    from autoresearch_app.local.referee import LocalReferee

    return LocalReferee(checkout, folder, partial(_measure, checkout.root, folder, progress), progress)


def start(
    checkout: Checkout, tag: str, progress: Report, *, local: bool, no_sandbox: bool, timeout: float | None
) -> Verdict:
    if no_sandbox and not local:
        raise UserError(
            "--no-sandbox needs --local: on GitHub every job runs in the sandbox. Add --local, or drop it.",
            "usage_error",
        )
    with owning(checkout.notes):
        tag = checked_tag(tag)
        folder = find_folder(checkout, tag)
        if folder and no_sandbox and _lacks_sandbox(folder):
            waive_sandbox(folder)
            message = (
                f"The run `{tag}` exists, and may now go on without the sandbox. Repeat what was refused."
            )
            return Verdict(status=Status.SKIPPED, reason="sandbox_waived", message=message)
        anchor = checkout.ready_head()
        if checkout.sha(f"refs/heads/{run_branch(tag)}") or folder:
            raise used_tag(tag)
        config = load_config(checkout.root, anchor)
        Docket(told=anchor).save(checkout, tag)
        if local:
            from autoresearch_app.judge.session import required_model
            from autoresearch_app.local.referee import LocalReferee

            if config.judge:
                required_model()  # before the wait for the job
            folder = create_folder(checkout, tag)
            if no_sandbox:
                waive_sandbox(folder)
            evaluator = partial(_measure, checkout.root, folder, progress)
            verdict = LocalReferee.start(checkout, tag, anchor, folder, evaluator, progress, timeout)
        else:
            verdict = RemoteReferee(checkout, tag, _connect, progress).start(anchor, config, timeout)
        if verdict.status is Status.KEEP:
            Docket(told=verdict.commit).save(checkout, tag)
        return verdict


def command(checkout: Checkout, tag: str, name: str, progress: Report) -> str:
    folder = find_folder(checkout, tag) if Command(name) is Command.FORCE_STOP else None
    with brake.applied(folder) if folder else nullcontext(), closing(referee(checkout, tag, progress)) as run:
        reply = run.command(Command(name))
    if not reply.accepted:
        raise UserError(reply.message, "refused")
    return reply.message


def _measure(
    root: Path, folder: Path, progress: Report, job: Job, give_up: Callable[[], bool]
) -> Verdict | None:
    """Without a sandbox the job stays in flight, as after an interrupt, so the command can be repeated."""
    verdict = measure(root, progress, job, give_up, no_sandbox=is_sandbox_waived(folder))
    if verdict and verdict.reason == "sandbox_unavailable":
        way_on = (
            "Nothing was measured, kept or reverted. For this run, that is its owner's decision alone: "
            f"`autoresearch start {folder.name} --local --no-sandbox`."
        )
        raise UserError(f"{verdict.message}\n\n{way_on}", verdict.reason)
    return verdict


def _lacks_sandbox(folder: Path) -> bool:
    from autoresearch_app.onboarding.machine import why_no_sandbox

    return not is_sandbox_waived(folder) and why_no_sandbox() is not None


def _connect(remote_url: str, app_id: int) -> Hub:
    from autoresearch_app.github.user import connect

    return connect(remote_url, app_id)
