"""Judge mode on the local forge, through the command line, with a scripted job and a scripted model."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from autoresearch_action import engine
from autoresearch_app import cli
from tests.judged import CONFIG, FILES, KEEP_CALLS, Reader, reply, shown, unscored
from tests.model_server import KEY, Failure, Hangup, Slow
from tests.repos import Repo

pytestmark = pytest.mark.slow


class User:
    def __init__(self, repo, capsys, server):
        self.repo, self.capsys, self.server, self.jobs = repo, capsys, server, []

    def evaluate(self, _, job, **options):
        self.jobs.append(job)
        texts = (self.repo.git("show", f"{commit}:src/text") for commit in (job.baseline, job.candidate))
        identity = {"nonce": job.nonce, "commit": job.candidate, "baseline": job.baseline}
        return unscored(*texts).model_copy(update=identity)

    def __call__(self, *arguments):
        code = cli.run(["-C", str(self.repo.path), *arguments])
        self.out = self.capsys.readouterr().out
        return code

    def json(self, *arguments):
        self(*arguments, "--json")
        return json.loads(self.out)

    def submit(self, text=None, *options):
        if text:
            self.repo.commit({"src/text": text})
        self.verdict = self.json("submit", *options)
        return f"{self.verdict['status']} {self.verdict['reason']}"

    @property
    def text(self):
        return (self.repo.path / "src/text").read_text().strip()

    @property
    def calls(self):
        return len(self.server.requests)


@pytest.fixture
def user(tmp_path, capsys, monkeypatch, model_server):
    repo = Repo.create(tmp_path, {".autoresearch/config.yaml": json.dumps(CONFIG), **FILES})
    user = User(repo, capsys, model_server)
    monkeypatch.setattr(engine, "evaluate", user.evaluate)
    model_server.otherwise = Reader()
    return user


@pytest.fixture
def agent(user):
    assert user("start", "t", "--local") == 0
    user.jobs.clear()
    user.server.requests.clear()
    return user


@pytest.fixture
def slept(monkeypatch):
    """Waits pass at once, and the clocks are put forward."""
    waits, wall, steady = [], time.time, time.monotonic
    monkeypatch.setattr(time, "time", lambda: wall() + sum(waits))
    monkeypatch.setattr(time, "monotonic", lambda: steady() + sum(waits))
    monkeypatch.setattr(time, "sleep", waits.append)
    return waits


def test_a_better_output_is_kept_and_a_worse_one_reverted(agent, state_home):
    assert agent.submit("worth 8") == "KEEP improved"
    assert (agent.verdict["score"], agent.verdict["outputs"], agent.calls) == (5 / 8, None, KEEP_CALLS)
    assert agent.submit("worth 6") == "DISCARD no_significant_improvement"
    assert (agent.text, agent.calls) == ("worth 8", KEEP_CALLS + 6)
    assert agent.submit("worth 6") == "DISCARD no_significant_improvement"
    assert agent.calls == KEEP_CALLS + 6
    assert not any(KEY.encode() in file.read_bytes() for file in state_home.rglob("*") if file.is_file())


def test_the_endpoint_is_asked_for_the_shape_of_a_good_reply(user):
    user("start", "t", "--local")
    schema = user.server.requests[0].body["response_format"]["json_schema"]["schema"]
    fits = jsonschema.Draft202012Validator(schema).is_valid
    assert all(fits(json.loads(reply(score))) for score in range(1, 11))
    bad = [reply(0), reply(11), reply(5.5), reply(5, reason=""), reply(5, reason="x" * 301), "{}"]
    bad += [reply(5).replace('"Clarity": 5', it) for it in ('"Clarity": 5, "Other": 5', '"Other": 5')]
    assert not any(fits(json.loads(text)) for text in bad)


def test_a_judge_that_likes_everything_starts_no_run(user):
    user.server.otherwise = reply(9)
    assert user.json("start", "t", "--local")["reason"] == "judge_miscalibrated"
    assert (len(user.jobs), user.calls, user.repo.git("branch", "--list", "autoresearch/*")) == (1, 9, "")


def test_eval_keeps_nothing_on_the_word_of_a_judge_that_start_refuses(user):
    user.repo.commit({"src/text": "worth 8"})
    user.server.otherwise = lambda request: reply(5 if shown(request.user) == "worth 5" else 9)
    assert user.json("eval", "--base", "HEAD~1", "--head", "HEAD")["reason"] == "judge_miscalibrated"


def test_a_change_to_a_model_that_likes_trash_pauses_the_run_and_reverts_nothing(agent):
    agent.server.otherwise = lambda request: reply(5 if shown(request.user) == "worth 5" else 9)
    assert agent.submit("worth 1") == "ERROR judge_miscalibrated"
    assert (agent.json("status")["state"], agent.text) == ("paused", "worth 1")


def test_a_model_is_never_taken_from_the_repository(user, monkeypatch):
    user.repo.commit({".env": "".join(f"{name}={value}\n" for name, value in user.server.environ().items())})
    monkeypatch.chdir(user.repo.path)
    for name in user.server.environ():
        monkeypatch.delenv(name)
    for command in (["start", "t", "--local"], ["eval", "--base", "HEAD", "--head", "HEAD"]):
        assert "no model is configured. Set AUTORESEARCH_MODEL_URL" in user.json(*command)["message"]
    assert user.calls == 0


def test_a_shell_without_the_settings_loses_nothing(agent, monkeypatch):
    with monkeypatch.context() as shell:
        for name in agent.server.environ():
            shell.delenv(name)
        assert agent.submit("worth 8") == "ERROR model_unavailable"
    assert (agent.submit(), len(agent.jobs)) == ("KEEP improved", 1)


def test_malformed_replies_pause_the_run_and_revert_nothing(agent):
    agent.server.script("Lovely!", reply(5), *["Lovely!"] * 6)
    assert agent.submit("worth 2") == "ERROR malformed_reply"
    assert (agent.json("status")["state"], agent.text, agent.calls) == ("paused", "worth 2", 8)
    assert (agent("resume"), agent.text) == (0, "worth 5")


def test_a_rate_limit_and_an_outage_are_waited_out(agent, slept):
    agent.server.script(reply(5), Failure(429, retry_after=40), Hangup())
    assert agent.submit("worth 8") == "KEEP improved"
    assert (len(agent.jobs), agent.calls) == (1, KEEP_CALLS + 2)
    assert 55 < sum(slept) <= 65


def test_a_model_that_stays_slow_is_an_error(agent, slept, monkeypatch):
    monkeypatch.setenv("AUTORESEARCH_MODEL_TIMEOUT", "0.2")
    agent.server.otherwise = Slow(reply(5))
    assert agent.submit("worth 2") == "ERROR model_unavailable"
    assert "did not answer within 0.2 s" in agent.verdict["message"]
    assert agent.text == "worth 2"


def test_giving_up_and_submitting_again_is_no_second_roll(agent, slept):
    agent.server.script(reply(5), reply(4), Failure(429, retry_after=600))
    assert agent.submit("worth 8", "--timeout", "60") == "ERROR timed_out"
    assert agent.submit() == "DISCARD no_significant_improvement"
    assert agent.verdict["assessment"]["sides"][1]["totals"] == [4, 8, 8]
    assert len(agent.jobs) == 1


@pytest.mark.parametrize(
    ("options", "code", "title", "calls"),
    [([], 0, "KEEP", KEEP_CALLS), (["--force"], 4, "SKIPPED: run stopped", 2)],
)
def test_a_stop_gets_in_while_the_model_is_answering(agent, options, code, title, calls):
    slow = Slow(reply(8))
    agent.server.script(reply(5), slow)
    sha = agent.repo.commit({"src/text": "worth 8"})
    with ThreadPoolExecutor() as pool:
        submitted = pool.submit(cli.run, ["-C", str(agent.repo.path), "submit"])
        assert slow.asked.wait(60)
        assert cli.run(["-C", str(agent.repo.path), "stop", *options]) == 0
        slow.release.set()
    assert (submitted.result(), agent.repo.head, agent.calls) == (code, sha, calls)
    assert title in agent.capsys.readouterr().out
    assert agent.json("status")["state"] == "stopped"


def test_inconsistent_scores_pause_the_run_once_they_are_common(agent):
    for text in ("worth 1", "worth 2", "worth 3", "worth 3 9 6"):
        assert agent.submit(text) == "DISCARD no_significant_improvement"
    assert agent.json("status")["state"] == "running"
    assert agent.submit("worth 9 2 9") == "DISCARD no_significant_improvement"
    assert (agent.text, agent.verdict["stop_requested"]) == ("worth 5", True)
    assert agent.submit() == "SKIPPED run_paused"
    assert "2 of 5 experiments" in agent.verdict["message"]
    assert (agent("resume"), agent.submit("worth 8")) == (0, "KEEP improved")


def test_eval_waits_out_a_rate_limit_too(user, slept):
    user.repo.commit({"src/text": "worth 8"})
    user.server.script(Failure(429, retry_after=40))
    assert user("eval", "--base", "HEAD~1", "--head", "HEAD") == 0
    assert 35 < sum(slept) <= 40
