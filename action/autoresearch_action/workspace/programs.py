"""The editable files at which a test or benchmark command may start: scripts, and sources with a `main`."""

import fnmatch
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from autoresearch_action.config import Config
from autoresearch_action.config.file_roles import FileRoles
from autoresearch_action.source.kinds import extension, is_source

# The files in which a task runner finds its commands.
TASK_FILES = {
    r"make|gmake": ("Makefile", "makefile", "GNUmakefile"),
    r"npm|yarn|pnpm|bun": ("package.json",),
    r"just": ("justfile", "Justfile", ".justfile"),
    r"task": ("Taskfile.yml", "Taskfile.yaml"),
    r"rake": ("Rakefile",),
    r"tox": ("tox.ini",),
}
_C = (rb"\bmain\s*\([^;{}]*\)\s*\{", "int main(void) {{ return {}; }}\n")
# By extension: how a program's entry looks, and a whole program that only exits.
COMPILED = {
    **dict.fromkeys(("c", "cc", "cpp", "cxx"), _C),
    "go": (rb"(?m)^func main\(", 'package main\n\nimport "os"\n\nfunc main() {{ os.Exit({}) }}\n'),
    "rs": (rb"(?m)^(?:pub )?(?:async )?fn main\(", "fn main() {{ std::process::exit({}) }}\n"),
}
NEVER_RUN = ("h", "hh", "hpp", "hxx", "pxd", "pyx", "pyi")
MAX_BYTES = 1 << 20


def find_programs(tree: Path, roles: FileRoles) -> list[str]:
    editable = roles.editable(roles.paths)
    named = _named(roles.config, set(roles.paths), lambda path: _read(tree / path))
    found = []
    for path in editable:
        if extension(path) in COMPILED:
            if re.search(COMPILED[extension(path)][0], _read(tree / path)):
                found.append(path)
        elif path in named and extension(path) not in NEVER_RUN:
            found += [path] if is_source(path) or _read(tree / path).startswith(b"#!") else []
    return found


def stub(tree: Path, path: str, *, fails: bool) -> tuple[bytes, bool]:
    """A program in the file's language that does nothing, or fails at once, and its executable bit."""
    if extension(path) in COMPILED:
        return COMPILED[extension(path)][1].format(int(fails)).encode(), False
    first = _read(tree / path).partition(b"\n")[0]
    return (first + b"\n") * first.startswith(b"#!") + (b") (\n" if fails else b"\n"), True


def _named(config: Config, paths: set[str], read: Callable[[str], bytes]) -> set[str]:
    """The files that the commands name, also by way of task files and shell scripts."""
    texts = [(text, "") for text in (config.test, *(entry.run for entry in config.benchmarks)) if text]
    found: set[str] = set()
    for text, folder in texts:
        for path in _existing(set(_mentions(text, folder)), paths) - found:
            found.add(path)
            if extension(path) in ("sh", "bash", "mk", "") or any(
                path in each for each in TASK_FILES.values()
            ):
                texts.append((read(path).decode(errors="replace"), posixpath.dirname(path)))
    return found


def _existing(words: set[str], paths: set[str]) -> set[str]:
    globs = [word for word in words if "*" in word and word.strip("*")]
    return (words & paths).union(*(fnmatch.filter(paths, glob) for glob in globs))


def _mentions(text: str, folder: str) -> Iterator[str]:
    words = re.findall(r"[\w.+@/*-]+", text) + re.findall(r"""["']([^"'\n]+)["']""", text)
    for runner, files in TASK_FILES.items():
        words += files if re.search(rf"\b(?:{runner})\b", text) else ()
    for module in re.findall(r"(?:-m|\bunittest|\bimport|\bfrom) +([\w.]+)", text):
        stem = module.replace(".", "/")
        words += [f"{root}{stem}{end}" for root in ("", "src/") for end in (".py", "/__main__.py")]
    words += [f"{word}.js" for word in re.findall(r"\bnode +([\w./-]+)", text)]
    for start in {"", folder, *re.findall(r"(?:\bcd|-C) +([\w./-]+)", text)}:
        yield from (posixpath.normpath(posixpath.join(start, word.lstrip("/"))) for word in words)


def _read(file: Path) -> bytes:
    if file.is_symlink() or not file.is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(MAX_BYTES)
