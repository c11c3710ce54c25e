"""The repository as committed, which is all that a run will see of it."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from autoresearch_action.config.file_roles import matcher
from autoresearch_action.source.git import escaped, list_tree, read_blobs
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.run.errors import UserError

FOREIGN = ("node_modules/", "vendor/", "third_party/", ".*/")


@dataclass(frozen=True)
class Project:
    checkout: Checkout
    head: str
    blobs: dict[str, str]  # each ordinary file's hash, by its path from `folder`
    folder: str = ""  # where the project lies in the repository, if not at its root

    @classmethod
    def at_head(cls, checkout: Checkout) -> Self:
        head, foreign = checkout.head, matcher(FOREIGN)
        blobs = {
            path: entry.sha
            for path, entry in list_tree(checkout.root, head).items()
            if entry.is_file and path.isprintable() and not foreign(path)
        }
        return cls(checkout, head, blobs)

    def within(self, folder: str) -> Self:
        """The project in a folder of the repository."""
        start = f"{folder}/"
        blobs = {path.removeprefix(start): sha for path, sha in self.blobs.items() if path.startswith(start)}
        return replace(self, blobs=blobs, folder=folder)

    def files(self, *patterns: str) -> list[str]:
        """The paths that match these gitignore-style patterns."""
        return list(filter(matcher(patterns), self.blobs))

    def first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self.blobs), None)

    def texts(self, *paths: str) -> dict[str, str]:
        present = {path: self.blobs[path] for path in paths if path in self.blobs}
        contents = read_blobs(self.checkout.root, present.values())
        return {path: contents[sha].decode("utf-8-sig", "replace") for path, sha in present.items()}

    def text(self, *paths: str) -> str:
        """The contents of those of the files that exist."""
        return "\n".join(self.texts(*paths).values())

    def containing(self, expression: str, *patterns: str) -> list[str]:
        texts = self.texts(*self.files(*patterns))
        return [path for path, text in texts.items() if re.search(expression, text, re.MULTILINE)]

    def toml(self, path: str) -> dict[str, Any]:
        return self._parsed(path, tomllib.loads)

    def json(self, path: str) -> dict[str, Any]:
        return self._parsed(path, json.loads)

    def _parsed(self, path: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        try:
            return dict(parse(self.text(path))) if path in self.blobs else {}
        except (ValueError, TypeError) as error:
            raise UserError(f"{escaped(path)} cannot be read: {error}. Fix it and commit.") from None


def folder_of(path: str) -> str:
    return os.path.dirname(path) or "."


def literal(path: str) -> str:
    """A pattern for this one path. What patterns cannot spell is matched by `?`."""
    return "/" + re.sub(r"[^\w./+@-]", "?", path)
