import pytest

from autoresearch_action.gaming import review
from autoresearch_action.verdict import Verdict
from tests.action.jobs import SIZE, Project, outcome

METRICS = {"run": "cat src/metrics", "format": "metric", "exact": True}


def metrics(**values):
    return {"src/metrics": "".join(f"METRIC {name}={value}\n" for name, value in values.items())}


def test_a_verdict_carries_its_job_its_samples_and_the_machine(tmp_path):
    project, steps = Project(tmp_path), []
    verdict = project.judge({"src/size": "80\n"}, progress=steps.append)
    assert (outcome(verdict), verdict.score) == ("KEEP improved", pytest.approx(0.8))
    assert (verdict.anchor, verdict.commit) == (project.anchor, project.repo.head)
    assert (verdict.samples[0].base, verdict.samples[0].candidate) == ([100], [80])
    assert verdict.machine["cores"]
    assert "Building" in steps
    assert Verdict.model_validate_json(verdict.model_dump_json()) == verdict


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/size": "100\n\n"}, "DISCARD no_significant_improvement"),
        ({"src/size": "nan"}, "CRASH benchmark_failed"),
        ({"src/size": None}, "CRASH benchmark_failed"),
        ({"src/broken": ""}, "CRASH build_failed"),
        ({"elsewhere": ""}, "FAIL scope_violation"),
    ],
)
def test_what_the_candidate_does_wrong(tmp_path, files, expected):
    assert outcome(Project(tmp_path, build="test ! -e src/broken").judge(files)) == expected


@pytest.mark.parametrize("config", [{"build": "false"}, {"benchmarks": [{**SIZE, "run": "false"}]}])
def test_a_baseline_that_fails_is_no_verdict_on_the_candidate(tmp_path, config):
    assert outcome(Project(tmp_path, **config).judge({"src/size": "50"})) == "ERROR baseline_failed"


def test_a_fault_of_the_referee_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(review, "scanned", lambda *_: 1 / 0)
    assert outcome(Project(tmp_path).judge({"src/size": "50"})) == "ERROR runner_failed"


def test_higher_is_better_and_secondary_metrics_are_only_reported(tmp_path):
    entry = {**METRICS, "metric": "speed", "direction": "higher"}
    verdict = Project(tmp_path, metrics(speed=10, size=1), benchmarks=[entry]).judge(
        metrics(speed=20, size=9)
    )
    assert (outcome(verdict), verdict.score) == ("KEEP improved", pytest.approx(0.5))
    assert [(delta.name, delta.scored) for delta in verdict.deltas] == [("speed", True), ("size", False)]


def test_a_metric_that_goes_missing_is_no_win(tmp_path):
    verdict = Project(tmp_path, metrics(a=1, b=9), benchmarks=[METRICS]).judge(metrics(a=1))
    assert outcome(verdict) == "CRASH benchmark_failed"


def test_entries_that_report_one_name_need_names_of_their_own(tmp_path):
    entries = [METRICS, {**METRICS, "run": "cat src/metrics # again"}]
    assert (
        outcome(Project(tmp_path, metrics(a=2), benchmarks=entries).judge(metrics(a=1)))
        == "ERROR invalid_config"
    )


def test_small_losses_of_one_benchmark_do_not_add_up(tmp_path):
    project = Project(tmp_path, metrics(a=100, b=100), benchmarks=[METRICS])
    baseline = project.repo.commit(metrics(a=50, b=104))
    verdict = project.judge(metrics(a=25, b=108), baseline=baseline, history={"drift": {"a": 0.5, "b": 1.04}})
    assert outcome(verdict) == "DISCARD guard_regression"
    assert "anchor" in verdict.message


@pytest.mark.parametrize(("size", "kept"), [("100.800", True), ("101.400", False)])
def test_simplifications_are_measured_together(tmp_path, size, kept):
    project = Project(
        tmp_path, {"src/code.py": "a = 1\nb = 2\nc = 3\n"}, test="python3 src/code.py", unfreeze="src/code.py"
    )
    baseline = project.repo.commit({"src/code.py": "a = 1\nb = 2\n", "src/size": "100.700\n"})
    history = {"simplified": 1.0, "before_simplified": project.anchor}  # a lucky score hid the first loss
    verdict = project.judge(
        {"src/code.py": "a = 1\n", "src/size": f"{size}\n"}, baseline=baseline, history=history
    )
    assert (outcome(verdict) == "KEEP simplified") == kept


def test_what_the_budget_leaves_undecided_is_inconclusive(tmp_path):
    slow = {"run": "sleep 0.3; cat src/size", "format": "number"}
    verdict = Project(tmp_path, benchmarks=[slow], budget=1).judge({"src/size": "50"})
    assert outcome(verdict) == "DISCARD inconclusive"


def test_the_classic_method_takes_its_count_in_turns(tmp_path):
    entry = {"run": "echo $(( $(cat src/size) * 1000 + AUTORESEARCH_SEED % 1000 ))", "format": "number"}
    verdict = Project(tmp_path, benchmarks=[entry], method="classic", count=5).judge({"src/size": "50"})
    assert outcome(verdict) == "KEEP improved"
    [series] = verdict.samples
    assert (series.schedule, len(series.base)) == ("turns", 5)
    assert {a - b for a, b in zip(series.base, series.candidate, strict=True)} == {50_000}  # a seed is shared
    assert len(set(series.base)) > 1  # and new each round


@pytest.mark.parametrize("exact", [True, False])
def test_a_number_that_is_only_reported_may_be_missing(tmp_path, exact):
    entry = {**METRICS, "metric": "loss", "exact": exact}
    project = Project(tmp_path, metrics(loss=2, a=1, b="nan"), benchmarks=[entry])
    assert outcome(project.judge(metrics(loss=1, a="nan", b=1))) == "KEEP improved"


def test_a_metric_on_standard_error_does_not_drop_out(tmp_path):
    entry = {**METRICS, "run": "cat src/metrics; echo INFO METRIC b=1 >&2"}
    verdict = Project(tmp_path, metrics(a=2), benchmarks=[entry]).judge(metrics(a=1))
    assert (verdict.status, "`b` is printed to standard error" in verdict.message) == ("ERROR", True)
