"""Which files belong to a toolchain, and the links on the way to them.

A folder's name proves nothing: dotfiles and projects have a `bin` and a `lib` too. An installation is known
by files that only its kind has, and only its kind's parts are shown. Of anything else, only the programs are.
"""

import contextlib
import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/sys", "/nix")))
_SYSTEM_NAMES = {path.name for path in SYSTEM}
ELF = b"\x7fELF"
LIBRARY = re.compile(r".+\.(so(\.[\d.]+)?|a|la|o|jar|pc)")

# The patterns that must all match in a folder, and the parts that are then shown.
KINDS = {
    "pyvenv.cfg": "pyvenv.cfg bin include share lib*/python* lib*/pypy* lib/*.so*",
    "lib*/py*/os.py": "include lib lib64",  # CPython, PyPy
    "conda-meta": ".",
    "shims versions": "bin libexec plugins shims version versions *env.d",  # pyenv, rbenv and their like
    "shims installs": "bin installs lib libexec plugins shims version.txt",  # asdf, mise
    "toolchains settings.toml": "toolchains settings.toml",  # rustup
    "lib/rustlib": "lib libexec",
    "lib/node_modules": "include/node lib/node_modules",
    "nvm.sh versions": "alias nvm.sh nvm-exec versions",
    "tools/image layout.v*": "bin layout.v* tools",  # Volta
    "global/*/node_modules": "global",  # pnpm
    ".tools/pnpm*": ".tools",
    "bin/yarn.js lib/cli.js": "bin lib package.json",
    "pkg/tool src/runtime": "VERSION api bin go.env lib misc pkg src",  # Go
    "release bin/java": "bin conf include jmods jre lib release",
    "boot/plexus-classworlds*": "bin boot conf lib",  # Maven
    "lib/gradle-launcher*.jar": "lib",
    "host/fxr": "dotnet host library-packs metadata packs sdk sdk-manifests shared templates tools",
    "lib/ruby/[0-9]*": "include lib",
    "Cellar opt": "Cellar Homebrew bin etc/ca-certificates etc/openssl* include lib opt sbin share",
    ".opam-switch": "bin lib libexec share",
    "zig lib/std": "lib",
}
MOST_LINKS = 40  # the kernel's limit


def needed(bins: Iterable[Path], named: Iterable[Path]) -> Iterator[Path]:
    """The programs in `bins`, those among `named`, and the installations that any of them lie in."""
    bins, named = list(bins), list(named)
    programs = [path for path in named if _is_program(path)]
    for folder in dict.fromkeys(bins):
        if is_system(_real(folder)):
            yield folder
        else:
            yield from _only(folder, _is_program)
    for folder in {*map(_real, bins)}:
        # A link, such as /usr/bin/go on GitHub's runners, may lead to an installation that is not on PATH.
        links = (entry for entry in _entries(folder) if os.path.islink(entry))
        programs += [link for link in links if not is_system(_real(link)) and _is_program(link)]
    above = {place.parent for place in map(_real, bins)} | {_real(path).parent.parent for path in programs}
    programs += [python for folder in above for python in _pythons_of(folder)]
    yield from programs
    yield from (path for path in named if is_system(_real(path)))

    places = {*map(_real, (*bins, *named, *programs))}
    places |= {link.parent for program in programs for link in links_to(program)}
    waiting = {folder for place in places for folder in (place, *place.parents)}
    prefixes = {folder.parent for folder in waiting if folder.name in ("bin", "sbin", "lib", "lib64")}
    for folder in waiting:
        if folder.name and not is_system(folder) and os.path.isdir(folder):
            parts = list(_known_parts(folder))
            if not parts and folder in prefixes:
                parts = list(_prefix_parts(folder))
            yield from parts
            if parts:
                yield from _only(folder / "bin", _is_program)
                other_names = (path for path in named if _real(path) == folder)  # JAVA_HOME may be a link
                yield from (name / part.relative_to(folder) for name in other_names for part in parts)


def libraries_in(folder: Path) -> list[Path]:
    return _only(folder, _is_library)


def is_system(path: Path) -> bool:
    return len(path.parts) > 1 and path.parts[1] in _SYSTEM_NAMES


def _known_parts(folder: Path) -> Iterator[Path]:
    in_tool_cache = os.path.exists(f"{folder}.complete")  # as GitHub's setup actions mark it
    if in_tool_cache or folder.name == "node_modules":
        yield folder
    for signs, parts in KINDS.items():
        if all(any(matches(folder, sign)) for sign in signs.split()):
            yield from matches(folder, parts)


def _prefix_parts(folder: Path) -> Iterator[Path]:
    """Of what `make install` or a vendor's archive leaves: compiled code, and no hidden file such as .git."""
    if folder.name == ".local" or any(entry.name.startswith(".") for entry in _entries(folder)):
        return
    programs = [entry for entry in _entries(folder / "bin") if _is_program(entry)]
    for program in programs:
        if _start(program) == ELF:
            yield from matches(
                folder, f"share/{glob.escape(program.name)} share/{glob.escape(program.name)}-[0-9]*"
            )
    compiled = any(map(_is_library, matches(folder, "lib*/* lib*/*/* lib*/*/*/* lib*/*/*/*/*")))
    if compiled and (programs or os.path.isdir(folder / "include")):
        yield from matches(folder, "include libexec nvvm targets *-linux-* *-none-*")
        for lib in matches(folder, "lib lib32 lib64"):
            yield from _only(lib, lambda entry: _is_library(entry) or os.path.isdir(entry))


def _pythons_of(folder: Path) -> list[Path]:
    """A virtual environment's Python is elsewhere. Where `python` is a copy, only the settings say where."""
    with contextlib.suppress(OSError):
        homes = re.findall(rb"(?m)^home *= *(/.*?)\s*$", (folder / "pyvenv.cfg").read_bytes())
        bins = (folder / "bin", *(Path(os.fsdecode(home)) for home in homes))
        return [path for each in bins for path in matches(each, "python python3") if _is_program(path)]
    return []


def matches(folder: Path, patterns: str) -> Iterator[Path]:
    return (folder / name for pattern in patterns.split() for name in glob.iglob(pattern, root_dir=folder))


def _only(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """The wanted entries. Where there are no others, the folder stands for them, which is one mount."""
    entries = _entries(folder)
    chosen = [entry for entry in entries if wanted(entry)]
    whole = chosen and all(os.path.islink(entry) for entry in {*entries} - {*chosen})
    return [folder, *filter(os.path.islink, chosen)] if whole else chosen


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and _start(path).startswith((ELF, b"#!"))


def _is_library(path: Path) -> bool:
    return bool(LIBRARY.fullmatch(path.name) and LIBRARY.fullmatch(_real(path).name)) and os.path.isfile(path)


def _start(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(ELF))
    return b""


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def links_to(path: Path) -> dict[Path, str]:
    """Each link that is followed to reach an absolute path: where it really is, and its relative target."""
    links: dict[Path, str] = {}
    here, ahead, followed = Path("/"), list(path.parts), 0
    while ahead and followed < MOST_LINKS:
        step = Path(os.path.normpath(here / ahead.pop(0)))
        if os.path.islink(step):
            target = step.readlink()
            links[step] = os.path.relpath(target, here) if target.is_absolute() else str(target)
            ahead[:0] = target.parts
            followed += 1
        else:
            here = step
    return links


def real_roots(paths: Iterable[Path]) -> list[Path]:
    """Where the paths lead, without those that are missing or lie inside another."""
    real = {Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}
    return sorted(path for path in real if real.isdisjoint(path.parents))
