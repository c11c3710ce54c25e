"""What a JavaScript or TypeScript file loads, as far as its text shows."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from autoresearch_app.onboarding.project import Project

EXTENSIONS = ("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx")
CODE = tuple(f"*.{extension}" for extension in EXTENSIONS)
SPECIFIER = re.compile(r"""(?:\bfrom|\bimport|\b(?:require|import)\s*\()\s*["']([^"'\n]+)["']""")


def specifiers(text: str) -> list[str]:
    return SPECIFIER.findall(text)


def resolve(project: Project, importer: str, specifier: str) -> str | None:
    """The committed file that a relative path names. TypeScript is imported by the name of its output."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
    stems = (path, re.sub(r"\.[cm]?jsx?$", "", path), f"{path}/index".removeprefix("./"))
    return project.first(path, *(f"{stem}.{each}" for stem in stems for each in (*EXTENSIONS, "json")))


def loads_built_files(project: Project, paths: Iterable[str]) -> bool:
    """Whether the files, or those that they load, load one of the project's that is not committed."""
    manifest = project.json("package.json")
    entries = [each for each in _entries(manifest.get("exports") or manifest.get("main")) if "*" not in each]
    seen, waiting = set[str](), {path for path in paths if path.endswith(EXTENSIONS)}
    while waiting:
        seen |= waiting
        loaded: set[str | None] = set()
        for path, text in project.texts(*waiting).items():
            for specifier in specifiers(text):
                is_root = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier)) == "."
                if entries and (is_root or specifier == manifest.get("name")):
                    loaded |= {resolve(project, "package.json", entry) for entry in entries}
                elif specifier.startswith("."):
                    loaded.add(resolve(project, path, specifier))
        if None in loaded or any(path and path.startswith(("dist/", "out/")) for path in loaded):
            return True
        waiting = {path for path in loaded if path and path.endswith(EXTENSIONS)} - seen
    return False


def _entries(exports: object) -> Iterator[str]:
    if isinstance(exports, str):
        yield exports
    elif isinstance(exports, dict):
        for condition, inner in exports.items():
            yield from () if condition == "types" else _entries(inner)
