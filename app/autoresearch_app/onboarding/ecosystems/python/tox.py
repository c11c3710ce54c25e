"""What tox gives to the environment that runs the tests."""

import re
from collections.abc import Iterator

from autoresearch_app.onboarding.ecosystems.python.manifest import lines_of, read_ini, strings
from autoresearch_app.onboarding.project import Project

# The factors of an ordinary test run. Others stand for old versions, linters, docs and the like.
_PLAIN = r"py|py3\d*|3\.\d+|tests?|unit|pytest"
_CONDITION = re.compile(r"([\w{},.!-]+):\s+(.*)")
_REFERENCE = re.compile(r"\{\[([^\]]+)\](\w+)\}")


def setting(project: Project, *keys: str) -> list[str]:
    """The lines under any of the keys. Those that only tox can fill in are left out."""
    lines = (
        re.sub(r"\{(toxinidir|tox_root)\}/", "", line)
        for key in keys
        for line in (*_from_ini(project, key), *_from_toml(project, key))
    )
    return [line for line in lines if "{" not in line]


def _from_ini(project: Project, key: str) -> Iterator[str]:
    sections = read_ini(project, "tox.ini") or read_ini(project, "setup.cfg")
    named = [name for name in sections if name.startswith("testenv:") and _is_plain(name.partition(":")[2])]
    for name in ("testenv", *named[-1:]):
        text = sections.get(name, {}).get(key, "")
        text = _REFERENCE.sub(lambda found: sections.get(found[1], {}).get(found[2], ""), text)
        for line in lines_of(text):
            if not (conditional := _CONDITION.fullmatch(line)):
                yield line
            elif any(re.fullmatch(r"py|tests?|unit|pytest", each) for each in conditional[1].split(",")):
                yield conditional[2]


def _is_plain(name: str) -> bool:
    factors = re.sub(r"\{[\d,.-]+\}", "3", name).split("-")
    return all(re.fullmatch(_PLAIN, factor) for factor in factors)


def _from_toml(project: Project, key: str) -> list[str]:
    table = project.toml("tox.toml") or project.toml("pyproject.toml").get("tool", {}).get("tox", {})
    value = table.get("env_run_base", {}).get(key)
    if isinstance(value, dict):
        return [f"{name}={text}" for name, text in value.items() if isinstance(text, str)]
    return strings(value)
