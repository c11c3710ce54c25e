"""Suites that do not pass whole at the anchor."""

import sys

import pytest

from autoresearch_action.config import CONFIG_PATH
from tests.action.jobs import PYTHON, Project, outcome

pytestmark = pytest.mark.slow
WIN = {"src/size": "50"}
RED = """
    from src.code import N
    def test_needs_a_service(): raise ConnectionError
    def test_value(): assert N + 1 == 3
    def test_other(): pass
"""


def test_pytest_goes_on_past_what_is_set_aside_and_so_does_the_command(tmp_path):
    files = {"test_a.py": RED, "test_0.py": "raise OSError", "src/code.py": "N = 2"}
    files["pytest.ini"] = "[pytest]\naddopts = -x --benchmark-skip --benchmark-columns min\n"
    files["conftest.py"] = """
        def pytest_benchmark_update_json(config): pass
        def pytest_collection_modifyitems(config): assert config.getoption("--benchmark-skip")
    """
    test = f"{PYTHON} -m pytest -q && ! grep lint src/code.py"
    project = Project(tmp_path, files, test=test, mounts=[sys.prefix], waive=["source_used"])
    assert outcome(project.judge(WIN)) == "KEEP improved"
    assert "exited with status 1" in project.judge({**WIN, "src/code.py": "N = 2 # lint"}).message
    wrong = project.judge({**WIN, "src/code.py": "N = 4"})
    assert wrong.message == "The candidate's tests failed: test_a.py::test_value."
    assert "assert (4 + 1) == 3" in wrong.log
    assert "ConnectionError" not in wrong.log


@pytest.mark.parametrize("options", ["--cache-clear --lf", "-n 1"])
def test_a_file_that_cannot_be_collected_is_set_aside_with_its_missing_module(tmp_path, options):
    files = {"test_a.py": RED, "test_b.py": "import not_installed", "src/code.py": "N = 2"}
    files["pytest.ini"] = f"[pytest]\naddopts = {options}\n"
    project = Project(tmp_path, files, test=f"{PYTHON} -m pytest", mounts=[sys.prefix], waive=["source_used"])
    verdict = project.judge(WIN)
    assert outcome(verdict) == "KEEP improved"
    assert "these 2 fail at the anchor: test_b.py, test_a.py::test_needs_a_service." in verdict.warnings[0]
    assert "missing: `not_installed`" in verdict.warnings[1]


def test_a_suite_that_cannot_run_is_refused_with_its_missing_module(tmp_path):
    files = {"test_b.py": "import not_installed"}
    verdict = Project(tmp_path, files, test=f"{PYTHON} -m pytest", mounts=[sys.prefix]).calibrate()
    assert outcome(verdict) == "ERROR baseline_failed"
    assert verdict.message.startswith("The anchor's tests need a module that is missing: `not_installed`.")


def tap(*results):
    return f"1..{len(results)}\n" + "".join(f"{result}\n" for result in results)


RUNNER = "cp src/report out.tap\n! grep -q 'not ok' out.tap\n"
ONE_RED = {"src/report": tap("ok 1 a", "not ok 2 b"), "run.sh": RUNNER, "src/style": "good"}


def test_another_runners_failure_hides_no_other_step(tmp_path):
    test = "sh run.sh && grep -q good src/style"
    project = Project(tmp_path, ONE_RED, test=test, junit="*.tap", waive=["source_used"])
    assert outcome(project.judge(WIN)) == "KEEP improved"
    assert outcome(project.judge({**WIN, "src/report": tap("ok 1 a", "ok 2 b")})) == "KEEP improved"
    for change in ({"src/style": "bad"}, {"src/report": tap("not ok 1 a", "ok 2 b")}):
        assert outcome(project.judge(WIN | change)) == "FAIL tests_failed"


@pytest.mark.parametrize(
    ("test", "why"),
    [("sh all.sh", "`sh lint.sh` comes after the tests"), ("sh run.sh && false", "exited with status 1")],
)
def test_an_anchor_is_refused_if_its_failures_are_not_all_that_is_wrong(tmp_path, test, why):
    files = ONE_RED | {"all.sh": "set -e\nsh run.sh\nsh lint.sh\n", "lint.sh": ""}
    verdict = Project(tmp_path, files, test=test, junit="*.tap").calibrate()
    assert outcome(verdict) == "ERROR baseline_failed"
    assert why in verdict.message


def test_a_retry_that_is_listed_twice_has_passed(tmp_path):
    files = {"src/report": tap("ok 1 a", "ok 2 b", "ok 3 b")}
    project = Project(tmp_path, files, test="cp src/report out.tap", junit="*.tap", waive=["source_used"])
    retried = tap("not ok 1 a", "ok 1 a", "ok 2 b", "ok 3 b")
    assert outcome(project.judge({**WIN, "src/report": retried})) == "KEEP improved"
    namesake = tap("ok 1 a", "not ok 2 b", "ok 3 b")
    assert outcome(project.judge({**WIN, "src/report": namesake})) == "FAIL tests_failed"


def test_what_is_set_aside_belongs_to_one_anchor_and_one_command(tmp_path):
    files = ONE_RED | {".autoresearch/green": tap("ok 1 a", "ok 2 b")}
    project = Project(tmp_path, files, test="sh run.sh", junit="*.tap", waive=["source_used"])
    first = project.anchor
    assert "Set aside" in project.judge(WIN).warnings[0]
    config = (project.repo.path / CONFIG_PATH).read_text()
    other_command = {CONFIG_PATH: config.replace("sh run.sh", "cp .autoresearch/green out.tap")}
    for change in (other_command, {"src/report": tap("ok 1 a", "ok 2 b")}):
        project.repo.git("checkout", "-q", first)
        project.anchor = project.repo.commit(change)
        verdict = project.judge(WIN)
        assert (outcome(verdict), verdict.warnings) == ("KEEP improved", [])


def test_mending_a_set_aside_test_makes_no_room_for_breaking_its_namesake(tmp_path):
    files = ONE_RED | {"src/report": tap("ok 1 a", "not ok 2 a", "ok 3 b")}
    project = Project(tmp_path, files, test="sh run.sh", junit="*.tap", waive=["source_used"])
    assert outcome(project.judge(WIN)) == "KEEP improved"
    swapped = tap("not ok 1 a", "ok 2 a", "ok 3 b")
    assert outcome(project.judge({**WIN, "src/report": swapped})) == "FAIL tests_failed"
