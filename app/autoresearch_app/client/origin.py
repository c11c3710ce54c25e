"""The remote that holds a run: its branches through git, and its pull request through GitHub's API."""

from typing import TYPE_CHECKING

from autoresearch_action.config import CONFIG_PATH, Config
from autoresearch_action.config.loading import load_config
from autoresearch_action.source.git import GitError, list_tree, read_blobs
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.names import ledger_branch, run_branch
from autoresearch_app.run.reasons import Reason
from autoresearch_app.workflows import refusal
from autoresearch_app.workflows.events import RunPull
from autoresearch_app.workflows.syntax import FOLDER, is_workflow

if TYPE_CHECKING:
    from autoresearch_app.github.user import PullRequest, UserGitHub

DEFAULT_REF = "refs/autoresearch/default"  # origin's default branch, as `anchor` last fetched it


class Origin:
    def __init__(self, checkout: Checkout, tag: str) -> None:
        url = checkout.try_git("config", "remote.origin.url")
        if url is None:
            raise UserError(
                f"There is no local run {tag}, and no remote named origin. "
                f"For a run on this machine: `autoresearch start {tag} --local`.",
                Reason.NO_RUN,
            )
        self.checkout = checkout
        self.tag = tag
        self.branch = run_branch(tag)
        self._url = url
        self._connected: UserGitHub | None = None

    @property
    def github(self) -> "UserGitHub":
        return self._connected or self.connect(load_config(self.checkout.root, self.anchor(self.tip())))

    def connect(self, config: Config) -> "UserGitHub":
        if config.app_id is None:
            raise UserError(
                f"{CONFIG_PATH}: `app_id` is missing. Add your GitHub App's id, like `app_id: 12345`, "
                "or start with --local.",
                Reason.INVALID_CONFIG,
            )
        from autoresearch_app.github.user import connect  # it is slow to load

        self._connected = connect(self._url, config.app_id)
        return self._connected

    def pull_request(self) -> "PullRequest":
        pull = self.github.find_pull_request(self.tag)
        if pull is None:
            raise UserError(f"The run is over: {self.branch} has no open pull request.", Reason.RUN_ENDED)
        return pull

    def anchor(self, tip: str) -> str:
        self.checkout.git("fetch", "--quiet", "--no-tags", "origin", f"+HEAD:{DEFAULT_REF}")
        return self.checkout.git("merge-base", DEFAULT_REF, tip)

    def tip(self) -> str:
        tip = self.fetch(self.branch)
        if tip is None:
            raise UserError(f"There is no local run {self.tag}, nor {self.branch} on origin.", Reason.NO_RUN)
        return tip

    def ledger_copy(self) -> str | None:
        return self.fetch(ledger_branch(self.tag))

    def fetch(self, branch: str) -> str | None:
        source, target = f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"
        try:
            self.checkout.git("fetch", "--quiet", "--no-tags", "origin", f"+{source}:{target}")
        except GitError:
            if self.checkout.git("ls-remote", "origin", source):
                raise
            return None
        return self.checkout.sha(target)


def require_safe_workflows(checkout: Checkout, pull: RunPull, *commits: str, then: str) -> None:
    if why := refusal.objection(pull, *(_workflow_files(checkout, commit) for commit in commits), then=then):
        raise UserError(f"Nothing was pushed. {why}", Reason.UNSAFE_WORKFLOWS)


def _workflow_files(checkout: Checkout, commit: str) -> dict[str, bytes]:
    entries = list_tree(checkout.root, commit, f"{FOLDER}/", recurse=False)
    shas = {path: it.sha for path, it in entries.items() if it.kind == "blob" and is_workflow(path)}
    blobs = read_blobs(checkout.root, shas.values())
    return {path: blobs[sha] for path, sha in shas.items()}
