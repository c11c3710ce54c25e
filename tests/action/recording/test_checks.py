import pytest

from autoresearch_action import file_use
from autoresearch_action.recording.checks import FOR_BENCHMARKS, Checklist
from autoresearch_action.verdict import Verdict
from tests.action.jobs import SIZE, Project, checks, outcome

KEEP = Verdict(status="KEEP", reason="improved", message="")
SMALLER = {"src/size": "50\n"}


@pytest.mark.parametrize(
    ("name", "state", "status"),
    [
        ("tests", "passed", "KEEP"),
        ("tests", "waived", "KEEP"),
        ("tests", "failed", "ERROR"),
        ("tests", "not_possible", "ERROR"),
        ("tests", None, "ERROR"),
        ("new_inputs", "not_possible", "KEEP"),
        ("new_inputs", None, "ERROR"),
    ],
)
def test_a_keep_needs_every_check(name, state, status):
    checklist = Checklist()
    for each in FOR_BENCHMARKS:
        if each != name or state:
            checklist.end(each, state if each == name else "passed")
    assert checklist.enforce(KEEP).status == status


def test_a_check_that_the_engine_forgets_keeps_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(file_use, "check_commit", lambda *_, **__: None)
    verdict = Project(tmp_path).judge(SMALLER)
    assert outcome(verdict) == "ERROR runner_failed"
    assert "harness, source_used" in verdict.message


def test_a_keep_lists_every_check_and_why_some_did_not_pass(tmp_path, machine):
    verdict = Project(tmp_path, allow="gc").judge(SMALLER)
    assert list(checks(verdict)) == list(FOR_BENCHMARKS)
    assert checks(verdict)["sandbox"] == ("waived" if machine == "unconfined" else "passed")
    assert [checks(verdict)[name] for name in ("tests", "shortcuts", "results")] == [
        "waived",
        "waived",
        "not_possible",
    ]
    assert all(check.detail for check in verdict.checks if check.state != "passed")


def test_without_tests_nothing_is_judged(tmp_path):
    project = Project(tmp_path, test=None)
    for verdict in (project.calibrate(), project.judge(SMALLER)):
        assert (outcome(verdict), checks(verdict)) == (
            "ERROR invalid_config",
            {"gates": "passed", "tests": "failed"},
        )
        assert "waive: [tests]" in verdict.message


@pytest.mark.parametrize(
    ("decide", "files", "reason", "keepable"),
    [
        ("agent", {"src/size": "101\n"}, "no_significant_improvement", True),
        ("agent", {"src/size": "200\n"}, "guard_regression", True),
        ("agent", {"src/size": "101\n", "src/a.py": "import gc\ngc.disable()\n"}, "suspected_gaming", False),
        ("agent", {"src/size": "101\n", "src/a.py": "def broken(\n"}, "unused_source", False),
        ("referee", {"src/size": "101\n"}, "no_significant_improvement", False),
    ],
)
def test_a_discard_that_may_be_kept_has_had_the_checks_of_a_keep(tmp_path, decide, files, reason, keepable):
    verdict = Project(tmp_path, decide=decide).judge(files)
    assert (outcome(verdict), verdict.keepable) == (f"DISCARD {reason}", keepable)


@pytest.mark.parametrize(
    ("before", "after", "waive", "expected"),
    [
        ("0.04", "0.03", [], "DISCARD inconclusive"),
        ("0.04", "0.03", ["precision"], "KEEP improved"),
        ("0.04", "0.01", [], "KEEP improved"),
        ("0.0400", "0.0300", [], "KEEP improved"),
        ("4", "3", [], "KEEP improved"),
    ],
)
def test_a_gain_must_be_more_than_rounding(tmp_path, before, after, waive, expected):
    assert (
        outcome(Project(tmp_path, {"src/size": before}, waive=waive).judge({"src/size": after})) == expected
    )


def test_a_name_that_suggests_higher_is_better_needs_a_direction(tmp_path):
    entry = {**SIZE, "run": "echo METRIC accuracy=$(cat src/size)", "format": "metric"}
    verdict = Project(tmp_path, benchmarks=[entry]).judge(SMALLER)
    assert outcome(verdict) == "ERROR invalid_config"
    assert "direction" in verdict.message


def test_joining_lines_is_no_simplification(tmp_path):
    entry = {**SIZE, "run": "python3 src/steps.py"}
    project = Project(tmp_path, {"src/steps.py": "a = 1\nb = 2\nprint(a + b)\n"}, benchmarks=[entry])
    assert project.judge({"src/steps.py": "a = 1; b = 2; print(a + b)\n"}).status == "DISCARD"
    assert outcome(project.judge({"src/steps.py": "print(1 + 2)\n"})) == "KEEP simplified"


@pytest.mark.needs_bwrap
@pytest.mark.slow
def test_memory_is_held_against_the_anchor(tmp_path):
    def source(megabytes, size):
        return {"src/run.py": f"held = b'x' * {megabytes}_000_000\nprint({size})\n"}

    project = Project(tmp_path, source(200, 100), benchmarks=[{**SIZE, "run": "python3 src/run.py"}])
    baseline = project.repo.commit(source(240, 90))
    assert outcome(project.judge(source(242, 80), baseline=baseline)) == "KEEP improved"
    verdict = project.judge(source(285, 80), baseline=baseline)
    assert (outcome(verdict), checks(verdict)["memory"]) == ("DISCARD guard_regression", "failed")
    assert "Against the anchor" in verdict.message
