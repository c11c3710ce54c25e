import json
import os

import pytest

from autoresearch_action.config import Config
from autoresearch_action.config.file_roles import FileRoles
from autoresearch_action.gates.paths import check_gates
from autoresearch_action.source.git import Change, Entry, changes, git
from autoresearch_action.verdict import Halt
from tests.repos import Repo

OLD, NEW = Entry("100644", "a"), Entry("100644", "b")


def added(path):
    return Change(path, None, NEW)


def edited(path):
    return Change(path, OLD, NEW)


def failure(*changed, **keys):
    config = Config(**{"scope": ["**"], "frozen": ["tests/**"], "benchmarks": [{"run": "x"}], **keys})
    try:
        check_gates(list(changed), FileRoles(config, lambda: ["src/product.py"]))
    except Halt as halt:
        return halt.verdict
    return None


IN_ORDER = [
    ("config_changed", edited(".autoresearch/config.yaml")),
    ("config_changed", added(".github/workflows/x.yml")),
    ("config_changed", Change("program.md", OLD, None)),
    ("config_changed", added(".GitHub/x")),
    ("config_changed", added(".git\u200chub./x")),
    ("symlink_swap", Change("src/a", OLD, Entry("120000", "b"))),
    ("symlink_swap", Change("src/b", Entry("120000", "b"), NEW)),
    ("symlink_swap", Change("src/m", None, Entry("160000", "b"))),
    ("frozen_modified", edited("tests/ü x.py")),
    ("frozen_modified", Change("tests/run.sh", OLD, Entry("100755", "a"))),
    ("new_frozen_file", added("tests/b.py")),
    ("new_frozen_file", added("TESTS/b.py")),
    ("missing_frozen_file", Change("tests/c.py", OLD, None)),
    ("dependency_changed", edited("pyproject.toml")),
    ("scope_violation", edited("README.md")),
]


@pytest.mark.parametrize("first", range(len(IN_ORDER)))
def test_the_first_gate_that_fails_gives_the_reason(first):
    reason, change = IN_ORDER[first]
    assert failure(change, scope="src/**").reason == reason
    verdict = failure(*(change for _, change in reversed(IN_ORDER[first:])), scope="src/**")
    assert (verdict.status, verdict.reason) == ("FAIL", reason)


DEPENDENCIES = """
    src/conftest.py src/ConfTest.py src/sitecustomize/__init__.py usercustomize.abi3.so
    x.pth src/__pycache__/a.cpython-311.pyc a.pyc src/a.egg-info/entry_points.txt a-1.dist-info/RECORD
    .venv/bin/python env/lib/python3.11/site-packages/a.py web/node_modules/a/index.js requirements-dev.txt
    pytest.ini vitest.config.ts src/.gitattributes .gitmodules build.rs .cargo/config.toml Cargo.lock go.mod
    pom.xml App/App.csproj Makefile src/pytest.py pluggy/__init__.py lib/unittest/__main__.py json.py
    random.cpython-311-x86_64-linux-gnu.so
"""
ORDINARY = """
    src/words.py words.py src/pkg/json.py src/pkg/setup_tools.py src/requirements.py src/vendor/fast.py
    docs/program.md src/github/a.py .gitignore src/venv_tools.py src/a..b src/config.toml src/main.rs
"""


@pytest.mark.parametrize("path", DEPENDENCIES.split())
def test_dependencies_and_hooks_fail_inside_the_scope(path):
    assert failure(added(path)).reason == "dependency_changed"


def test_ordinary_changes_pass():
    assert failure(*map(added, ORDINARY.split()), Change("link", Entry("120000", "a"), None)) is None
    assert failure(edited("src/Latest.java"), edited("queue.py"), frozen="*Test.java") is None


def test_unfreeze_exempts_from_the_frozen_gates_only():
    assert failure(edited("tests/a.py"), unfreeze="tests/a.py") is None
    assert failure(edited("tests/a.py"), unfreeze="tests/a.py", scope="src").reason == "scope_violation"
    assert failure(edited("tests/conftest.py"), unfreeze="tests/conftest.py").reason == "dependency_changed"


def test_a_build_script_is_released_by_its_exact_path():
    assert failure(edited("Makefile"), unfreeze="Makefile") is None
    assert failure(edited("Makefile"), unfreeze="**").reason == "dependency_changed"


def test_patterns_may_exclude():
    assert failure(edited("src/api.py"), scope=["./src/**", "!src/api.py"]).reason == "scope_violation"
    assert failure(edited("src/b.py"), scope=["./src/**", "!src/api.py"]) is None


@pytest.mark.parametrize(
    "names", [[b".."], [b"."], [b".git"], [b".GIT "], [b"git~1"], [b"..\\x"], [b"a\nb"], [b"a", b"a"]]
)
def test_crafted_trees_fail(tmp_path, names):
    repo = Repo.create(tmp_path, {"kept": ""})
    blob = bytes.fromhex(repo.git("rev-parse", "HEAD:kept"))
    data = b"".join(b"100644 %b\0%b" % (name, blob) for name in names)
    tree = git(repo.path, "hash-object", "-w", "-t", "tree", "--literally", "--stdin", input=data)
    assert failure(*changes(repo.path, "HEAD", tree.decode().strip())).reason == "scope_violation"


def test_the_verdict_stays_small_and_valid_whatever_the_names():
    verdict = failure(*(added(os.fsdecode(b"\xff%d" % n) + "x" * 999) for n in range(500)), scope="src")
    assert "and 497 more" in verdict.message
    assert len(verdict.message) < 1500
    assert len(json.loads(verdict.model_dump_json())["annotations"]) == 50
