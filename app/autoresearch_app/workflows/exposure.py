"""Which jobs a run would start. A job counts unless it is certain to be skipped."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from autoresearch_app.workflows import filters
from autoresearch_app.workflows.conditions import Operand, may_hold
from autoresearch_app.workflows.events import COMMENT, EVENTS, ON_THE_BRANCH, REVIEWS, RunPull, look_up
from autoresearch_app.workflows.syntax import Trigger, Unreadable, Workflow, WorkflowJob, WorkflowStep, parse

Files = Mapping[str, bytes]  # one commit's workflows, by path

_FETCHES = re.compile(
    r"\bgit\b.*\b(fetch|pull|clone|checkout|switch)\b|\b(pr|hub) +(checkout|co|diff)\b|\brepo +clone\b"
    r"|\bpull/\S|tarball|zipball|codeload|/archive/|\.(patch|diff)\b|\b(patch|diff)_url|\bhead[._](sha|ref)",
    re.IGNORECASE,
)
_NAMES_THE_PULL_REQUEST = re.compile(r"github\.event\b|GITHUB_EVENT_PATH|\bcontext\.|\.outputs\.")


@dataclass(frozen=True)
class Exposure:
    path: str
    job: str = ""
    events: tuple[str, ...] = ()  # none if it only follows another workflow that counts
    unreadable: str = ""  # why, in which case there is no job


def exposures(pull: RunPull, *commits: Files) -> list[Exposure]:
    """For the run's branch and the default branch together: a workflow of one can start one of the other."""
    found, folders = [], []
    for files in (it for index, it in enumerate(commits) if it not in commits[:index]):
        workflows = {}
        for path, content in files.items():
            try:
                workflows[path] = parse(content)
            except Unreadable as error:
                found.append(Exposure(path, unreadable=str(error)))
        folders.append(_Folder(workflows, pull))
    # A workflow whose jobs are all skipped still sets off those that wait for it.
    started = {name for folder in folders for name in folder.started()}
    found += [exposure for folder in folders for exposure in folder.exposures(started)]
    while followers := [it for folder in folders for it in folder.followers(found)]:
        found += followers
    return sorted(dict.fromkeys(found), key=lambda it: it.path)


class _Folder:
    def __init__(self, workflows: dict[str, Workflow], pull: RunPull) -> None:
        self._workflows = workflows
        self._pull = pull
        self._running: dict[tuple[str, str], set[str]] = {}

    def started(self) -> Iterator[str]:
        """The names of the workflows whose runs are on the run's branch."""
        for path, workflow in self._workflows.items():
            if any(self._starts(it, workflow, set()) for it in ON_THE_BRANCH):
                yield from (workflow.name or path, path)

    def exposures(self, started: set[str]) -> Iterator[Exposure]:
        for path, workflow in self._workflows.items():
            events = [event for event in EVENTS if self._starts(event, workflow, started)]
            for job in workflow.jobs:
                if running := tuple(event for event in events if job in self._jobs(path, event)):
                    yield Exposure(path, job, running)

    def followers(self, found: list[Exposure]) -> Iterator[Exposure]:
        """Later in a chain the branch is the default one, and the code can only come from a job before."""
        late = {it.path for it in found if not it.events or set(it.events) - set(ON_THE_BRANCH)}
        names = {it.name or path for path, it in self._workflows.items() if path in late}
        known = {it.path for it in found}
        for path, workflow in self._workflows.items():
            trigger = workflow.on.get("workflow_run")
            if trigger and path not in known and _waits_for(trigger, names):
                yield from (Exposure(path, job) for job in workflow.jobs)

    def _starts(self, event: str, workflow: Workflow, started: set[str]) -> bool:
        """`paths` and `types` prove nothing, since the agent chooses what it pushes and does."""
        trigger, pull = workflow.on.get(event), self._pull
        if trigger is None:
            return False
        if event == "push":
            tags_only = (trigger.tags or trigger.tags_ignore) and not (
                trigger.branches or trigger.branches_ignore
            )
            return not tags_only and filters.admits(trigger, pull.branch)
        if event == "workflow_run":
            return _waits_for(trigger, started) and filters.admits(trigger, pull.branch)
        if event in ("pull_request", "pull_request_target") and pull.base:
            return filters.admits(trigger, pull.base)
        return True

    def _jobs(self, path: str, event: str) -> set[str]:
        if (path, event) not in self._running:
            workflow = self._workflows[path]
            self._running[path, event] = set(workflow.jobs)  # should it call itself
            skipped = self._skipped(workflow, event)
            self._running[path, event] = {
                name
                for name, job in workflow.jobs.items()
                if name not in skipped and self._counts(workflow, job, event)
            }
        return self._running[path, event]

    def _skipped(self, workflow: Workflow, event: str) -> set[str]:
        skipped: set[str] = set()

        def runs(job: WorkflowJob) -> bool:
            results = {f"needs.{it}.result".lower() for it in job.needs if it in skipped}

            def lookup(name: str) -> Operand:
                return "skipped" if name in results else look_up(event, self._pull, name)

            return may_hold(job.condition, lookup, after_skipped=bool(results))

        while more := {name for name, job in workflow.jobs.items() if name not in skipped and not runs(job)}:
            skipped |= more
        return skipped

    def _counts(self, workflow: Workflow, job: WorkflowJob, event: str) -> bool:
        called = job.uses.removeprefix("./")
        if called in self._workflows:
            return bool(self._jobs(called, event))
        if event in (COMMENT, *REVIEWS):
            return may_fetch_head(workflow, job, by_default=event != COMMENT)
        return True


def _waits_for(trigger: Trigger, names: set[str]) -> bool:
    wanted = [it.lower() for it in trigger.workflows]
    return any(name.lower() in wanted or filters.selects(wanted, name.lower()) for name in names)


def may_fetch_head(workflow: Workflow, job: WorkflowJob, *, by_default: bool) -> bool:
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


def _stays_on_base(step: WorkflowStep) -> bool:
    ref = step.inputs.get("ref", "")
    return not step.uses or (step.uses.startswith("actions/") and not re.search(r"\$|autoresearch", ref))
