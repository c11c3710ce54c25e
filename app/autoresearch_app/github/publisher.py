"""One run's checks, comments and exports on GitHub."""

from collections.abc import Iterable
from typing import Any

from autoresearch_app.forge.protocols import Publisher
from autoresearch_app.github import checks, comments
from autoresearch_app.github.api import Rejected
from autoresearch_app.github.repository import Repository
from autoresearch_app.run.entries import Entry
from autoresearch_app.run.names import ledger_branch
from autoresearch_app.run.state import Run, RunState
from autoresearch_app.run.step import ExperimentCheck, Reply, RunCheck
from autoresearch_app.views import export
from autoresearch_app.views.dashboard import dashboard, report
from autoresearch_app.views.parts import parts_markdown

EXPORTS = ("report.html", "results.tsv", "results.jsonl")


class GitHubPublisher(Publisher):
    def __init__(self, repository: Repository, run: Run) -> None:
        self._repository = repository
        self._api = repository.api
        self._run = run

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
            self.put_file(f"exports/{self._run.number}/{name}", text.encode())

    def close_pull_request(self) -> None:
        self._api.send("PATCH", self._repository.path(f"pulls/{self._run.number}"), {"state": "closed"})

    def put_file(self, path: str, content: bytes) -> None:
        self._repository.put_file(ledger_branch(self._run.tag), path, content)

    def _attachment(self, reply: Reply) -> str:
        tag, state = self._run.tag, reply.state
        if state is None:
            return ""
        if reply.view == "export":
            site = self._repository.pull(self._run).html_url.rpartition("/pull/")[0]
            folder = f"{site}/blob/{ledger_branch(tag)}/exports/{self._run.number}"
            return "\n".join(f"- [{name}]({folder}/{name})" for name in EXPORTS)
        if reply.view == "parts" and state.finalization:
            return parts_markdown(state.finalization)
        return report(tag, state) if reply.view == "report" else dashboard(tag, state)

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
