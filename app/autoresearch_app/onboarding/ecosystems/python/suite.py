"""The test command. pytest also runs what was written for unittest, and names each test."""

import re
import shlex
from dataclasses import dataclass

from autoresearch_app.onboarding.ecosystems.python.benchmarks import FOLDERS, Found
from autoresearch_app.onboarding.ecosystems.python.installation import PYTHON
from autoresearch_app.onboarding.ecosystems.python.manifest import read_ini
from autoresearch_app.onboarding.ecosystems.python.modules import Modules
from autoresearch_app.onboarding.project import Project
from autoresearch_app.onboarding.tooling import chain

TESTS = ("test_*.py", "*_test.py")
NO_CACHE = "--cache-clear"
_ASIDE = (*FOLDERS, "doc", "docs", "example", "examples")
# What shows in pytest's settings that a plugin is needed.
_PLUGINS = {
    "pytest-asyncio": r"\basyncio[-_](mode|default)",
    "pytest-benchmark": r"--benchmark-",
    "pytest-codspeed": r"--codspeed",
    "pytest-cov": r"--(no-)?cov\b|\bpytest_cov\b",
    "pytest-django": r"(?i)django_settings_module|--(ds|reuse-db)\b",
    "pytest-doctestplus": r"doctest[-_]plus|--doctest-rst",
    "pytest-env": r"^env =",
    "pytest-instafail": r"--instafail",
    "pytest-mock": r"^mock_\w+ =",
    "pytest-randomly": r"--randomly-",
    "pytest-rerunfailures": r"--reruns",
    "pytest-socket": r"--(disable-socket|allow-hosts|allow-unix-socket)",
    "pytest-timeout": r"--timeout|^timeout =",
    "pytest-xdist": r"\s-n\s*(auto|logical|\d)|--(numprocesses|dist)\b",
}
_USES = {"pytest-asyncio": r"mark\.asyncio\b", "pytest-mock": r"def test\w*\([^)]*\bmocker\b"}


@dataclass(frozen=True)
class Suite:
    command: str | None
    files: list[str]
    support: list[str]  # the files, and what they may load
    plugins: list[str]


def find(project: Project, modules: Modules, benchmarks: Found) -> Suite:
    settings = _settings(project)
    text = "\n".join(f"{key} = {value}" for key, value in settings.items())
    usual = project.files(*settings.get("python_files", "").split() or TESTS)
    usual = [path for path in usual if path in modules.texts]
    cases = modules.containing(r"^class \w+\(.*TestCase\b", "test*.py", "/test/", "/tests/")
    unusual = [] if settings else [path for path in cases if path not in usual]
    everything = usual + unusual
    files = [path for path in everything if path.partition("/")[0] not in _ASIDE] or everything
    support = [
        *files,
        *modules.containing("", "/conftest.py", "/test/**/conftest.py", "/tests/**/conftest.py"),
    ]

    plugins = [name for name, sign in _PLUGINS.items() if re.search(sign, text, re.MULTILINE)]
    plugins += re.findall(r"[A-Za-z][\w-]+(?=[<>=!~\s]|$)", settings.get("required_plugins", ""))
    plugins += [name for name, sign in _USES.items() if modules.containing(sign, *TESTS)]
    plugins += _fixture_plugins(project) if benchmarks.uses_plugin else []

    words = [PYTHON, "-m", "pytest", "-q", *([] if "no:cacheprovider" in text else [NO_CACHE])]
    words += ["--no-cov"] * ("pytest-cov" in plugins)
    words += ["--benchmark-disable"] * ("pytest-benchmark" in plugins)
    if unusual:
        words += files
    elif "testpaths" not in settings:
        words += sorted({f"--ignore={path.partition('/')[0]}" for path in {*everything} - {*files}})
    # pytest does not call `load_tests`, by which unittest adds doctests and generated cases.
    loaders = [path for path in files if re.search(r"^def load_tests\(", modules.texts[path], re.MULTILINE)]
    loaded = shlex.join([PYTHON, "-m", "unittest", *loaders]) if loaders else None
    return Suite(chain(shlex.join(words), loaded) if files else None, files, support, ["pytest", *plugins])


def _fixture_plugins(project: Project) -> list[str]:
    """What provides the `benchmark` fixture. A project may use both."""
    places = ("/*.toml", "/*.txt", "/*.cfg", "/*.ini", "/setup.py", "/requirements/")
    names = ("pytest-benchmark", "pytest-codspeed")
    named = [name for name in names if project.containing(name.replace("-", "[-_]"), *places)]
    return named or ["pytest-benchmark"]


def _settings(project: Project) -> dict[str, str]:
    """From the first of the places in which pytest looks."""
    table = project.toml("pyproject.toml").get("tool", {}).get("pytest", {})
    found = (
        project.toml("pytest.toml").get("pytest")
        or read_ini(project, "pytest.ini").get("pytest")
        or table.get("ini_options", table)
        or read_ini(project, "tox.ini").get("pytest")
        or read_ini(project, "setup.cfg").get("tool:pytest", {})
    )
    return {key: " ".join(map(str, v)) if isinstance(v, list) else str(v) for key, v in found.items()}
