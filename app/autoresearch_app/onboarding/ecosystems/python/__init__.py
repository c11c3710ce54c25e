"""Python: set-up with uv, compiled extensions, pytest, benchmarks and Ruff."""

from autoresearch_app.onboarding.ecosystems.python import benchmarks, extensions, installation, suite
from autoresearch_app.onboarding.ecosystems.python.installation import PIP, PYTHON
from autoresearch_app.onboarding.ecosystems.python.manifest import read_manifest
from autoresearch_app.onboarding.ecosystems.python.modules import Modules
from autoresearch_app.onboarding.ecosystems.python.needs import find_needs
from autoresearch_app.onboarding.project import Project, literal
from autoresearch_app.onboarding.tooling import Kind, Tooling, counted, timed

SIGNS = ("/pyproject.toml", "/*.py", "/requirements*.txt", *suite.TESTS)
SETTINGS = ("conftest.py", "pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml", "ruff.toml", ".ruff.toml")
COUNT = f"{PYTHON} -c 'import json, sys; print(len(json.load(sys.stdin)))'"


def discover(project: Project) -> Tooling | None:
    if not project.files(*SIGNS) or not project.files("*.py"):
        return None
    manifest, modules = read_manifest(project), Modules.of(project)
    found = benchmarks.find(project, modules, manifest)
    tests = suite.find(project, modules, found)
    needs = find_needs(project, manifest, modules.required_by(tests.support + found.functions), tests.plugins)
    compiled = extensions.find(project, manifest, modules)

    targets = list(benchmarks.targets(found, modules, manifest))
    if tests.command:
        targets.append(timed("python:test", Kind.TEST_TIME, tests.command))
    if "ruff" in manifest.tool or project.first("ruff.toml", ".ruff.toml"):
        lint = f".venv/bin/ruff check --no-cache --ignore-noqa --exit-zero --output-format json . | {COUNT}"
        targets.append(counted("python:lint", Kind.LINT_COUNT, lint, setup=f"{PIP} install -q ruff"))
    return Tooling(
        name="Python",
        programs=["python3", *(compiled.programs if compiled else [])],
        sources=["*.py", *(compiled.sources if compiled else [])],
        targets=targets,
        frozen=[*suite.TESTS, *SETTINGS, *found.frozen, *map(literal, tests.files)],
        setup=installation.setup(project, manifest, needs, compiled),
        build=installation.build(compiled) if compiled else None,
        test=tests.command,
        env=needs.env | ({} if manifest.packaged else {"PYTHONPATH": ".:src"}),
        no_cache=[suite.NO_CACHE, "--no-cache"],
        activate=". .venv/bin/activate && ",
    )
