"""A commit of the files that `init` would write, made without touching the checkout or any branch."""

import time
from dataclasses import dataclass, field

from autoresearch_action.source.git import git
from autoresearch_app.local.checkout import Checkout

SUBJECT = "Set up autoresearch"
ROLES = ("GIT_AUTHOR", "GIT_COMMITTER")


def _dates() -> dict[str, str]:
    return {f"{role}_DATE": f"{int(time.time())} {time.strftime('%z')}" for role in ROLES}


@dataclass(frozen=True)
class Preview:
    """With the same `dates`, the real commit is this one, and `start` finds what is known about it."""

    checkout: Checkout
    parent: str
    dates: dict[str, str] = field(default_factory=_dates)

    def commit(self, files: dict[str, str]) -> str:
        root = self.checkout.root
        with self.checkout.spare_index() as env:
            git(root, "read-tree", self.parent, env=env)
            for path, text in files.items():
                blob = git(root, "hash-object", "-w", "--stdin", input=text.encode()).decode().strip()
                git(root, "update-index", "--add", "--replace", "--cacheinfo", "100644", blob, path, env=env)
            tree = git(root, "write-tree", env=env).decode().strip()
        env = dict(self.dates)
        for role in (role for role in ROLES if self.checkout.try_git("var", f"{role}_IDENT") is None):
            env |= {f"{role}_NAME": "autoresearch", f"{role}_EMAIL": "autoresearch@localhost"}
        options = ("--no-gpg-sign", "-p", self.parent, "-m", SUBJECT)
        return git(root, "commit-tree", *options, tree, env=env).decode().strip()
