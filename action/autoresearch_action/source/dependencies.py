"""The files that decide what is installed, or that tools load unasked, in the common ecosystems.

Names are in lower case. A pattern matches at any depth, and one with a slash matches the end of the path.
"""

import re
import sys

_MANIFESTS = """
    pyproject.toml setup.cfg requirements*.txt requirements*.in *-requirements.txt *_requirements.txt
    requirements/*.txt requirements/*.in constraints.txt pipfile pipfile.lock poetry.lock poetry.toml pdm.lock
    uv.lock uv.toml pylock.toml pylock.*.toml pixi.toml pixi.lock environment.yml environment.yaml
    conda-lock.yml pip.conf .python-version
    package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock
    bun.lockb bunfig.toml deno.json deno.jsonc deno.lock .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .pnp.*
    .nvmrc .node-version
    go.mod go.sum go.work go.work.sum vendor/modules.txt
    cargo.toml cargo.lock rust-toolchain rust-toolchain.toml .cargo-checksum.json
    pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts gradle.properties
    gradle.lockfile *.versions.toml gradlew gradlew.bat mvnw mvnw.cmd build.sbt
    *.csproj *.fsproj *.vbproj *.sln *.slnx directory.build.* directory.packages.props nuget.config
    packages.config packages.lock.json global.json
    conanfile.txt conanfile.py conan.lock vcpkg.json vcpkg-configuration.json module.bazel module.bazel.lock
    workspace.bazel
    gemfile gemfile.lock *.gemspec composer.json composer.lock mix.exs mix.lock package.swift package.resolved
    pubspec.yaml pubspec.lock *.cabal cabal.project stack.yaml build.zig.zon
    flake.nix flake.lock .tool-versions mise.toml .mise.toml
"""
_HOOKS = """
    conftest.py sitecustomize.py usercustomize.py sitecustomize.*so usercustomize.*so sitecustomize.*pyd
    usercustomize.*pyd *.pth *.pyc *.pyo *.egg-link pyvenv.cfg pytest.ini .pytest.ini pytest.toml .pytest.toml
    tox.ini tox.toml noxfile.py .coveragerc
    jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.* .mocharc.* karma.conf.*
    ava.config.* playwright.config.*
    junit-platform.properties testng.xml *.runsettings xunit.runner.json nextest.toml .rspec phpunit.xml
    phpunit.xml.dist
    .gitattributes .gitmodules .lfsconfig .envrc .pre-commit-config.yaml
"""
_FOLDERS = """
    sitecustomize usercustomize __pycache__ __pypackages__ *.dist-info *.egg-info *.egg .venv site-packages
    dist-packages node_modules .yarn .cargo .mvn gradle/wrapper .bundle .husky .githooks
"""
# These can silence the tests too, but tuning them can be the very goal, so the owner may release them.
_BUILD_SCRIPTS = """
    makefile gnumakefile makefile.am configure.ac cmakelists.txt cmakepresets.json *.cmake *.mk meson.build
    build.bazel .bazelrc justfile rakefile build.rs build.zig setup.py binding.gyp
    vite.config.* babel.config.* .babelrc .swcrc tsconfig.json
"""
_TEST_RUNNER = frozenset({"pytest", "_pytest", "pluggy", "unittest", "autoresearch_guest"})
_MODULE = re.compile(r"(src/|lib/)?(\w+)(?:/__init__|/__main__)?\.(?:py|(?:[\w-]+\.)?(?:so|pyd))")


class _Names:
    """Most patterns are plain endings, which are far quicker to test than a regular expression."""

    def __init__(self, text: str) -> None:
        patterns = [each[1:] if each.startswith("*") else "/" + each for each in text.split()]
        self._endings = tuple(each for each in patterns if "*" not in each)
        choices = (re.escape(each).replace(r"\*", "[^/]*") for each in patterns if "*" in each)
        self._rest = re.compile(f"(?:{'|'.join(choices) or '(?!)'})$")

    def match(self, path: str) -> bool:
        path = "/" + path
        return path.endswith(self._endings) or self._rest.search(path) is not None


_files = _Names(_MANIFESTS + _HOOKS)
_build_scripts = _Names(_BUILD_SCRIPTS)
_folders = re.compile("/(?:{})/".format("|".join(map(re.escape, _FOLDERS.split())).replace(r"\*", "[^/]*")))


def is_dependency(path: str) -> bool:
    """Whether the lower-case path is a manifest, a lock file, a tool's hook or an installed package."""
    return _files.match(path) or _folders.search("/" + path) is not None


def is_build_script(path: str) -> bool:
    return _build_scripts.match(path)


def shadowed_module(path: str) -> str | None:
    """The module of the test runner or the standard library that Python would find at this path first."""
    if match := _MODULE.fullmatch(path):
        folder, name = match.groups()
        if name in _TEST_RUNNER or (not folder and name in sys.stdlib_module_names):
            return name
    return None
