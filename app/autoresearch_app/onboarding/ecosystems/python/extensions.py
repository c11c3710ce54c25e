"""Whether a Python project compiles part of itself, from what, and with which tools."""

import posixpath
import re
from dataclasses import dataclass

from autoresearch_app.onboarding.ecosystems.python.manifest import Manifest, name_of
from autoresearch_app.onboarding.ecosystems.python.modules import Modules
from autoresearch_app.onboarding.project import Project

_ENDINGS = "pyx pxd pxi c h cc cpp cxx hpp hh inc rs f f90"
_COMPILES = r"ext[-_]modules|cffi_modules|Extension\(|cythonize|maturin|setuptools.rust|mesonpy|scikit.build"
# What a backend only asks for once it runs.
_ALSO = {
    "meson-python": ["ninja", "patchelf"],
    "scikit-build-core": ["cmake", "ninja"],
    "setuptools": ["wheel"],
}


@dataclass(frozen=True)
class Extensions:
    sources: list[str]  # patterns of the files that are compiled
    root: str  # the folder that holds the packages
    requires: list[str]
    programs: list[str]


def find(project: Project, manifest: Manifest, modules: Modules) -> Extensions | None:
    patterns = [f"*.{ending}" for ending in _ENDINGS.split()]
    sources = [pattern for pattern in patterns if project.files(pattern, "!/doc*/**", "!/example*/**")]
    tools = [name_of(line) for line in manifest.build_requires]
    from_python = "mypy" in tools or (
        "cython" in tools
        and ("*.pyx" not in sources or any(project.first(f"{p[:-3]}py") for p in project.files("*.pxd")))
    )
    declared = re.search(_COMPILES, project.text("setup.py", "pyproject.toml", "build.py"))
    if not manifest.packaged or not (from_python or "*.pyx" in sources or (sources and declared)):
        return None
    requires = [*manifest.build_requires, *(other for tool in tools for other in _ALSO.get(tool, []))]
    if "*.pyx" in sources and "cython" not in tools:
        requires.append(manifest.declared("cython") or "cython")
    return Extensions(
        sources=sources + ["*.py"] * from_python,
        root=_root(manifest, modules),
        requires=requires,
        programs=["cargo" if "*.rs" in sources else "cc"],
    )


def _root(manifest: Manifest, modules: Modules) -> str:
    packages = [posixpath.dirname(path) for path in modules.containing("", "__init__.py")]
    own = [path for path in packages if posixpath.basename(path).lower() == manifest.name.replace("-", "_")]
    if own:
        return posixpath.dirname(min(own, key=len)) or "."
    usual = (name for name in ("src", "python", "lib") if modules.containing("", f"/{name}/"))
    return next((name for name in usual if name not in packages), ".")
