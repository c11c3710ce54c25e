"""Short plain texts that the rules and the views both make."""

from collections.abc import Collection, Iterable

from autoresearch_action.source import git
from autoresearch_action.source.text import first_few, printable

NAMED_PATHS = 5


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def paths_of(changes: Iterable[git.Change]) -> frozenset[str]:
    """As text that can be stored and shown, whatever bytes the names hold."""
    return frozenset(git.escaped(change.path) for change in changes)


def listed(paths: Collection[str]) -> str:
    return first_few([path[:200] for path in sorted(paths)], NAMED_PATHS)
