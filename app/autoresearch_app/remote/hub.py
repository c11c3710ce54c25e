"""What the command line needs from GitHub, as the user. Fetching and pushing are left to git.

`autoresearch_app.github.user.connect(remote_url: str, app_id: int) -> Hub` makes one, finding the token
and the API's address. It and every method raise `Unavailable` or `Refused`, with the cause and the next
step. Nothing here waits: the caller polls.
"""

from typing import Protocol

from autoresearch_action.verdict import Verdict
from autoresearch_app.forge import Reply
from autoresearch_app.run import Value


class PullRequest(Value):
    number: int
    url: str
    base: str
    title: str


class Hub(Protocol):
    def default_branch(self) -> str:
        """The name of the repository's default branch."""

    def open_pull_request(self, *, tag: str, base_branch: str, goal: str) -> PullRequest:
        """Open the pull request of a run whose branch has been pushed."""

    def find_pull_request(self, tag: str) -> PullRequest | None:
        """The open pull request from the run's branch in this same repository."""

    def verdict(self, commit: str) -> Verdict | None:
        """The verdict in the App's newest experiment check on the commit; None until that is complete."""

    def send_command(self, pull_request: int, text: str) -> int:
        """Post a comment such as `/autoresearch stop`, and return its id."""

    def answer(self, pull_request: int, comment: int) -> Reply | None:
        """The App's latest reply to that comment, if one has come. Nobody else's is believed."""
