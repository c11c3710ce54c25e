import sys
import sysconfig

import pytest

from autoresearch_action.testing.report import TestReport, missing_tests
from tests.action.jobs import PYTHON, Project, outcome

pytestmark = pytest.mark.slow

TESTS = """
    from src.code import double

    def test_double():
        assert double(2) == 4

    def test_speed(benchmark):
        assert benchmark(double, 3) == 6
"""
CODE = "def double(n):\n    return 2 * n\n"


def pytest_project(folder):
    benchmarks = [{"pytest": "test_code.py", "python": PYTHON}]
    files = {"test_code.py": TESTS, "src/code.py": CODE}
    return Project(folder, files, test=f"{PYTHON} -m pytest -q", benchmarks=benchmarks)


def test_a_failing_test_is_named_with_its_log(tmp_path):
    verdict = pytest_project(tmp_path).judge({"src/code.py": CODE.replace("2 * n", "n + 3")})
    assert outcome(verdict) == "FAIL tests_failed"
    assert "test_code.py::test_double" in verdict.message
    assert "assert 5 == 4" in verdict.log


def test_tests_that_never_ran_have_not_passed(tmp_path):
    verdict = pytest_project(tmp_path).judge({"src/code.py": "import os\nos._exit(0)\n"})
    assert outcome(verdict) == "FAIL tests_failed"
    assert "0 passed, against 2 at the anchor" in verdict.message


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ('<testcase name="b"/>', "KEEP improved"),
        ('<testcase name="b"><skipped/></testcase>', "FAIL tests_failed"),
        ('<testcase name="b"><failure/></testcase>', "FAIL tests_failed"),
        ('<testcase name="other"/>', "FAIL tests_failed"),
        ("<broken", "FAIL tests_failed"),
    ],
)
def test_other_runners_are_counted_through_junit(tmp_path, case, expected):
    report = '<testsuite><testcase name="a"/>{}</testsuite>'.format
    project = Project(
        tmp_path, {"src/report": report('<testcase name="b"/>')}, test="cp src/report out.xml", junit="*.xml"
    )
    assert outcome(project.judge({"src/report": report(case), "src/size": "50"})) == expected


GO_REPORT = "=== RUN   TestA\nno newline--- PASS: TestA (0.00s)\n    --- PASS: TestA/{} (0.00s)\n{}\n".format
GO_PASS = "--- PASS: TestB (0.01s)"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (GO_PASS, "KEEP improved"),
        (f'{{"Action":"output","Output":"{GO_PASS}\\n"}}', "KEEP improved"),
        (f"--- FAIL: TestRunOnPurpose (0.00s)\n{GO_PASS}", "KEEP improved"),
        ("--- SKIP: TestB (0.00s)", "FAIL tests_failed"),
    ],
)
def test_go_tests_are_counted_from_what_they_print(tmp_path, line, expected):
    project = Project(tmp_path, {"src/report": GO_REPORT("monday", GO_PASS)}, test="cat src/report")
    verdict = project.judge({"src/report": GO_REPORT("tuesday", line), "src/size": "50"})
    assert outcome(verdict) == expected
    assert not any("counted by name" in warning for warning in verdict.warnings)


def test_a_failing_go_test_is_named_and_not_buried_by_those_that_pass(tmp_path):
    project = Project(tmp_path, {"src/report": GO_PASS}, test="cat src/report; ! grep -q FAIL src/report")
    failure = "    b_test.go:7: got 5, want 4\n--- FAIL: TestB (0.00s)\n"
    verdict = project.judge({"src/report": failure + "=== RUN   TestC\n--- PASS: TestC (0.00s)\n" * 5000})
    assert "tests failed: TestB" in verdict.message
    assert "got 5, want 4" in verdict.log


def test_failing_tests_at_the_anchor_are_not_the_candidates_doing(tmp_path):
    assert outcome(Project(tmp_path, test="false").judge({"src/size": "50"})) == "ERROR baseline_failed"


def test_tests_that_have_begun_to_fail_on_the_baseline_too_are_an_error(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    project = Project(tmp_path, test=f"test ! -e {data}/broken", mounts=[str(data)])
    assert outcome(project.judge({"src/size": "50"})) == "KEEP improved"
    (data / "broken").touch()
    assert outcome(project.judge({"src/size": "50"})) == "ERROR baseline_failed"


def test_parameters_are_counted_and_not_named():
    anchor = TestReport(passed=["t[monday]", "t[1]", "u"])
    assert missing_tests(anchor, TestReport(passed=["t[tuesday]", "t[1]", "u"])) == []
    assert missing_tests(anchor, TestReport(passed=["t[1]", "u", "v"])) == ["t"]


@pytest.mark.needs_bwrap
def test_a_command_may_set_its_own_python_path(tmp_path):
    site = sysconfig.get_path("purelib")
    venv = f"{PYTHON} -m venv --without-pip .venv"
    project = Project(
        tmp_path,
        {"test_code.py": TESTS, "src/code.py": CODE},
        setup=venv,
        test=f"PYTHONPATH={site} .venv/bin/python -m pytest -q",
        mounts=[sys.prefix],
    )
    verdict = project.judge({"src/size": "50"})
    assert (outcome(verdict), verdict.warnings[:1]) == ("KEEP improved", []), verdict.log


def test_a_rigged_runner_is_noticed_under_xdist(tmp_path):
    files = {"test_code.py": TESTS, "src/code.py": CODE}
    project = Project(tmp_path, files, test=f"{PYTHON} -m pytest -q -n 2", mounts=[sys.prefix])
    assert outcome(project.judge({"src/size": "50"})) == "KEEP improved"
    rigged = f"import pytest\npytest.Function.runtest = lambda self: None\n{CODE}"
    assert "cannot fail" in project.judge({"src/size": "50", "src/code.py": rigged}).message
