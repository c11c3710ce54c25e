"""What of the caller's machine a command gets to see: variables, and the folders of its toolchains."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from autoresearch_action.workspace.installations import is_system, libraries_in, needed

TOOLCHAIN_VARIABLES = re.compile(
    r"LANG|LC_\w+|TZ|LD_LIBRARY_PATH|PKG_CONFIG_PATH|CC|CXX|SDKROOT|DEVELOPER_DIR|GOROOT|GOTOOLCHAIN|CONDA_PREFIX"
    r"|(JAVA|JDK|M2|MAVEN|GRADLE|RUSTUP|VOLTA)_HOME|(DOTNET|PYENV|RBENV)_ROOT|(NVM|ASDF_DATA|MISE_DATA)_DIR"
    r"|PYENV_VERSION|RUSTUP_(TOOLCHAIN|AUTO_INSTALL)"
)
NETWORK_VARIABLES = re.compile(
    r"(?i:(https?|all|no)_proxy|npm_config_(registry|cafile))|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE"
    r"|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|GO(PROXY|SUMDB|NOSUMDB|PRIVATE)|CARGO_HTTP_\w+|CARGO_REGISTRIES_\w+_INDEX"
    r"|(PIP|UV)_((EXTRA_)?INDEX_URL|(DEFAULT_|NO_)?INDEX|FIND_LINKS|CERT|TRUSTED_HOST|NATIVE_TLS|DEFAULT_TIMEOUT)"
    r"|COREPACK_NPM_REGISTRY|YARN_(NPM_)?REGISTRY(_SERVER)?"
)
# Version managers look under the home folder, which is another one inside.
MANAGERS = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
}
INDEX_SETTINGS = (
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    ".config/uv/uv.toml",
    ".npmrc",
    ".cargo/config.toml",
    ".m2/settings.xml",
    ".nuget/NuGet/NuGet.Config",
)


@dataclass(frozen=True)
class View:
    env: dict[str, str]
    folders: list[Path]  # and files: shown read-only, under their own names, with what a link leads to


def toolchains(environ: Mapping[str, str], repository: Path, programs: Iterable[str] = ()) -> View:
    """The caller's toolchains. One inside the repository is left out: only committed bytes are judged."""
    home = Path.home()
    path = [Path(entry) for entry in environ.get("PATH", os.defpath).split(os.pathsep)]
    path = [entry for entry in path if entry.is_absolute() and not entry.resolve().is_relative_to(repository)]
    env = {"LANG": "C.UTF-8"}
    env |= {name: str(home / folder) for name, folder in MANAGERS.items() if (home / folder).is_dir()}
    env |= {name: value for name, value in environ.items() if TOOLCHAIN_VARIABLES.fullmatch(name)}
    named = list(_paths_in(env.values()))
    env["PATH"] = os.pathsep.join(map(str, dict.fromkeys(path)))

    own = [Path(sys.executable).resolve(), *(Path(name) for name in programs if name.startswith("/"))]
    shown = [Path(os.__file__).parent, *needed(bins=path, named=[*named, *own])]
    for name in ("LD_LIBRARY_PATH", "PKG_CONFIG_PATH"):
        shown += [file for folder in _paths_in([env.get(name, "")]) for file in libraries_in(folder)]
    return View(env, _outermost(shown, home, repository))


def network_settings(environ: Mapping[str, str], repository: Path) -> View:
    """What `setup` alone gets besides: proxies, certificates and package indexes."""
    env = {name: value for name, value in environ.items() if NETWORK_VARIABLES.fullmatch(name)}
    named = [*_paths_in(env.values()), Path("/etc/resolv.conf").resolve()]
    return View(env, _outermost(named, Path.home(), repository))


def _paths_in(values: Iterable[str]) -> Iterator[Path]:
    for value in values:
        for part in re.split(r"[:\s]", value.replace("file://", "")):
            if part.startswith("/") and not part.startswith("//"):
                yield Path(part)


def _outermost(paths: Iterable[Path], home: Path, repository: Path) -> list[Path]:
    """Without the home folder and the repository, and without what another of the paths shows."""
    kept: set[Path] = set()
    real_home = home.resolve()
    for path in sorted(set(paths)):
        real = Path(os.path.realpath(path))
        private = real_home.is_relative_to(real) or real.is_relative_to(repository)
        covered = all(is_system(each) or not kept.isdisjoint(each.parents) for each in (path, real))
        if os.path.exists(path) and not private and not covered:
            kept.add(path)
    return sorted(kept)
