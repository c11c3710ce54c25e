"""One run's branch, jobs and checks on GitHub."""

from collections.abc import Iterable
from typing import Any

from autoresearch_action.job import Job
from autoresearch_action.verdict import Verdict
from autoresearch_app.entry import Entry
from autoresearch_app.forge import (
    Comparison,
    ExperimentCheck,
    Refused,
    Reply,
    Role,
    RunCheck,
    Snapshot,
    Workflows,
)
from autoresearch_app.github import checks, comments, jobs, payloads, refs, workflows
from autoresearch_app.github.api import Rejected
from autoresearch_app.github.repository import Repository
from autoresearch_app.github.workshop import GitHubWorkshop
from autoresearch_app.names import ledger_branch, run_branch
from autoresearch_app.place import OutOfReach
from autoresearch_app.run import Commit, Run, RunState
from autoresearch_app.views import export, report
from autoresearch_app.views.dashboard import dashboard

EXPORTS = ("report.html", "results.tsv", "results.jsonl")


class GitHubForge:
    def __init__(self, repository: Repository, run: Run) -> None:
        self._repository = repository
        self._api = repository.api
        self._run = run
        self._branch = run_branch(run.tag)

    def observe(self, comment_cursor: str) -> Snapshot:
        if self._pull().state != "open":
            return Snapshot(head=None, comment_cursor=comment_cursor)
        # The pull request's own idea of its head lags behind a push. The head is read before the
        # comments, so that a commit is never seen without a stop that came before it.
        head = self.head()
        new, cursor = comments.since(self._repository, self._run.number, comment_cursor)
        return Snapshot(head=head, comments=new, comment_cursor=cursor)

    def head(self) -> str | None:
        return refs.head(self._repository, self._branch)

    def fork_point(self, head: str) -> Commit:
        base = refs.head(self._repository, self._run.base_branch)
        commit = refs.merge_base(self._repository, base, head) if base else None
        if commit is None:
            raise Refused(f"{self._branch} shares no history with {self._run.base_branch}.")
        return commit

    def compare(self, base: str, head: str) -> Comparison:
        return refs.compare(self._repository, base, head)

    def diff(self, base: str, head: str, limit: int) -> bytes:
        path = self._repository.path(f"compare/{base}...{head}")
        return self._api.download(path, limit, accept="application/vnd.github.diff")[:limit]

    def read_file(self, commit: str, path: str) -> bytes | None:
        return refs.read_file(self._repository, commit, path)

    def workflows(self, commit: str) -> Workflows:
        base = refs.head(self._repository, self._run.base_branch)
        if base is None:
            raise Refused(f"There is no branch {self._run.base_branch}.")
        return Workflows(files=workflows.read(self._repository, commit, base), title=self._pull().title)

    def role(self, user: str) -> Role:
        access = self._api.find(
            payloads.Permission, self._repository.path(f"collaborators/{user}/permission")
        )
        if access is None:
            return Role.READ
        if access.permission == "admin" or access.role_name == "maintain":
            return Role.MAINTAIN
        return Role.WRITE if access.permission == "write" else Role.READ

    def dispatch(self, job: Job, *, again: bool) -> str:
        return jobs.dispatch(self._repository, self._run.base_branch, job, again=again)

    def poll(self, job: Job, ticket: str) -> Verdict | None:
        return jobs.poll(self._repository, self._run.base_branch, job, ticket)

    def cancel(self, job: Job, ticket: str | None) -> None:
        jobs.cancel(self._repository, self._run.base_branch, job, ticket)

    def merge_base_branch(self, head: str) -> None:
        # By its SHA, because the agent can push a tag that is named like the branch.
        if base := refs.head(self._repository, self._run.base_branch):
            refs.merge(self._repository, base, self._branch)

    def create_commit(self, *, tree: str, parent: str, message: str) -> str:
        return refs.create_commit(self._repository, tree, [parent], message)

    def move_head(self, *, expected: str, to: str) -> bool:
        return refs.swap(self._repository, self._run.address["node"], self._branch, expected, to)

    def workshop(self) -> GitHubWorkshop:
        return GitHubWorkshop(self._repository, self._run.base_branch)

    def show_experiment(self, check: ExperimentCheck, *, again: bool) -> None:
        fields = checks.experiment(check)
        try:
            self._show(check.commit, checks.EXPERIMENT_CHECK, fields, again=again)
        except Rejected as error:
            # A path that GitHub will not annotate must not cost the agent its answer.
            if error.status != 422 or not fields["output"].pop("annotations", None):
                raise
            self._show(check.commit, checks.EXPERIMENT_CHECK, fields, again=again)

    def show_run(self, check: RunCheck, *, again: bool) -> None:
        self._show(check.state.branch.head, checks.RUN_CHECK, checks.run(check), again=again)

    def reply(self, reply: Reply, *, again: bool) -> None:
        repository, number = self._repository, self._run.number
        earlier = comments.replies(repository.comments(number), repository.app_id, reply.comment)
        if not (again and any(it.pending == reply.pending for it in earlier)):
            body = comments.render(reply, self._attachment(reply))
            self._api.send("POST", repository.path(f"issues/{number}/comments"), {"body": body})

    def show_dashboard(self, state: RunState) -> None:
        comments.show_dashboard(self._repository, self._run.number, dashboard(self._run.tag, state))

    def export(self, state: RunState, entries: Iterable[Entry]) -> None:
        for name, text in export.files(self._run.tag, state, entries).items():
            self.publish(f"exports/{self._run.number}/{name}", text.encode())

    def close(self) -> None:
        self._api.send("PATCH", self._repository.path(f"pulls/{self._run.number}"), {"state": "closed"})

    def publish(self, path: str, content: bytes) -> None:
        refs.put_file(self._repository, ledger_branch(self._run.tag), path, content)

    def _pull(self) -> payloads.Pull:
        pull = self._api.get(payloads.Pull, self._repository.path(f"pulls/{self._run.number}"))
        if pull.base.repo and str(pull.base.repo.id) != self._run.repository:
            raise OutOfReach(f"{self._repository.name} has become the name of another repository.")
        return pull

    def _attachment(self, reply: Reply) -> str:
        tag, state = self._run.tag, reply.state
        if state is None:
            return ""
        if reply.view == "export":
            site = self._pull().html_url.rpartition("/pull/")[0]
            folder = f"{site}/blob/{ledger_branch(tag)}/exports/{self._run.number}"
            return "\n".join(f"- [{name}]({folder}/{name})" for name in EXPORTS)
        if reply.view == "parts" and state.finalization:
            return report.parts_markdown(state.finalization)
        return report.markdown(tag, state) if reply.view == "report" else dashboard(tag, state)

    def _show(self, commit: str, name: str, fields: dict[str, Any], *, again: bool) -> None:
        owner = str(self._run.number)  # one commit can be on the branches of two runs
        ours = [it for it in self._repository.checks(commit, name) if it.external_id == owner]
        old = ours[0] if ours else None
        if old is None or (old.status == "completed" and fields["status"] != "completed"):
            # A check keeps its conclusion for good; a new one of the same name takes its place.
            identity = {"name": name, "head_sha": commit, "external_id": owner}
            self._api.send("POST", self._repository.path("check-runs"), identity | fields)
        elif not checks.shows(old, fields):
            if old.annotations:  # GitHub would add to them
                fields["output"].pop("annotations", None)
            self._api.send("PATCH", self._repository.path(f"check-runs/{old.id}"), fields)
        for double in ours[1:] if again else ():
            self._api.send("PATCH", self._repository.path(f"check-runs/{double.id}"), checks.SUPERSEDED)
