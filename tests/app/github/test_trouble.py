"""Lost, repeated and forged webhooks, and GitHub failing."""

import hmac

import pytest

from autoresearch_action.verdict import Annotation
from tests.app.github.conftest import BRANCH, Story

WRITES = [
    "POST .*/check-runs",
    "POST .*/dispatches",
    "POST .*/git/commits",
    "POST /graphql",
    "PATCH .*/check-runs",
    "PUT .*/contents",
]


def checks_on(repo, commit):
    return [c for c in repo.checks if (c.head_sha, c.name) == (commit, "autoresearch / experiment")]


def test_webhooks_delivered_twice_and_out_of_order_change_nothing(story, repo):
    commit = repo.commit(BRANCH, {"src/words.py": "fast"})
    story.app.catch_up(times=2, reverse=True)
    story.job.finish("DISCARD")
    story.pull.comment("/autoresearch stop")
    story.app.catch_up(times=2, reverse=True)
    story.app.github.webhooks.pending += story.app.github.webhooks.all
    story.app.catch_up()

    assert repo.bare.resolve(f"{story.head}^") == commit
    assert (len(repo.runs), len(checks_on(repo, commit)), len(story.pull.comments)) == (2, 1, 3)


def test_the_sweep_alone_carries_a_run(app, repo, github):
    github.webhooks.add = lambda *_: None
    repo.commit(BRANCH, {}, "Start the run")
    repo.open_pull(BRANCH)
    app.sweep()
    repo.runs[-1].finish("KEEP")
    commit = repo.commit(BRANCH, {"src/words.py": "fast"})
    app.sweep()
    repo.runs[-1].finish("DISCARD")
    app.sweep()
    assert (repo.check(commit).conclusion, repo.tree(BRANCH)) == ("neutral", repo.tree("main"))


def test_a_webhook_only_marks_the_run_as_due(story, repo, github):
    repo.commit(BRANCH, {"src/words.py": "fast"})
    github.requests.clear()
    github.webhooks.deliver()
    assert github.requests == []
    assert story.app.scheduler.start_next_run()


def test_a_webhook_without_the_right_signature_gets_401(app, repo, github):
    repo.commit(BRANCH, {}, "Start the run")
    repo.open_pull(BRANCH)
    delivery = github.webhooks.take()[-1]
    sha1 = "sha1=" + hmac.new(github.app.webhook_secret.encode(), delivery.body, "sha1").hexdigest()
    for signature in [None, "", "sha256=" + "0" * 64, sha1, "sha256=é".encode()]:
        headers = {"X-GitHub-Event": "pull_request", "X-Hub-Signature-256": signature}
        headers = {name: value for name, value in headers.items() if value is not None}
        assert app.web.post("/webhook", content=delivery.body, headers=headers).status_code == 401
    assert not app.scheduler.start_next_run()


def test_other_events_are_accepted_and_odd_bodies_refused(app, github):
    github.webhooks.add("ping", {"zen": "Keep it simple."})
    github.webhooks.add("push", [])
    assert [delivery.status for delivery in github.webhooks.deliver()] == [202, 400]
    assert app.web.post("/webhook", content=bytes(25 * 2**20 + 1)).status_code == 413


@pytest.mark.parametrize("after", [False, True], ids=["request lost", "answer lost"])
def test_every_write_may_fail_and_still_happens_once(story, repo, github, after):
    faults = [github.faults.disconnect(write, after=after) for write in WRITES]
    commit = story.push()
    for _ in range(4):
        story.app.sweep()
    story.finish("FAIL", annotations=[Annotation(path="src/words.py", message="No.")])
    for _ in range(5):
        story.app.sweep()

    assert not any(fault.times for fault in faults)
    [check] = checks_on(repo, commit)
    assert (check.conclusion, len(check.annotations), len(repo.runs)) == ("failure", 1, 2)
    assert (repo.bare.resolve(f"{story.head}^"), story.run_check.conclusion) == (commit, "success")


def test_a_failed_download_is_tried_again_without_a_new_job(story, repo, github):
    commit = story.push()
    github.faults.fail("GET /downloads", 503)
    story.finish("KEEP")
    story.app.sweep()
    assert (repo.check(commit).conclusion, len(repo.runs)) == ("success", 2)


def test_an_expired_token_is_replaced(story, github):
    github.faults.expire_tokens()
    commit = story.push()
    story.app.sweep()
    assert story.job.job.candidate == commit


@pytest.mark.parametrize("limit", ["rate_limit", "secondary_rate_limit"])
def test_a_rate_limit_is_waited_out_while_other_installations_go_on(story, repo, github, clock, limit):
    files = {path: repo.read("main", path) for path in [".autoresearch/config.yaml", "src/words.py"]}
    other = Story(story.app, github.create_repo("other/words", files))
    getattr(github.faults, limit)("POST .*/dispatches")
    commit = story.push()

    github.requests.clear()
    assert other.push() == other.job.job.candidate
    story.app.sweep()
    assert not [call for call in github.requests if call.credential.installation is repo.installation]

    clock.ahead = 61
    story.app.sweep()
    assert story.job.job.candidate == commit


def test_no_verdict_waits_for_the_ledgers_copy(story, repo, github):
    github.faults.fail("PUT .*/contents", 409, times=100)
    for text in ("one", "two"):
        commit = story.push(text)
        story.app.sweep()
        story.finish("DISCARD")
        story.app.sweep()
        assert repo.check(commit).conclusion == "neutral"
    behind = repo.head("autoresearch-ledger/fast")
    github.faults.clear()
    story.app.sweep()
    assert repo.head("autoresearch-ledger/fast") != behind


def test_a_result_that_the_app_may_not_read_is_an_error(story, repo, github):
    github.faults.fail("GET .*/actions/runs/", 403, message="Resource not accessible", times=100)
    commit = story.push()
    for _ in range(3):
        story.app.sweep()
    assert (story.head, repo.check(commit).conclusion) == (commit, "action_required")
    assert "not accessible" in repo.check(commit).summary
