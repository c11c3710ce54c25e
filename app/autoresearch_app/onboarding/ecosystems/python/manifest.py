"""The dependencies that a Python project declares, whichever tool it declares them for."""

import ast
import configparser
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from autoresearch_app.onboarding.project import Project
from autoresearch_app.run.errors import UserError

REQUIREMENTS = ("*requirements*.txt", "**/requirements/*.txt")
_NAME = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@])")

Lists = dict[str, list[str]]


@dataclass(frozen=True)
class Manifest:
    name: str
    packaged: bool  # it can be installed
    python: str  # the versions that it allows
    dependencies: list[str]
    extras: Lists
    groups: Lists
    files: Lists  # what each requirements file itself names
    build_requires: list[str]
    tool: dict[str, Any]

    def declared(self, name: str) -> str | None:
        """The project's own requirement for a package."""
        lists = (self.dependencies, *self.groups.values(), *self.extras.values(), *self.files.values())
        return next((line for lines in lists for line in lines if name_of(line) == name), None)

    def provider(self, module: str) -> str | None:
        """The declared requirement that is named like a module."""
        name = normal(module)
        spellings = (name, f"py{name}", f"python-{name}", f"{name}-py", f"{name}s")
        return next(filter(None, map(self.declared, spellings)), None)


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def name_of(requirement: str) -> str:
    """Empty for a path, an address or an option."""
    found = _NAME.match(requirement)
    return normal(found[1]) if found else ""


def lines_of(text: str) -> list[str]:
    """Without comments, hashes, blank lines and continuations."""
    lines = text.replace("\r\n", "\n").replace("\\\n", " ").splitlines()
    return [kept for line in lines if (kept := re.sub(r"(^|\s)(#|--hash).*", "", line).strip())]


def read_ini(project: Project, path: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(project.text(path), path)
    except configparser.Error as error:
        raise UserError(f"{path} cannot be read: {error}. Fix it and commit.") from None
    return {name: dict(parser[name]) for name in parser.sections()}


def strings(value: object) -> list[str]:
    if isinstance(value, str):
        return lines_of(value)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | tuple) else []


def read_manifest(project: Project) -> Manifest:
    toml, cfg, call = project.toml("pyproject.toml"), read_ini(project, "setup.cfg"), _setup_call(project)
    table, tool = toml.get("project", {}), toml.get("tool", {})
    poetry, uv = tool.get("poetry", {}), tool.get("uv", {})
    options = cfg.get("options", {}) | call
    from_files = tool.get("setuptools", {}).get("dynamic", {}).get("optional-dependencies", {})
    extras = {
        **cfg.get("options.extras_require", {}),
        **call.get("extras_require", {}),
        **{name: project.text(*strings(source.get("file"))) for name, source in from_files.items()},
        **poetry.get("extras", {}),
        **table.get("optional-dependencies", {}),
    }
    groups: Lists = {}
    for name, requirements in _groups(toml, options):
        if requirements:
            groups.setdefault(normal(name), []).extend(requirements)
    installable = bool(table or poetry or "build-system" in toml or project.first("setup.py"))
    has_backend = "build-system" in toml or project.first("setup.py")
    application = not has_backend and (
        project.first("uv.lock") or not project.files("/*/**/*.py", "!/test*/**")
    )
    return Manifest(
        name=normal(str(table.get("name") or poetry.get("name") or cfg.get("metadata", {}).get("name", ""))),
        packaged=installable and bool(uv.get("package", poetry.get("package-mode", not application))),
        python=str(table.get("requires-python") or options.get("python_requires") or ""),
        dependencies=[
            *strings(table.get("dependencies")),
            *strings(options.get("install_requires")),
            *_poetry(poetry.get("dependencies", {})),
        ],
        extras={normal(name): strings(value) for name, value in extras.items()},
        groups=groups,
        files={
            path: lines_of(text)
            for path, text in project.texts(*sorted(project.files(*REQUIREMENTS), key=_depth)).items()
        },
        build_requires=strings(toml.get("build-system", {}).get("requires")) or ["setuptools"],
        tool=tool,
    )


def included(manifest: Manifest, path: str, seen: Iterable[str] = ()) -> Iterator[str]:
    """The lines of a requirements file, with those of the files that it includes."""
    seen = {*seen, path}
    for line in manifest.files.get(path, []):
        if other := re.fullmatch(r"(?:-r|--requirement)[ =]*(\S+)", line):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), other[1]))
            if target not in seen:
                yield from included(manifest, target, seen)
        else:
            yield line


def _depth(path: str) -> int:
    return path.count("/")


def _groups(toml: dict[str, Any], options: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    standard, tool = toml.get("dependency-groups", {}), toml.get("tool", {})
    poetry = tool.get("poetry", {})
    yield from ((name, list(_group(standard, name))) for name in standard)
    yield from ((n, list(_poetry(g.get("dependencies", {})))) for n, g in poetry.get("group", {}).items())
    yield "dev", list(_poetry(poetry.get("dev-dependencies", {})))
    yield "dev", strings(tool.get("uv", {}).get("dev-dependencies"))
    yield from ((name, strings(v)) for name, v in tool.get("pdm", {}).get("dev-dependencies", {}).items())
    for name, env in tool.get("hatch", {}).get("envs", {}).items():
        listed = strings(env.get("dependencies")) + strings(env.get("extra-dependencies"))
        yield {"default": "dev", "hatch-test": "test"}.get(name, name), listed
    yield "test", strings(options.get("tests_require"))


def _group(groups: dict[str, Any], name: str) -> Iterator[str]:
    others = {other: items for other, items in groups.items() if other != name}
    for item in groups.get(name, []):
        yield from [item] if isinstance(item, str) else _group(others, item.get("include-group", ""))


def _poetry(dependencies: dict[str, Any]) -> Iterator[str]:
    for name, value in dependencies.items():
        details = {"version": value} if isinstance(value, str) else value if isinstance(value, dict) else {}
        if name == "python" or details.get("optional") or "<" in details.get("python", ""):
            continue
        extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
        marker = f"; {details['markers']}" if "markers" in details else ""
        yield f"{name}{extras}{_specifier(details.get('version', '*'))}{marker}"


def _specifier(version: str) -> str:
    """Poetry's `^1.2` and `~1.2` in the standard spelling."""
    if short := re.fullmatch(r"([\^~])\s*(\d+(?:\.\d+)*)", version):
        parts = short[2].split(".")
        nonzero = next((index for index, part in enumerate(parts) if int(part)), len(parts) - 1)
        fixed = parts[: nonzero + 1 if short[1] == "^" else 2]
        return f">={short[2]},=={'.'.join(fixed)}.*"
    if re.fullmatch(r"\d[\w.*]*", version):
        return f"=={version}"
    return version if re.fullmatch(r"([<>=!~]=?\s*\d[\w.*]*,?\s*)+", version) else ""


def _setup_call(project: Project) -> dict[str, Any]:
    """The keyword arguments in setup.py, as far as they can be read without running it."""
    try:
        nodes = list(ast.walk(ast.parse(project.text("setup.py"))))
    except (SyntaxError, ValueError):
        return {}
    assigned = (node for node in nodes if isinstance(node, ast.Assign))
    variables = {ast.unparse(node.targets[0]): node.value for node in assigned}
    found = {n.arg: _value(n.value, variables) for n in nodes if isinstance(n, ast.keyword) and n.arg}
    if not isinstance(found.get("extras_require"), dict):
        found["extras_require"] = {}
    return found


def _value(node: ast.expr | None, variables: dict[str, ast.expr]) -> Any:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Name(id=name):
            return _value(variables.get(name), {key: v for key, v in variables.items() if key != name})
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item, variables) for item in items]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {str(_value(key, variables)): _value(value, variables) for key, value in pairs}
    return None
