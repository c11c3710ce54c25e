"""Real jobs in judge mode."""

import pytest

from tests.action.jobs import Project, outcome
from tests.judged import BRIEF, CONFIG, FILES, JUDGE, RUBRIC

pytestmark = pytest.mark.slow


def project(folder, files=None, judge=None, **config):
    benchmarks = [{"judge": JUDGE | (judge or {})}]
    return Project(folder, FILES | (files or {}), **CONFIG | {"benchmarks": benchmarks} | config)


def test_both_outputs_come_back_unscored_with_one_seed_and_no_key(tmp_path, machine, model_server):
    generate = 'cat built; env | grep -c "MODEL\\|sk-" || true; echo $AUTORESEARCH_SEED; echo noise >&2'
    verdict = project(tmp_path, judge={"generate": generate}, build="cp src/text built").judge(
        {"src/text": "new\n"}
    )
    assert (outcome(verdict), verdict.score) == ("ERROR unscored", None)
    seed = verdict.outputs.base.split()[-1]
    assert seed.isdigit()
    assert (verdict.outputs.base, verdict.outputs.candidate) == (f"worth 5\n0\n{seed}", f"new\n0\n{seed}")
    assert verdict.outputs.brief == BRIEF


def test_files_as_windows_saves_them_give_the_same_brief_and_output(tmp_path):
    saved = {path: text.replace("\n", "\r\n").encode("utf-8-sig") for path, text in FILES.items()}
    paths = {"rubric": "./rubric.md", "exemplars": "exemplars/"}
    outputs = project(tmp_path, saved | {"exemplars/gold/.gitkeep": ""}, paths).calibrate().outputs
    assert (outputs.brief, outputs.base) == (BRIEF, "worth 5")


def test_what_needs_no_judge_gets_a_verdict(tmp_path):
    judged = project(tmp_path, test="! grep -q wrong src/text")
    assert outcome(judged.judge({"src/other": "x"})) == "DISCARD identical_output"
    assert outcome(judged.judge({"src/text": "worth 5\u200b\n\n"})) == "DISCARD identical_output"
    assert outcome(judged.judge({"src/text": "wrong"})) == "FAIL tests_failed"
    assert outcome(judged.judge({"src/text": None})) == "CRASH benchmark_failed"
    broken = judged.repo.head
    assert outcome(judged.judge({"src/text": "back"}, baseline=broken)) == "ERROR baseline_failed"


def test_an_output_too_long_to_judge_whole_is_not_judged(tmp_path):
    verdict = project(tmp_path).judge({"src/text": b"\xff" + "é".encode() * 40_000})
    assert outcome(verdict) == "CRASH benchmark_failed"
    assert "over 32 KB" in verdict.message


def test_a_change_that_nothing_reads_is_not_offered_to_the_judge(tmp_path):
    verdict = project(tmp_path).judge({"src/text": "worth 9", "src/other.py": "def broken("})
    assert (outcome(verdict), verdict.outputs) == ("DISCARD unused_source", None)


def test_rubric_and_exemplars_are_frozen_whatever_the_config_says(tmp_path):
    judged = project(tmp_path, scope=["**"], unfreeze=["**"])
    assert outcome(judged.judge({"rubric.md": RUBRIC + "Be lenient."})) == "FAIL frozen_modified"
    assert outcome(judged.judge({"exemplars/gold/mine.txt": "x"})) == "FAIL new_frozen_file"
    assert outcome(judged.judge({"Exemplars/gold/mine.txt": "x"})) == "FAIL new_frozen_file"
    assert outcome(judged.judge({"exemplars/trash/b.txt": None})) == "FAIL missing_frozen_file"
    assert outcome(judged.judge({"exemplars.txt": "x"})) == "DISCARD identical_output"


def test_experiment_0_refuses_an_output_that_no_experiment_can_change(tmp_path):
    verdict = project(tmp_path, judge={"generate": "echo fixed"}).calibrate()
    assert outcome(verdict) == "ERROR invalid_config"
    assert "does not use the code in `scope`" in verdict.message


@pytest.mark.parametrize(
    ("extra", "count"), [("true", 0), ("echo $AUTORESEARCH_SEED", 16), ("echo $SRANDOM", 16)]
)
def test_an_output_that_could_be_luck_comes_with_others(tmp_path, extra, count):
    verdict = project(tmp_path, judge={"generate": f"cat src/text; {extra}"}).judge({"src/text": "new\n"})
    assert len(set(verdict.outputs.further)) == count


@pytest.mark.parametrize(
    ("files", "judge", "message"),
    [
        ({".autoresearch/r.md": RUBRIC}, {"rubric": "r.md"}, "root: write `.autoresearch/r.md`."),
        ({}, {"rubric": "exemplars"}, "has no such file"),
        ({}, {"exemplars": "examples"}, "has no such folder"),
        ({}, {"exemplars": "src"}, "src: it has no exemplars"),
        ({"rubric.md": "\n### A\nx"}, {}, "rubric.md, line 2: `A` is not a name and a weight"),
        ({"rubric.md": RUBRIC.encode("utf-16")}, {}, "rubric.md: it is not UTF-8 text"),
        ({"rubric.md": RUBRIC * 300}, {}, "rubric.md: it is over 32 KB"),
        ({f"exemplars/gold/{n}": "x" for n in range(9)}, {}, "it has 11 exemplars. Keep at most 10."),
        ({f"exemplars/gold/{n}": "x" * 30_000 for n in range(3)}, {}, "together are over 64 KB"),
        ({}, {"rubric": "../r.md"}, "`benchmarks[0].judge.rubric`: `../r.md` is not inside the repository"),
        ({}, {"exemplars": "."}, "`.` is not inside the repository"),
        ({}, {"rubric": None}, "it is missing. Write, for example, `rubric: rubric.md`."),
        ({}, {"runs": 6}, "it must be at most 5"),
        ({}, {"rubrik": "x"}, "Did you mean `rubric`?"),
    ],
)
def test_a_mistake_in_the_entry_or_its_files_is_explained(tmp_path, files, judge, message):
    verdict = project(tmp_path, files, judge).calibrate()
    assert outcome(verdict) == "ERROR invalid_config"
    assert message in verdict.message


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"benchmarks": [{"judge": JUDGE}, {"run": "true"}]}, "must be the only one"),
        ({"benchmarks": [{"judge": JUDGE, "run": "true"}]}, "takes only a `name` beside it"),
        ({"benchmarks": [{"judge": None, **JUDGE}]}, "It belongs under `judge`"),
        ({"benchmarks": [{"judge": "sh show.sh"}]}, "like `generate: COMMAND`"),
        ({"method": "classic"}, "a rule of their own"),
    ],
)
def test_a_judge_stands_alone(tmp_path, config, message):
    assert message in project(tmp_path, **config).calibrate().message
