"""The events that a run causes on GitHub, and what a job's `if:` can know of each."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from autoresearch_app.run.names import RUN_PREFIX, run_branch
from autoresearch_app.workflows.conditions import Operand, Unknown

# Where each event names the run's branch. `github.ref_name` comes last, since it is never empty.
BRANCH_FIELDS = {
    "pull_request": "github.head_ref",
    "pull_request_target": "github.head_ref",
    "pull_request_review": "github.event.pull_request.head.ref",
    "pull_request_review_comment": "github.event.pull_request.head.ref",
    "workflow_run": "github.event.workflow_run.head_branch",
    "check_run": "github.event.check_run.check_suite.head_branch",
    "check_suite": "github.event.check_suite.head_branch",
    "push": "github.ref_name",
    "create": "github.ref_name",
}
COMMENT = "issue_comment"  # it names no branch, so it is told by the pull request's title
EVENTS = (*BRANCH_FIELDS, COMMENT)
REVIEWS = ("pull_request_review", "pull_request_review_comment")
ON_THE_BRANCH = (
    "push",
    "create",
    "pull_request",
    "pull_request_target",
    *REVIEWS,
)  # as `workflow_run` sees it

_PAYLOADS = ("pull_request", "workflow_run", "check_run", "check_suite", "issue", "comment", "review")
_REPOSITORY = Unknown(True)
TITLE_PREFIX = "autoresearch:"


@dataclass(frozen=True)
class RunPull:
    """A run's pull request. The defaults stand for a run that has no name yet."""

    base: str | None  # the default branch, if it is known
    branch: str = run_branch("TAG")
    title: str = f"{TITLE_PREFIX} TAG"

    @classmethod
    def as_started(cls, base: str, tag: str) -> Self:
        return cls(base, run_branch(tag), f"{TITLE_PREFIX} {tag}")


def skipping_condition(events: Collection[str]) -> str:
    """What is false when a run causes one of these events."""
    fields = " || ".join(dict.fromkeys(field for event, field in BRANCH_FIELDS.items() if event in events))
    parts = [f"!startsWith({fields}, '{RUN_PREFIX}')"] if fields else []
    if COMMENT in events:
        parts.append(f"!startsWith(github.event.issue.title, '{TITLE_PREFIX}')")
    return " && ".join(parts)


def look_up(event: str, pull: RunPull, name: str) -> Operand:
    known = _context(event, pull)
    if name in known:
        return known[name]
    for payload in (f"github.event.{it}" for it in _PAYLOADS):
        if f"{name}.".startswith(f"{payload}.") and payload not in known:
            return None
    return Unknown()


def _context(event: str, pull: RunPull) -> dict[str, Operand]:
    base = pull.base or Unknown(True)
    name, ref = base, f"refs/heads/{base}" if pull.base else Unknown(True)
    if event in ("push", "create"):
        name, ref = pull.branch, f"refs/heads/{pull.branch}"
    elif event in ("pull_request", *REVIEWS):
        name, ref = "0/merge", "refs/pull/0/merge"
    has_head_ref = BRANCH_FIELDS.get(event) == "github.head_ref"
    context: dict[str, Operand] = {
        "event_name": event,
        "ref": ref,
        "ref_name": name,
        "ref_type": "branch",
        "head_ref": pull.branch if has_head_ref else "",
        "base_ref": base if has_head_ref else "",
        "repository": _REPOSITORY,
        "event.repository.full_name": _REPOSITORY,
        "event.repository.default_branch": base,
    }
    context |= {f"event.{key}": value for key, value in _payload(event, pull).items()}
    return {f"github.{key}": value for key, value in context.items()}


def _payload(event: str, pull: RunPull) -> dict[str, Operand]:
    present = Unknown(True)
    if event == "push":
        return {"ref": f"refs/heads/{pull.branch}"}
    if event == "create":
        return {"ref": pull.branch, "ref_type": "branch"}
    if event == COMMENT:
        return {
            "issue": present,
            "issue.pull_request": present,
            "issue.title": pull.title,
            "comment": present,
        }
    if not event.startswith("pull_request"):
        return {event: present, BRANCH_FIELDS[event].removeprefix("github.event."): pull.branch}
    review: dict[str, Operand] = {"review": Unknown(), "comment": Unknown()} if event in REVIEWS else {}
    return review | {
        "pull_request": present,
        "pull_request.head.ref": pull.branch,
        "pull_request.base.ref": pull.base or present,
        "pull_request.head.repo.full_name": _REPOSITORY,
        "pull_request.base.repo.full_name": _REPOSITORY,
        "pull_request.merged": False,  # whoever merges it has accepted its code
    }
