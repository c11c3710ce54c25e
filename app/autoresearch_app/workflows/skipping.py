"""Making jobs skip a run, by edits that leave the rest of the file as it is."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from autoresearch_app.workflows.conditions import expression_of
from autoresearch_app.workflows.events import RunPull, skipping_condition
from autoresearch_app.workflows.exposure import Exposure, Files, exposures
from autoresearch_app.workflows.syntax import Unreadable, load, parse

# Around the expression: an anchor, a quote or a block's header, and `${{ }}`.
_SOURCE = re.compile(
    r"""((?:&\S+\s+)?(?:[|>][^\n]*\n|(?P<quote>["']))?\s*(?P<open>\$\{\{)?\s*)"""
    r"""(?P<expression>.*?)(\s*(?(open)\}\})(?(quote)(?P=quote))\s*)""",
    re.DOTALL,
)


def with_skip_conditions(pull: RunPull, files: Files) -> dict[str, bytes]:
    """All the files, edited where that is possible. A job that is skipped with one it needs gets no edit."""
    edited, tried = dict(files), set()
    while left := [it for it in exposures(pull, edited) if it.events and it not in tried]:
        for path in dict.fromkeys(it.path for it in left):
            for exposure in _first([it for it in left if it.path == path], edited[path]):
                tried.add(exposure)
                condition = skipping_condition(exposure.events)
                edited[path] = _edited(edited[path].decode(), exposure.job, condition).encode()
    return edited


def _first(found: list[Exposure], content: bytes) -> list[Exposure]:
    jobs, names = parse(content).jobs, {it.job for it in found}
    return [it for it in found if names.isdisjoint(jobs[it.job].needs)] or found


def _edited(text: str, job: str, condition: str) -> str:
    before = load(text)
    if condition not in before["jobs"][job].get("if", ""):  # an alias may have brought it already
        for attempt in _attempts(text, job, condition):
            with suppress(Unreadable):
                if _only_adds(condition, before, load(attempt)):
                    return attempt
    return text


def _attempts(text: str, job: str, condition: str) -> Iterator[str]:
    name, body = _entries(_entries(yaml.compose(text, yaml.BaseLoader))["jobs"][1])[job]
    entries = _entries(body)
    if "if" in entries:
        node = entries["if"][1]
        start, end = node.start_mark.index, node.end_mark.index
        if source := _SOURCE.fullmatch(text, start, end):
            added = condition.replace("'", "''") if source["quote"] == "'" else condition
            yield f"{text[:start]}{source[1]}{_joined(source['expression'], added)}{source[5]}{text[end:]}"
        yield text[:start] + json.dumps(_joined(expression_of(node.value) or "", condition)) + text[end:]
    elif entries:
        first = next(iter(entries.values()))[0].start_mark
        line = text.find("\n", name.end_mark.index) + 1
        ending = "\r\n" if text.endswith("\r\n", 0, line) else "\n"
        yield f"{text[:line]}{' ' * first.column}if: ${{{{ {condition} }}}}{ending}{text[line:]}"
        yield f"{text[: first.index]}if: {json.dumps(condition)}, {text[first.index :]}"


def _entries(mapping: yaml.Node | None) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    return {key.value: (key, value) for key, value in mapping.value} if mapping else {}


def _joined(expression: str, condition: str) -> str:
    if not expression:
        return condition
    return f"({expression}) && {condition}" if "||" in expression else f"{expression} && {condition}"


def _only_adds(condition: str, before: Any, after: Any) -> bool:
    """Whether jobs have gained the condition, and nothing else has changed."""
    if after == before or not isinstance(after, dict) or after | {"jobs": ""} != before | {"jobs": ""}:
        return False
    if not isinstance(after["jobs"], dict) or list(after["jobs"]) != list(before["jobs"]):
        return False
    for old, new in zip(before["jobs"].values(), after["jobs"].values(), strict=True):
        if old != new:
            was = expression_of(old.get("if", ""))
            if was is None or not isinstance(new, dict) or old | {"if": ""} != new | {"if": ""}:
                return False
            if expression_of(str(new.get("if"))) != _joined(was, condition):
                return False
    return True
