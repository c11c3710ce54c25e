"""Whether a job that a comment or a review starts may get hold of the pull request's code."""

import re

from autoresearch_app.workflows.syntax import Job, Step, Workflow

_FETCHES = re.compile(
    r"\bgit\b.*\b(fetch|pull|clone|checkout|switch)\b|\b(pr|hub) +(checkout|co|diff)\b|\brepo +clone\b"
    r"|\bpull/\S|tarball|zipball|codeload|/archive/|\.(patch|diff)\b|\b(patch|diff)_url|\bhead[._](sha|ref)",
    re.IGNORECASE,
)
_NAMES_THE_PULL_REQUEST = re.compile(r"github\.event\b|GITHUB_EVENT_PATH|\bcontext\.|\.outputs\.")


def may_fetch_head(workflow: Workflow, job: Job, *, by_default: bool) -> bool:
    """`by_default` is for the events in which a plain checkout gives the pull request's merge commit."""
    if job.uses:
        return True
    texts = [*workflow.env.values(), *job.env.values()]
    for step in job.steps:
        texts += [step.run.replace("\\\n", " "), *step.inputs.values(), *step.env.values()]
    if any(map(_FETCHES.search, texts)):
        return True
    checkouts = [step for step in job.steps if "checkout" in step.uses.lower()]
    if not checkouts or by_default:
        return bool(checkouts)
    # With a working copy, a script that is told of the pull request, or any action, can switch to it.
    return any(map(_NAMES_THE_PULL_REQUEST.search, texts)) or not all(map(_stays_on_base, job.steps))


def _stays_on_base(step: Step) -> bool:
    ref = step.inputs.get("ref", "")
    return not step.uses or (step.uses.startswith("actions/") and not re.search(r"\$|autoresearch", ref))
