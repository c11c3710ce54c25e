import os

import pytest

from autoresearch_app.onboarding.ecosystems.python.installation import DEFINE_ADD, PINS
from autoresearch_app.onboarding.tooling import Kind
from tests.app.onboarding.ecosystems.commands import run

BASE = {
    "pyproject.toml": "[project]\nname = 'words'\n",
    "words/__init__.py": "",
    "tests/test_words.py": "import words",
}
FIXTURE = "def test_count(benchmark): ...\n"
MAIN = "if __name__ == '__main__': ...\n"


def manifest(text):
    return {"pyproject.toml": BASE["pyproject.toml"] + text}


@pytest.fixture
def python(toolings_of):
    return lambda files: toolings_of(BASE | files)["Python"]


INSTALLS = {
    "an extra, and no other": (
        manifest("optional-dependencies = {testing = ['a'], docs = ['b'], dev = ['c']}"),
        "add -e '.[testing]' pytest",
    ),
    "development, less the tools": (
        manifest("optional-dependencies = {dev = ['a', 'ruff', 'sphinx-rtd-theme', 'types-a']}"),
        "add -e . a pytest",
    ),
    "a group that names the project": (
        manifest(
            "optional-dependencies.fast = ['a']\n[dependency-groups]\ntest = ['Words[fast]', 'pytest>8']"
        ),
        "add -e '.[fast]' 'pytest>8'",
    ),
    "what a test imports": (
        manifest("optional-dependencies = {x = ['PyYAML>5'], y = ['b']}")
        | {"tests/test_x.py": "import yaml"},
        "add -e . 'PyYAML>5' pytest",
    ),
    "requirements files": (
        {
            "requirements/test.txt": "-r base.txt",
            "requirements/base.txt": "pytest==8",
            "docs/requirements.txt": "",
        },
        "add -r requirements/test.txt && add -e .",
    ),
    "a requirements file with linters": (
        {"requirements-dev.txt": "a==1 \\\r\n  --hash=sha256:0\r\nflake8  # style\r\n"},
        "add -e . a==1 pytest",
    ),
    "tox": (
        manifest("optional-dependencies = {x = ['a'], y = ['b']}")
        | {
            "ci/more.txt": "",
            "tox.ini": "[base]\ndeps = c\n[testenv]\ndeps =\n {[base]deps}\n -r{toxinidir}/ci/more.txt\n"
            " old: d\n tests: e\n[testenv:py{311,312}]\nextras = x\n[testenv:docs]\nextras = y\n",
        },
        "add -r ci/more.txt && add -e '.[x]' c e pytest",
    ),
    "tox in TOML": (manifest("[tool.tox.env_run_base]\ndeps = ['a']"), "add -e . a pytest"),
    "setup.py": (
        {"setup.py": "T = ['a']\nsetup(extras_require={'tests': T}, tests_require=['b', *more])"},
        "add -e '.[tests]' b pytest",
    ),
    "setup.cfg": ({"setup.cfg": "[options.extras_require]\ntest =\n  pytest\n"}, "add -e '.[test]'"),
    "plugins": (
        {"pytest.ini": "[pytest]\naddopts = -n auto --cov=words\nasyncio_mode = auto\n"},
        "add -e . pytest pytest-asyncio pytest-cov pytest-xdist",
    ),
    "poetry": (
        manifest("[tool.poetry.group.test.dependencies]\na = '^0.3.1'\nb = {version = '~2.1'}\nc = '*'")
        | {"poetry.lock": ""},
        f"{PINS} poetry.lock >.venv/locked.txt && "
        "add -c .venv/locked.txt -e . 'a>=0.3.1,==0.3.*' 'b>=2.1,==2.1.*' c pytest",
    ),
    "an application with uv.lock": (
        manifest("dependencies = ['a']") | {"uv.lock": ""},
        ".venv/bin/uv export -p .venv --frozen --no-hashes --no-emit-local --all-extras --all-groups "
        ">.venv/locked.txt && add -c .venv/locked.txt a pytest",
    ),
}


@pytest.mark.parametrize("case", INSTALLS)
def test_setup_installs_what_the_tests_need(python, case):
    files, expected = INSTALLS[case]
    assert python(files).setup.partition(f"{DEFINE_ADD} && ")[2] == expected


@pytest.mark.parametrize(
    ("settings", "uv_status", "asked"),
    [
        ("", 0, "uv"),
        ("", 1, "uv pip"),
        ("global.index-url='https://index.example/simple'", 0, "pip"),
        (":env:.no-index='1'", 0, "pip"),
    ],
)
def test_uv_is_not_asked_where_only_pip_knows_the_index(tmp_path, settings, uv_status, asked):
    programs = {
        "uv": f"echo uv; exit {uv_status}",
        "pip": f'[ $1 = config ] && echo "{settings}" || echo pip',
    }
    (tmp_path / ".venv/bin").mkdir(parents=True)
    for name, text in programs.items():
        (tmp_path / ".venv/bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        os.chmod(tmp_path / ".venv/bin" / name, 0o755)
    assert run(f"true && {DEFINE_ADD} && add a", tmp_path).split() == asked.split()


def test_a_lock_file_pins_what_it_has_one_version_of(tmp_path):
    packages = (("a", "1.0"), ("b", "1"), ("b", "2"))
    lock = "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in packages)
    (tmp_path / "poetry.lock").write_text(lock + '[metadata]\nlock-version = "2.1"\n')
    assert run(f"{PINS} poetry.lock", tmp_path) == "a==1.0\n"


def test_tox_gives_its_plain_variables(python):
    tox = "[testenv]\nsetenv =\n TZ = UTC\n A = {envtmpdir}\n COVERAGE_FILE = x\n PYTHONDEVMODE = 1\n"
    assert python({"tox.ini": tox}).env == {"TZ": "UTC"}


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        ({"setup.cfg": "[tool:pytest]\naddopts = --cache-clear --cov"}, "-q --cache-clear --no-cov"),
        ({"pytest.ini": "[pytest]\naddopts = -p no:cacheprovider"}, "pytest -q"),
        ({"bench/test_speed.py": FIXTURE}, "--benchmark-disable --ignore=bench"),
        ({"tests/test_b.py": FIXTURE, "requirements.txt": "pytest-codspeed"}, "--cache-clear"),
        ({"tests.py": "class A(unittest.TestCase): ..."}, "tests/test_words.py tests.py"),
        ({"tests/test_docs.py": "def load_tests(*_): ..."}, "-m unittest tests/test_docs.py"),
    ],
)
def test_the_test_command(python, files, ending):
    assert python(files).test.endswith(ending)


ASV = "class Suite:\n    def time_count(self): ...\n"
BENCHMARKS = {
    "any name": ({"speed.py": FIXTURE}, ["speed.py"]),
    "a bare marker": ({"a.py": "@pytest.mark.benchmark\ndef test_a(): ..."}, ["a.py"]),
    "a module's marker": ({"a.py": "pytestmark = [pytest.mark.benchmark()]"}, ["a.py"]),
    "asv": (
        {"x/asv.conf.json": '{\n// "benchmark_dir": "no",\n"benchmark_dir": "suite"}', "x/suite/a.py": ASV},
        ["x/suite"],
    ),
    "asv without settings": ({"benchmarks/a.py": ASV, "words/clock.py": ASV}, ["benchmarks/a.py"]),
    "pyperf": ({"tools/a.py": f"runner = pyperf.Runner()\n{MAIN}"}, ["tools/a.py"]),
    "a script": ({"benchmark/run.py": MAIN, "benchmark/data.py": ""}, [".venv/bin/python benchmark/run.py"]),
    "a module": ({"bench/run.py": f"from . import data\n{MAIN}"}, [".venv/bin/python -m bench.run"]),
    "rivals": (
        {
            "bench/own.py": f"import numpy\n{FIXTURE}",
            "bench/all.py": f"{FIXTURE}def other():\n    import first\n    from second import count\n",
            "bench/compare.py": f"import first\n{MAIN}",
        },
        ["bench/own.py"],
    ),
}


@pytest.mark.parametrize("case", BENCHMARKS)
def test_benchmarks_are_found(python, case):
    files, expected = BENCHMARKS[case]
    entries = [target.entry for target in python(files).targets if target.kind is Kind.BENCHMARK]
    assert [entry.get("pytest") or entry["run"] for entry in entries] == expected


def test_a_stray_c_file_is_no_extension(python):
    tooling = python({"tools/helper.c": ""})
    assert (tooling.build, tooling.sources) == (None, ["*.py"])


# Leaves the extension out where it does not compile, as setuptools does with an optional one.
BACKEND = """
import os, zipfile
def build_wheel(folder, *_, **__):
    print(file=open("builds", "a"))
    with zipfile.ZipFile(f"{folder}/words-1-py3-none-any.whl", "w") as wheel:
        if os.system("cc -shared -o made.so src/words/core.c") == 0:
            wheel.write("made.so", "words/core.so")
        wheel.write("src/words/__init__.py", "words/__init__.py")
        wheel.writestr("words-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: words\\nVersion: 1\\n")
        wheel.writestr("words-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("words-1.dist-info/RECORD", "")
    return "words-1-py3-none-any.whl"
"""
LOAD = "import ctypes; value = ctypes.CDLL(__path__[0] + '/core.so').value()"


@pytest.mark.slow
def test_an_extension_is_compiled_when_its_source_changes_and_loaded_from_the_tree(
    toolings_of, tree, monkeypatch
):
    backend = (
        "[build-system]\nrequires = ['pip']\nbuild-backend = 'backend'\nbackend-path = ['.']  # ext_modules"
    )
    sources = {"src/words/__init__.py": LOAD, "src/words/core.c": "int value(void) { return 1; }"}
    tooling = toolings_of(manifest(backend) | sources | {"backend.py": BACKEND})["Python"]
    assert tooling.sources == ["*.py", "*.c"]
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    run(tooling.setup.replace("install -q uv", "--version").replace(" pytest", ""), tree)

    def built():
        value = run(f"{tooling.build} && .venv/bin/python -Bc 'import words; print(words.value)'", tree)
        return int(value), len((tree / "builds").read_text())

    (tree / "src/words/__init__.py").write_text(f"{LOAD} + 10")
    assert built() == (11, 1)
    (tree / "src/words/core.c").write_text("int value(void) { return 2; }")
    assert built() == (12, 2)
    (tree / "src/words/core.c").unlink()
    with pytest.raises(AssertionError, match=r"core\.so"):
        built()


@pytest.mark.parametrize(
    ("others", "found"),
    [
        ({}, ["python:profiling/load.py"]),
        ({"profiling/__init__.py": ""}, []),
        ({"bench/count.py": MAIN}, ["python:bench/count.py"]),
    ],
)
def test_a_script_for_a_profiler_serves_where_there_is_no_other(python, others, found):
    tooling = python({"profiling/load.py": "import words\nfor _ in range(9): words.count()\n"} | others)
    assert [target.name for target in tooling.targets if target.kind is Kind.BENCHMARK] == found
