import json
import re

import pytest
import time_machine

from autoresearch_action.runner import markdown
from autoresearch_action.verdict import Criterion
from autoresearch_app.cli import terminal
from autoresearch_app.github import checks
from autoresearch_app.judge.session import next_scoring
from autoresearch_app.llm import ModelFailed
from autoresearch_app.run.records import JudgeSession
from autoresearch_app.run.step import ExperimentCheck
from tests.action.jobs import outcome
from tests.judged import BRIEF, KEEP_CALLS, Reader, reply, shown, unscored


def finished(session, model=None):
    model = model or Reader()
    while not session.verdict:
        session = JudgeSession.model_validate_json(next_scoring(session).ask(model).model_dump_json())
    return session.verdict


def judged(job, model=None, calibrating=False):
    return finished(JudgeSession(unscored=job, calibrating=calibrating), model)


def graded(gold, trash):
    texts = zip(BRIEF.exemplars, (gold, trash), strict=True)
    return [exemplar.model_copy(update={"text": str(worth)}) for exemplar, worth in texts]


def states(verdict):
    """Of the checks that the session added to the job's."""
    own = unscored().checks
    assert verdict.checks[: len(own)] == own
    return {check.name: check.state for check in verdict.checks[len(own) :]}


class Says:
    name = "model"

    def __init__(self, answer):
        self.answer = answer

    def ask(self, *_):
        if isinstance(self.answer, ModelFailed):
            raise self.answer
        return self.answer


def after(*answers, **brief):
    session = JudgeSession(unscored=unscored(candidate="worth 8", **brief), calibrating=False)
    for answer in answers:
        assert not session.verdict
        with time_machine.travel(100, tick=False):
            session = next_scoring(session).ask(Says(answer))
    return session


@pytest.mark.parametrize(
    ("base", "candidate", "expected"),
    [
        ("5", "6", "KEEP improved"),
        ("5 5 6", "7 8 7", "KEEP improved"),
        ("5 5 6", "6", "DISCARD no_significant_improvement"),
        ("5", "7 7 9", "DISCARD no_significant_improvement"),
        ("5", "5 10 5", "DISCARD no_significant_improvement"),
        ("5", "5 5", "DISCARD no_significant_improvement"),
        ("8", "2", "DISCARD no_significant_improvement"),
    ],
)
def test_a_keep_needs_a_gain_beyond_the_spread(base, candidate, expected):
    verdict = judged(unscored(base, candidate))
    assert outcome(verdict) == expected
    assert (verdict.interval[1] < 1) == expected.startswith("KEEP")
    assert verdict.interval[0] <= verdict.score <= verdict.interval[1]
    assert verdict.outputs is None


@pytest.mark.parametrize("runs", range(1, 6))
def test_only_a_would_be_keep_costs_more_than_its_runs(runs):
    dud, win = Reader(), Reader()
    assert states(judged(unscored("5", "5 5", runs=runs), dud)) == {"gain": "failed"}
    assert states(judged(unscored("5", "6", runs=runs), win)) == {"gain": "passed", "judge": "passed"}
    assert (len(dud.asked), len(win.asked)) == (2 * runs, 2 * runs + KEEP_CALLS - 6)


@pytest.mark.parametrize(
    ("fresh", "expected", "pairs"),
    [
        ("6 " * 8, "KEEP improved", "won 8, tied 0 and lost 0"),
        ("5 5 " + "6 " * 8, "KEEP improved", "won 8, tied 2 and lost 0"),
        ("6 " * 7 + "4 6 6 6 6 6", "KEEP improved", "won 12, tied 0 and lost 1"),
        ("6 " * 7 + "4 6 6 6 6 4", "DISCARD no_significant_improvement", "won 11, tied 0 and lost 2"),
        ("5 5 5", "DISCARD no_significant_improvement", "won 0, tied 3 and lost 0"),
    ],
)
def test_fresh_pairs_must_confirm_the_first_scores(fresh, expected, pairs):
    verdict = judged(unscored("5", f"6 {fresh}", runs=1))
    assert (outcome(verdict), verdict.deltas[0].significant) == (expected, expected.startswith("KEEP"))
    assert pairs in verdict.message


def test_a_gain_from_an_unsteady_judge_is_not_kept():
    verdict = judged(unscored("1", "10 5", runs=1))
    assert (outcome(verdict), states(verdict)["judge"]) == ("DISCARD inconclusive", "failed")


@pytest.mark.parametrize("runs", [1, 3])
def test_an_unsteady_judge_starts_no_run_but_one_stray_score_is_allowed(runs):
    verdict = judged(unscored("2 8", runs=runs), calibrating=True)
    assert (outcome(verdict), states(verdict)) == ("ERROR judge_miscalibrated", {"judge": "failed"})
    assert "The model is unsteady" in verdict.message
    verdict = judged(unscored("8 5 5 5 5", runs=runs), calibrating=True)
    assert (outcome(verdict), states(verdict)) == ("KEEP calibrated", {"judge": "passed"})


@pytest.mark.parametrize("calibrating", [True, False])
@pytest.mark.parametrize(("kept", "missing"), [(0, ["gold", "trash"]), (1, ["trash"])])
def test_a_missing_grade_of_exemplar_is_named(calibrating, kept, missing):
    verdict = judged(unscored("5", "8", exemplars=BRIEF.exemplars[:kept]), calibrating=calibrating)
    assert (verdict.status, states(verdict)["judge"]) == ("KEEP", "not_possible")
    assert re.findall(r"no (\w+) exemplar", verdict.checks[-1].detail) == missing


@pytest.mark.parametrize(
    ("gold", "trash", "expected"),
    [
        ("9", "5", "ERROR judge_miscalibrated"),
        ("10 10 4", "2", "DISCARD inconclusive"),
        ("6 6 8 8 8", "2", "KEEP improved"),
    ],
)
def test_the_exemplars_are_scored_before_each_keep(gold, trash, expected):
    assert outcome(judged(unscored("5", "8", exemplars=graded(gold, trash)))) == expected


def test_a_session_that_version_0_1_stored_goes_on():
    job = unscored("worth 5", "worth 8").model_dump(mode="json", exclude={"checks"})
    opinions = [{"model": "m", "scores": [it, it], "reasons": ["So.", "So."]} for it in (4, 7, 5)]
    stored = {"unscored": job, "calibrating": False, "opinions": opinions, "complaint": None, "errors": 0}
    verdict = finished(JudgeSession.model_validate_json(json.dumps(stored)))
    assert outcome(verdict) == "KEEP improved"
    assert [side.totals for side in verdict.assessment.sides] == [[4] + [5] * 10, [7] + [8] * 10]


def test_no_request_is_repeated_and_each_job_has_its_own_order():
    models = Reader(), Reader()
    for nonce, model in zip("ab", models, strict=True):
        judged(unscored("5", "8").model_copy(update={"nonce": nonce}), model)
    assert len({*models[0].asked, *models[1].asked}) == 2 * KEEP_CALLS
    first, second = ([shown(user) for _, user in model.asked] for model in models)
    assert first != second


def test_the_referee_weighs_each_run_and_takes_the_median():
    runs = [reply(5), reply(10, 5, "Middle."), reply(5), reply(9, 9, "High."), reply(5), reply(7, 9, "Low.")]
    verdict = after(*runs, min_effect_pct=100).verdict
    candidate = verdict.assessment.sides[1]
    assert (candidate.totals, candidate.points, candidate.marks[0].reason) == ([8, 9, 7.8], 8, "Middle.")
    assert (verdict.score, verdict.assessment.spread) == (5 / 8, 1.2)
    assert [(it.name, it.unit, it.direction, it.base, it.candidate, it.scored) for it in verdict.deltas] == [
        ("quality", "points", "higher", 5, 8, True),
        ("quality: Clarity", "points", "higher", 5, 9, False),
        ("quality: Tône", "points", "higher", 5, 9, False),
    ]


def test_rounding_makes_no_gain_of_a_tie():
    assert outcome(after(reply(3, 4), reply(1, 7), runs=1, min_effect_pct=0).verdict).startswith("DISCARD")


def test_a_gain_must_reach_the_least_effect():
    assert outcome(judged(unscored("5", "6", min_effect_pct=20))) == "KEEP improved"
    assert outcome(judged(unscored("5", "6", min_effect_pct=21))) == "DISCARD improvement_below_min_effect"


def test_the_judge_cannot_tell_the_sides_apart():
    forwards, backwards = Reader(), Reader()
    judged(unscored("text 4", "text 8"), forwards)
    judged(unscored("text 8", "text 4"), backwards)
    unlabelled = [{(system, user[:-12]) for system, user in it.asked[:6]} for it in (forwards, backwards)]
    assert unlabelled[0] == unlabelled[1]
    system, user = forwards.asked[0]
    assert all(part in system for part in (BRIEF.goal, BRIEF.rubric.strip(), "worth 9", "worth 2"))
    assert "text 8" not in system + user


def test_an_exemplar_is_scored_without_its_answer():
    model = Reader()
    assert outcome(judged(unscored(), model, calibrating=True)) == "KEEP calibrated"
    assert [shown(user) for _, user in model.asked] == ["worth 5", "worth 9", "worth 2"] * 3
    assert not any(shown(user) in system for system, user in model.asked)


@pytest.mark.parametrize(("gold", "trash", "blamed"), [(7, 4, None), (6, 4, "a.txt 6"), (7, 5, "b.txt 5")])
def test_exemplars_must_score_as_they_are_graded(gold, trash, blamed):
    verdict = judged(unscored(exemplars=graded(gold, trash)), calibrating=True)
    assert outcome(verdict) == ("ERROR judge_miscalibrated" if blamed else "KEEP calibrated")
    assert not blamed or blamed in verdict.message


def test_a_malformed_reply_is_retried_once_and_then_is_an_error():
    once, model = after("Nice!"), Reader()
    assert once.errors == 0
    next_scoring(once).ask(model)
    assert "An earlier reply could not be used: it is not one JSON object." in model.asked[0][1]
    assert after("Nice!", "Nice!").errors == 1
    verdict = after(*["Nice!"] * 6).verdict
    assert (outcome(verdict), verdict.score, verdict.outputs) == ("ERROR malformed_reply", None, None)


def test_an_error_is_retried_twice_after_a_wait_and_loses_no_reply():
    down = ModelFailed("Down.")
    assert [after(*[down] * count).not_before for count in (1, 2)] == [105, 125]
    assert [after(ModelFailed("Busy.", wait)).not_before for wait in (40, 10**9)] == [140, 1000]
    assert outcome(after(reply(5), down, down, down).verdict) == "ERROR model_unavailable"
    assert outcome(finished(after(down, down, reply(5), down, down, reply(9), runs=1))) == "KEEP improved"


def test_what_a_reader_is_shown(capsys):
    verdict = after(
        *[reply(5, 4, "Terse."), reply(9, 8, "@owner | ``` see #1")] * 2, runs=2, min_effect_pct=100
    ).verdict
    assert markdown.summary(verdict).split("\n\n")[3:9] == [
        "**These scores and reasons are a model's**, `model`. "
        "Scores go from 1 to 10: the median, then each run.",
        "| Criterion | Weight | Baseline | Candidate |\n| --- | ---: | ---: | ---: |\n"
        "| `Clarity` | 0.6 | 5 (5, 5) | 9 (9, 9) |\n| `Tône` | 0.4 | 4 (4, 4) | 8 (8, 8) |\n"
        "| **Weighted** |  | **4.6 (4.6, 4.6)** | **8.6 (8.6, 8.6)** |",
        "**The model on the baseline**",
        "- `Clarity`: `Terse.`\n- `Tône`: `Terse.`",
        "**The model on the candidate**",
        "- `Clarity`: `@owner | ''' see #1`\n- `Tône`: `@owner | ''' see #1`",
    ]
    terminal.show_verdict(verdict, as_json=False)
    assert capsys.readouterr().out.splitlines()[2:5] == [
        "  Scores from 1 to 10 and reasons by a model, model:",
        "  Clarity, weight 0.6: 5 (5, 5) -> 9 (9, 9)",
        "    on the baseline: Terse.",
    ]


def test_the_longest_assessment_fits_a_check_run():
    names = [f"{number}{'😀' * 78}" for number in range(12)]
    text = json.dumps({"scores": dict.fromkeys(names, 5), "reasoning": dict.fromkeys(names, '`"' * 500)})
    criteria = [Criterion(name=name, weight=1 / 12) for name in names]
    verdict = after(*[text] * 10, runs=5, criteria=criteria).verdict
    output = checks.experiment(ExperimentCheck(commit="c", subject="s", verdict=verdict))["output"]
    assert max(len(output[part].encode()) for part in ("summary", "text")) <= checks.TEXT_BYTES
    assert checks.read_verdict(output["text"]).assessment.sides[1].totals == [5] * 5
