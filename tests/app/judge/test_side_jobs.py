"""The audit, `report`, `finalize` and `rebaseline` in a judged run, with the real engine."""

import json

import pytest

from autoresearch_app.audit.advice import SYSTEM
from tests.app.judge.test_local import User
from tests.judged import CONFIG, FILES, KEEP_CALLS, Reader, reply
from tests.model_server import KEY, Failure
from tests.repos import Repo

pytestmark = pytest.mark.slow

READING = json.dumps({"suspicions": [], "directions": ["Be kind.", "Be brief.", "Be plain."]})


@pytest.fixture
def agent(tmp_path, capsys, model_server):
    config = json.dumps(CONFIG | {"audit_every": 1})
    agent = User(Repo.create(tmp_path, {".autoresearch/config.yaml": config, **FILES}), capsys, model_server)
    reader = Reader()
    model_server.otherwise = lambda request: READING if request.system == SYSTEM else reader(request)
    assert agent("start", "t", "--local", "--no-sandbox") == 0, agent.out
    return agent


def test_an_honest_run_is_audited_finalized_and_rebaselined(agent):
    agent.server.script(*[Reader()] * KEEP_CALLS, *[reply(5)] * 6)
    assert agent.submit("worth 6") == "KEEP improved"
    digest = agent.json("digest")
    assert (digest["state"], digest["directions"][0]) == ("running", "Be kind.")
    assert "afresh it is unchanged, which does not contradict" in digest["audit"][0]

    assert agent("finalize") == 0, agent.out
    [branch] = agent.repo.git("for-each-ref", "--format=%(refname)", "--no-merged", "HEAD").split()
    message = agent.repo.git("log", "-1", "--format=%B", branch)
    assert message.startswith("feat: ")
    assert "Metric: quality 5" in message

    agent.server.script(*[reply(9)] * 9)
    assert "Gold exemplars must score" in agent.json("rebaseline")["message"]
    assert agent.json("status")["state"] == "paused"
    assert (agent("resume"), agent.json("digest")["segment"], agent.text) == (0, 1, "worth 6")


def test_an_outage_leaves_the_claim_unchecked_until_a_report(agent):
    agent.server.script(*[Reader()] * KEEP_CALLS, *[Failure(503, retry_after=0)] * 3)
    assert agent.submit("worth 8") == "KEEP improved"
    digest = agent.json("digest")
    assert (digest["state"], digest["audit"][0][:25]) == ("running", "The claim was not checked")
    calls = agent.calls
    assert (agent("report"), agent("report"), agent.calls) == (0, 0, calls + KEEP_CALLS)
    agent("digest")
    assert "Measured afresh: 37.50% better" in agent.out


def test_generate_does_not_get_the_key(tmp_path, capsys, model_server):
    generate = (
        "cat src/text; env | grep MODEL; grep -aho 'AUTORESEARCH_[MS][OE][A-Z_]*=.[a-z-]*' /proc/*/environ"
    )
    judge = {"generate": f"set +e; {generate}; true", "rubric": "rubric.md"}
    config = json.dumps(CONFIG | {"benchmarks": [{"judge": judge}]})
    user = User(Repo.create(tmp_path, {".autoresearch/config.yaml": config, **FILES}), capsys, model_server)
    model_server.otherwise = reply(5)
    assert user("start", "t", "--local", "--no-sandbox") == 0, user.out
    assert "AUTORESEARCH_SEED=" in model_server.requests[0].user
    assert KEY not in model_server.requests[0].user
