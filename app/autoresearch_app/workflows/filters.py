"""GitHub's filter patterns, in which `?` and `+` apply to the character before them."""

import re

from autoresearch_app.workflows.syntax import Trigger

_STARS = {"*": "[^/]*", "**": ".*", "**/": "(.*/)?"}
_PART = re.compile(r"(\*\*/?|\*)|(\[(?:[A-Za-z0-9](?:-[A-Za-z0-9])?|[._-])+\]|\\?.)([?+]?)", re.DOTALL)


def admits(trigger: Trigger, branch: str) -> bool:
    wanted = not trigger.branches or selects(trigger.branches, branch)
    return wanted and not _last_match(trigger.branches_ignore, branch, otherwise=False)


def selects(patterns: list[str], name: str) -> bool:
    return _last_match(patterns, name, otherwise=all(it.startswith("!") for it in patterns))


def _last_match(patterns: list[str], name: str, *, otherwise: bool) -> bool:
    matching = (it for it in reversed(patterns) if _matches(it.removeprefix("!"), name))
    return next((not it.startswith("!") for it in matching), otherwise)


def _matches(pattern: str, name: str) -> bool:
    """A part at a time: as one regular expression, a pattern of many stars could take hours."""
    ends = {0}
    for stars, character, repeat in _PART.findall(pattern):
        part = re.compile(_STARS[stars] if stars else _character(character) + repeat)
        ends = {end for at in ends for end in range(at, len(name) + 1) if part.fullmatch(name, at, end)}
    return len(name) in ends


def _character(text: str) -> str:
    if len(text) <= 2:
        return re.escape(text[-1])
    spans = re.findall(r"(\w)-(\w)|(.)", text[1:-1])
    codes = (code for low, high, one in spans for code in range(ord(low or one), ord(high or one) + 1))
    return f"[\\x00{re.escape(''.join(map(chr, codes)))}]"
