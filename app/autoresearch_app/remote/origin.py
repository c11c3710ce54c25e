"""The remote that holds a run: its branches through git, and its pull request through the hub."""

from collections.abc import Callable

from autoresearch_action.config import CONFIG_PATH, Config
from autoresearch_action.config.loading import load_config
from autoresearch_action.source.git import GitError
from autoresearch_app.checkout import Checkout
from autoresearch_app.errors import UserError
from autoresearch_app.names import ledger_branch, run_branch
from autoresearch_app.remote.hub import Hub, PullRequest

DEFAULT_REF = "refs/autoresearch/default"  # origin's default branch, as `anchor` last fetched it

Connect = Callable[[str, int], Hub]


class Origin:
    def __init__(self, checkout: Checkout, tag: str, connect: Connect) -> None:
        url = checkout.ask("config", "remote.origin.url")
        if url is None:
            raise UserError(
                f"There is no local run {tag}, and no remote named origin. "
                f"For a run on this machine: `autoresearch start {tag} --local`.",
                "no_run",
            )
        self.checkout = checkout
        self.tag = tag
        self.branch = run_branch(tag)
        self._url = url
        self._connect = connect
        self._connected: Hub | None = None

    @property
    def hub(self) -> Hub:
        return self._connected or self.connect(load_config(self.checkout.root, self.anchor(self.tip())))

    def connect(self, config: Config) -> Hub:
        if config.app_id is None:
            raise UserError(
                f"{CONFIG_PATH}: `app_id` is missing. Add your GitHub App's id, like `app_id: 12345`, "
                "or start with --local.",
                "invalid_config",
            )
        self._connected = self._connect(self._url, config.app_id)
        return self._connected

    def pull_request(self) -> PullRequest:
        pull = self.hub.find_pull_request(self.tag)
        if pull is None:
            raise UserError(f"The run is over: {self.branch} has no open pull request.", "run_ended")
        return pull

    def anchor(self, tip: str) -> str:
        self.checkout.git("fetch", "--quiet", "--no-tags", "origin", f"+HEAD:{DEFAULT_REF}")
        return self.checkout.git("merge-base", DEFAULT_REF, tip)

    def tip(self) -> str:
        tip = self.fetch(self.branch)
        if tip is None:
            raise UserError(f"There is no local run {self.tag}, nor {self.branch} on origin.", "no_run")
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
