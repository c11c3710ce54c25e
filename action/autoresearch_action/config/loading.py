"""Loading the config, and saying what is wrong with it: the file, the line, the key and the fix."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from autoresearch_action.config import CONFIG_PATH, Benchmark, Config, Conflict, Judge, Limits, Section
from autoresearch_action.config.parsing import Key, YamlProblem, read_yaml
from autoresearch_action.source.git import git, read_blobs
from autoresearch_action.verdict import invalid_config

MAX_BYTES = 128 * 1024
MAX_PROBLEMS = 5

_MISPLACED = (
    ".autoresearch/config.yml",
    ".autoresearch/config.yaml.txt",
    ".autoresearch/Config.yaml",
    ".autoresearch.yaml",
    ".autoresearch.yml",
    "autoresearch/config.yaml",
    "autoresearch.yaml",
)
_EXAMPLES = {"scope": '`scope: ["src/**"]`', "benchmarks": "`benchmarks: [{run: python3 bench.py}]`"}
_START = f"The least it needs is {' and '.join(_EXAMPLES.values())}."
_EXAMPLES |= {"generate": "`generate: sh show.sh`", "rubric": "`rubric: rubric.md`"}
_FIRST_KEYS = {"limits": "memory_mb: 4096", "judge": "generate: COMMAND"}
_SECTIONS: dict[type[Section], str] = {
    Config: "at the top level",
    Benchmark: "in an entry of `benchmarks`",
    Limits: "under `limits`",
    Judge: "under `judge`",
}
_NESTED: dict[str | int, type[Section]] = {"limits": Limits, "judge": Judge}
_SYNONYMS = {"command": "run", "cmd": "run", "script": "run", "install": "setup", "environment": "env"}
_EXPECTED = {
    "bool": "`true` or `false`",
    "int": "a whole number, like `10`",
    "float": "a number, like `1.5`",
    "finite": "a finite number",
    "string": "text; put it in quotes",
    "list": "a list; start each item with `- `",
    "dict": "`NAME: value` pairs",
}
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}


def load_config(repository: Path, commit: str) -> Config:
    """The config as committed. The working tree is only looked at to explain why there is none."""
    listing = git(repository, "ls-tree", "-lz", "--full-tree", commit, "--", CONFIG_PATH, *_MISPLACED)
    rows = (row.split("\t") for row in listing.decode().split("\0")[:-1])
    entries = {path: facts.split() for facts, path in rows}
    if CONFIG_PATH not in entries:
        raise invalid_config(f"{CONFIG_PATH} is not in commit {commit[:12]}. {_remedy(repository, entries)}")
    mode, _, sha, size = entries[CONFIG_PATH]
    if not mode.startswith("100"):
        raise invalid_config(f"{CONFIG_PATH} is a symlink or a folder. Commit it as an ordinary file.")
    _check_size(int(size))
    return parse_config(read_blobs(repository, [sha])[sha])


def parse_config(data: bytes) -> Config:
    _check_size(len(data))
    try:
        document = read_yaml(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise invalid_config(_located(line, (), "it is not UTF-8 text. Save it as UTF-8.")) from None
    except YamlProblem as problem:
        raise invalid_config(_located(problem.line, problem.key, str(problem))) from None
    if not isinstance(document.data, dict):
        state = "is empty" if document.data is None else "must be made of `key: value` lines"
        raise invalid_config(f"{CONFIG_PATH} {state}. {_START}")
    try:
        return Config.model_validate(document.data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        errors = sorted(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
    problems = [
        _located(document.line_of(key), key, text) for key, text in map(_explain, errors[:MAX_PROBLEMS])
    ]
    if len(errors) > MAX_PROBLEMS:
        problems.append(f"There are {len(errors) - MAX_PROBLEMS} more problems.")
    raise invalid_config("\n".join(problems))


def _remedy(repository: Path, committed: Iterable[str]) -> str:
    for path in [*committed, *(path for path in _MISPLACED if (repository / path).is_file())]:
        return f"There is a {path}: rename it to {CONFIG_PATH} and commit that."
    if (repository / CONFIG_PATH).is_file():
        return (
            "It is in the working tree, but is read from the anchor: commit it, and start from that commit."
        )
    return f"Create and commit it. {_START}"


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise invalid_config(
            f"{CONFIG_PATH} is over {MAX_BYTES // 1024} KB. Move long commands into scripts."
        )


def _located(line: int | None, key: Key, text: str) -> str:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")
    place = [CONFIG_PATH, f"line {line}" if line else "", f"`{_shortened(name, 80)}`" if name else ""]
    return f"{', '.join(filter(None, place))}: {_shortened(text, 600)}"


def _shortened(text: str, length: int) -> str:
    line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[: length + 1])
    return line if len(line) <= length else line[:length] + "…"


def _explain(error: ErrorDetails) -> tuple[Key, str]:
    key = tuple(part for part in error["loc"] if part != "[key]")
    cause = error.get("ctx", {}).get("error")
    if cause:
        return key + (cause.key if isinstance(cause, Conflict) else ()), str(cause)
    if error["type"] == "extra_forbidden":
        return key, _unknown_key(key)
    if error["type"] in ("missing", "too_short"):
        state = "missing" if error["type"] == "missing" else "empty"
        return key, f"it is {state}. Write, for example, {_EXAMPLES[str(key[-1])]}."
    return key, f"found {_described(error['input'])}, but it must be {_expectation(error)}"


def _expectation(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']+)'", context["expected"])
        return f"one of {_quoted(choices)}. {_suggestion(str(error['input']), choices)}".strip()
    if error["type"] == "model_type":
        return f"a set of keys, like `{_FIRST_KEYS.get(str(error['loc'][-1]), 'run: COMMAND')}`."
    for bound, words in _BOUNDS.items():
        if bound in context:
            return f"{words} {context[bound]:g}."
    kind = error["type"].partition("_")[0]
    if kind == "string" and isinstance(error["input"], list | dict):
        return "one piece of text. Join commands with `&&`, and put text that contains `: ` in quotes."
    return _EXPECTED.get(kind, "of another type") + "."


def _unknown_key(key: Key) -> str:
    name = str(key[-1])
    section = Config if len(key) == 1 else _NESTED.get(key[-2], Benchmark)
    if section is Judge and name in ("run", "command"):
        return "unknown key. Did you mean `generate`, or `runs`?"
    for other, place in _SECTIONS.items():
        if name in other.model_fields:
            return f"unknown key here. It belongs {place}: check the indentation."
    if name != name.strip():
        return "unknown key: it starts or ends with a special space. Retype it with ordinary spaces."
    known = list(section.model_fields)
    return f"unknown key. {_suggestion(name, known) or f'The keys here are {_quoted(known)}.'}"


def _suggestion(word: str, choices: list[str]) -> str:
    nearest = difflib.get_close_matches(_SYNONYMS.get(word, word[:80].lower()), choices, n=1)
    return f"Did you mean `{nearest[0]}`?" if nearest else ""


def _quoted(words: list[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _described(value: object) -> str:
    if value is None or value == "":
        return "nothing"
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a set of keys"
    return f"`{str(value).lower() if isinstance(value, bool) else _shortened(str(value), 60)}`"
