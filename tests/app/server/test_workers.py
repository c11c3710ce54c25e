"""Repositories that move or vanish, runs that end, and the cap on jobs."""

import pytest

from tests.app.github.conftest import BRANCH, Story
from tests.standin.wire import Refusal


@pytest.fixture(params=["webhooks", "polling"])
def notice(request, story, github):
    """Lets the App learn what has happened, in one way only."""
    if request.param == "webhooks":
        return story.app.catch_up
    github.webhooks.add = lambda *_: None
    return story.app.sweep


def kinds(story):
    ledger = story.app.ledger
    return [entry.event.kind for entry in ledger.entries(ledger.find(str(story.repo.id)))]


def second_run(repo, tag="autoresearch/second"):
    repo.commit(tag, {}, "Start another run")
    return repo.open_pull(tag)


@pytest.mark.parametrize("how", ["close", "delete the branch"])
def test_a_run_that_ends_gives_up_its_slot_and_is_not_looked_at_again(story, repo, github, notice, how):
    commit = repo.commit(BRANCH, {"src/words.py": "fast"})
    notice()
    story.pull.close() if how == "close" else repo.force_push(BRANCH, None)
    notice()
    assert (repo.check(commit).conclusion, story.app.ledger.counts().jobs_in_flight) == ("cancelled", 0)
    story.app.let_time_pass()
    assert not story.app.scheduler.start_next_run()


@pytest.mark.parametrize("name", ["acme/gadgets", "other/widgets"], ids=["renamed", "transferred"])
def test_a_run_follows_its_repository(story, repo, github, notice, name):
    commit = repo.commit(BRANCH, {"src/words.py": "fast"})
    notice()
    github.move_repo(repo, name)
    github.install(repo)
    story.job.finish("DISCARD")
    notice()
    assert (repo.check(commit).conclusion, story.settled) == ("neutral", True)
    assert [run.address["name"] for run in story.app.ledger.open_runs().values()] == [name]


def test_a_repository_that_takes_over_the_name_is_left_alone(story, repo, github):
    github.move_repo(repo, "acme/gadgets")
    heir = github.create_repo("acme/widgets", {"a": "b"})
    second_run(heir, "feature").close()
    story.app.ledger.mark_open_runs_due()
    story.app.catch_up()
    assert (heir.checks, story.app.ledger.counts().shelved_runs) == ([], 1)
    assert story.push() == story.job.job.candidate


def uninstall(github, repo):
    github.uninstall("acme")
    return lambda: github.install(repo)


def suspend(github, repo):
    repo.installation.suspended_at = github.timestamp()
    return lambda: setattr(repo.installation, "suspended_at", None)


def deselect(github, repo):
    repo.installation = None
    return lambda: github.install(repo)


def delete(github, repo):
    github.repos.remove(repo)
    return lambda: github.repos.append(repo)


@pytest.mark.parametrize("lose", [uninstall, suspend, deselect, delete])
@pytest.mark.parametrize(
    "when", ["GET .*/actions/runs/", pytest.param("PATCH .*/check-runs", marks=pytest.mark.slow)]
)
def test_a_run_out_of_reach_waits_without_requests_and_loses_nothing(story, repo, github, lose, when):
    commit, undo = story.push(), []

    def cut_off():
        undo.append(lose(github, repo))
        raise Refusal(404, "Not Found")

    github.faults.on(when, cut_off)
    story.finish("DISCARD")
    for _ in range(2):
        story.app.sweep()
    counts = story.app.ledger.counts()
    assert (counts.shelved_runs, counts.jobs_in_flight) == (1, 0)
    github.requests.clear()
    story.app.sweep()
    assert not [call for call in github.requests if call.path.startswith("/repos") or call.is_write]

    undo[0]()
    story.app.sweep()
    assert (repo.check(commit).conclusion, story.settled, len(repo.runs)) == ("neutral", True, 2)
    assert not {"ended", "paused"} & set(kinds(story))


def test_a_run_that_was_closed_while_out_of_reach_ends_on_its_return(story, repo, github):
    reinstall = uninstall(github, repo)
    story.pull.close()
    story.app.sweep()
    story.app.sweep()
    reinstall()
    story.app.sweep()
    assert kinds(story)[-1] == "ended"


def test_news_of_an_installation_brings_its_sweep_forward(story, repo, github):
    schedule = story.app.ledger.schedule
    schedule.set_accounts([str(repo.installation.id)])
    assert (bool(schedule.take_search(60)), schedule.take_search(60)) == (True, None)
    github.webhooks.add("installation", {"action": "unsuspend", "installation": {"id": repo.installation.id}})
    story.app.catch_up()
    assert schedule.take_search(60)


def test_a_job_waits_for_its_installations_slot_and_for_no_others(story, repo, github):
    app = story.app
    app.restart(job_limit=1)
    commit = story.push()
    pull = second_run(repo)
    app.sweep()
    files = {".autoresearch/config.yaml": repo.read("main", ".autoresearch/config.yaml")}
    other = Story(app, github.create_repo("other/words", files))
    assert (story.job.job.candidate, other.run_check.conclusion) == (commit, "success")

    story.finish("KEEP")
    assert story.job.job.nonce.startswith(f"{pull.number}-")


def test_a_run_that_keeps_failing_gives_up_its_slot(story, github):
    story.push()
    held = []
    for _ in range(9):
        github.faults.fail("GET .*/pulls/1$", 500)
        story.app.ledger.mark_open_runs_due()
        story.app.scheduler.start_next_run()
        held.append(story.app.ledger.counts().jobs_in_flight)
    assert held == [1] * 8 + [0]
    story.finish("DISCARD")
    assert story.settled
