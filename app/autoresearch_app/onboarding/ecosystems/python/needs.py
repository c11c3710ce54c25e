"""Of all that a project declares, what its tests and benchmarks need."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from autoresearch_app.onboarding.ecosystems.python import tox
from autoresearch_app.onboarding.ecosystems.python.manifest import Manifest, included, name_of, normal
from autoresearch_app.onboarding.project import Project

_TESTS = re.compile(r"(unit-?|py)?test(s|ing)?(-(core|base|deps|requirements))?")
_DEVELOPMENT = re.compile(r"dev(el(op(ment|er)?)?)?")
_ASIDE = re.compile(r"docs?|rtd|lint\w*|style|format\w*|typ(es|ing)|mypy|release|dev\w*|compar\w+|bench\w*")
_TOOLS = re.compile(
    r"(sphinx|mkdocs|flake8|pylint|types-|jupyter|myst-|tox-).*|.*-(stubs|sphinx.*)|furo|pdoc3?|towncrier|ruff"
    r"|black|isort|mypy|(based)?pyright|ty|pyrefly|pre-commit|prek|bandit|codespell|py(code|doc)style|pyflakes"
    r"|yapf|autopep8|twine|tox|nox|bump.*version|ipython|ipdb|ipykernel|check-manifest|codecov|coveralls"
)
_AUTOMATION = ("Makefile", "justfile", "Justfile", "noxfile.py", "tox.ini")


@dataclass(frozen=True)
class Needs:
    extras: list[str]
    groups: list[str]
    files: list[str]  # of requirements
    requirements: list[str]
    env: dict[str, str]


def find_needs(project: Project, manifest: Manifest, imports: set[str], plugins: list[str]) -> Needs:
    from_tox = tox.setting(project, "deps")
    extras = [*filter(_TESTS.fullmatch, manifest.extras), *_names(project, "extras")]
    groups = [*filter(_TESTS.fullmatch, manifest.groups), *_names(project, "dependency_groups")]
    files = [path for path in manifest.files if _TESTS.fullmatch(_purpose(path))]
    files += [found[1] for line in from_tox if (found := re.fullmatch(r"-r\s*(?:\./)?(\S+)", line))]
    lines = [*from_tox]
    if not (extras or groups or files):
        extras = [*filter(_DEVELOPMENT.fullmatch, manifest.extras)]
        files = [path for path in manifest.files if _DEVELOPMENT.fullmatch(_purpose(path))]
    files = [*filter(project.first, ["requirements.txt", *files])]
    groups = [name for name in dict.fromkeys(groups) if name in manifest.groups]
    groups = groups or [*filter(_DEVELOPMENT.fullmatch, manifest.groups)]
    lines += [line for name in groups for line in manifest.groups[name]]
    extras += [*_automated_extras(project, manifest), *_own_extras(manifest, lines)]

    # A list that holds linters or the docs' tools is spelt out without them.
    lists = {f"[{name}]": list(_extra(manifest, name)) for name in extras if name in manifest.extras}
    lists |= {path: list(included(manifest, path)) for path in files}
    mixed = [key for key, listed in lists.items() if any(map(_is_tool, listed))]
    lines += [line for key in mixed for line in lists.pop(key)]
    if not manifest.packaged:
        lines += manifest.dependencies
        lines += [line for key in [*lists] if key not in files for line in lists.pop(key)]
    lines = [line for line in lines if name_of(line) not in ("", manifest.name) and not _is_tool(line)]

    have = {name_of(line) for listed in (lines, manifest.dependencies, *lists.values()) for line in listed}
    wanted = [*map(manifest.provider, sorted(imports)), *(manifest.declared(p) or p for p in plugins)]
    lines += [line for line in wanted if line and name_of(line) not in {*have, manifest.name}]
    return Needs(
        extras=[key[1:-1] for key in lists if key not in files],
        groups=groups,
        files=[key for key in lists if key in files],
        requirements=list(dict.fromkeys(lines)),
        env=dict(_variables(project)),
    )


def _is_tool(requirement: str) -> bool:
    return bool(_TOOLS.fullmatch(name_of(requirement)))


def _names(project: Project, key: str) -> list[str]:
    return [normal(name) for line in tox.setting(project, key) for name in re.findall(r"[\w.-]+", line)]


def _purpose(path: str) -> str:
    """`test` for requirements-test.txt, requirements/test.txt and test/requirements.txt."""
    return "-".join(word for word in re.split(r"[-_./]", path) if word not in ("requirements", "txt"))


def _own_extras(manifest: Manifest, lines: Iterable[str]) -> Iterator[str]:
    """The extras in lines such as `.[fast]`, by which a project requires itself."""
    for line in lines:
        found = re.match(r"(?:-e\s*)?([\w.-]+)\[(.+?)\]", line)
        if found and (found[1] == "." or normal(found[1]) == manifest.name):
            yield from (normal(name.strip()) for name in found[2].split(","))


def _extra(manifest: Manifest, name: str, seen: tuple[str, ...] = ()) -> Iterator[str]:
    lines = [] if name in seen else manifest.extras.get(name, [])
    yield from lines
    for other in _own_extras(manifest, lines):
        yield from _extra(manifest, other, (*seen, name))


def _automated_extras(project: Project, manifest: Manifest) -> list[str]:
    """The extras that the project's own tasks install for the tests."""
    text = project.text(*_AUTOMATION)
    names: list[str] = []
    if re.search(r"--all-extras.*\bpytest", text):
        names += manifest.extras
    for listed in re.findall(r"\.\[([\w, -]+)\]", text):
        together = [normal(name.strip()) for name in listed.split(",")]
        if any(map(_TESTS.fullmatch, together)):
            names += together
    return [name for name in names if not _ASIDE.fullmatch(name)]


def _variables(project: Project) -> Iterator[tuple[str, str]]:
    for line in tox.setting(project, "setenv", "set_env"):
        found = re.fullmatch(r"([A-Za-z_]\w*)\s*=\s*(.*)", line)
        # These are for coverage, installers and debugging, and would also apply to the benchmarks.
        if found and not re.match(
            r"COV|PIP_|UV_|PYTHON|PYTEST_|AUTORESEARCH_|.*(PATH|FLAGS|HOME)$", found[1]
        ):
            yield found[1], found[2]
