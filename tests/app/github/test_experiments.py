"""A pushed commit gets its verdict as a check run, and is reverted unless kept."""

import pytest

from autoresearch_action.config.loading import parse_config
from autoresearch_action.verdict import Annotation, Halt
from autoresearch_app.github.checks import read_verdict
from tests.app.github.conftest import BRANCH, RUN_CHECK, Story
from tests.standin import WORKFLOW_PATH


def test_a_win_is_kept_and_becomes_the_baseline(story, repo):
    assert story.run_check.conclusion == "success"
    win = story.push()
    assert (repo.check(win).status, story.run_check.conclusion) == ("in_progress", "cancelled")
    assert (story.job.head_branch, story.job.job.candidate) == ("main", win)

    story.finish("KEEP")

    check = repo.check(win)
    assert (check.conclusion, check.title) == ("success", "KEEP: improved, 20.00% better")
    assert (story.head, story.run_check.conclusion) == (win, "success")
    assert "Experiments: 1 (1 KEEP)" in story.run_check.summary
    story.push("faster")
    assert story.job.job.baseline == win


@pytest.mark.parametrize(
    ("status", "conclusion"), [("DISCARD", "neutral"), ("FAIL", "failure"), ("CRASH", "failure")]
)
def test_what_is_not_kept_is_reverted(story, repo, status, conclusion):
    loss = story.push()
    story.finish(status)

    assert story.settled
    assert repo.bare.resolve(f"{story.head}^") == loss
    assert (repo.check(loss).conclusion, story.run_check.conclusion) == (conclusion, "success")
    verdict = read_verdict(repo.check(loss).text)
    assert (verdict.status, verdict.experiment, verdict.settled_head) == (status, 1, story.head)


def test_an_experiment_takes_at_most_9_writes_and_20_reads(story, github):
    github.requests.clear()
    story.push()
    story.finish("DISCARD")
    writes = [call for call in github.requests if call.is_write]
    assert story.settled
    assert len(writes) <= 9, writes
    assert len(github.requests) - len(writes) <= 20, github.requests


def test_the_ledger_is_copied_to_a_branch_of_its_own(story, repo):
    story.push(message="Use a set")
    story.finish("DISCARD")
    copy = repo.head("autoresearch-ledger/fast")
    assert repo.read(copy, "src/words.py") is None
    assert repo.bare.run("grep", "Use a set", copy).returncode == 0


def test_a_push_between_verdict_and_revert_is_not_lost(story, repo, github):
    loss, late = story.push(), []
    github.faults.on("POST /graphql", lambda: late.append(repo.commit(BRANCH, {"src/words.py": "late"})))
    story.finish("DISCARD")

    assert story.settled
    assert repo.bare.resolve(f"{story.head}^") == late[0]
    assert repo.check(loss).conclusion == "neutral"
    assert (repo.check(late[0]).conclusion, repo.check(late[0]).title[:7]) == ("cancelled", "SKIPPED")


def test_a_reset_between_verdict_and_revert_does_not_bring_the_commit_back(story, repo, github):
    before = story.head
    loss = story.push()
    github.faults.on("POST /graphql", lambda: repo.force_push(BRANCH, before))
    story.finish("DISCARD")
    assert (story.head, repo.check(loss).status) == (before, "completed")


def test_the_revert_works_where_graphql_is_closed_to_the_app(story, github):
    github.faults.fail("POST /graphql", 403, message="Resource not accessible by integration")
    story.push()
    story.finish("DISCARD")
    assert story.settled


def test_a_revert_that_github_refuses_pauses_the_run_with_a_command(story, repo):
    edit = story.push("on: push", path=WORKFLOW_PATH)
    story.finish("FAIL", "config_changed")

    assert (story.head, story.run_check.conclusion) == (edit, "action_required")
    assert "git " in story.run_check.summary
    assert repo.check(edit).status == "completed"


def test_update_branch_pauses_the_run_and_is_not_reverted(story, repo):
    repo.commit("main", {"README.md": "News"}, user="owner")
    merge = story.pull.update_branch()
    story.app.catch_up()

    assert (story.head, repo.pending_runs) == (merge, [])
    assert (story.run_check.conclusion, story.run_check.title[:6]) == ("action_required", "Paused")
    assert "merge" in story.run_check.summary


def test_a_push_of_unrelated_history_pauses_the_run(story, repo):
    unrelated = repo.head("autoresearch-ledger/fast")
    repo.force_push(BRANCH, unrelated)
    story.app.catch_up()
    assert (story.head, story.run_check.title[:6]) == (unrelated, "Paused")


def test_a_file_name_with_spaces_and_accents_is_annotated_as_it_is(story, repo):
    path = "tests/größe der wörter.py"
    edit = story.push(path=path)
    story.finish("FAIL", "new_frozen_file", annotations=[Annotation(path=path, message="It is frozen.")])

    check = repo.check(edit)
    assert [(note["path"], note["message"]) for note in check.annotations] == [(path, "It is frozen.")]
    assert f"`{path}`" in check.summary
    assert read_verdict(check.text).annotations[0].path == path
    assert story.settled


def test_an_annotation_that_github_refuses_does_not_cost_the_verdict(story, repo):
    edit = story.push()
    story.finish("FAIL", annotations=[Annotation(path="", message="Nowhere.")])
    assert (repo.check(edit).conclusion, repo.check(edit).annotations) == ("failure", [])


def test_an_error_is_retried_twice_and_then_pauses_without_a_revert(story, repo):
    commit = story.push()
    for _ in range(3):
        assert repo.check(commit).status == "in_progress"
        story.finish("ERROR")

    assert (story.head, repo.pending_runs) == (commit, [])
    assert (repo.check(commit).conclusion, story.run_check.conclusion) == ("action_required",) * 2

    story.say("/autoresearch resume", "owner")
    assert repo.check(commit).status == "in_progress"
    story.finish("KEEP")
    assert (repo.check(commit).conclusion, story.run_check.conclusion) == ("success", "success")


def test_a_bad_config_is_explained_on_the_pull_request(app, repo):
    config = repo.read("main", ".autoresearch/config.yaml").replace(b"frozen", b"frozn")
    repo.commit("main", {".autoresearch/config.yaml": config}, user="owner")
    start = repo.commit(BRANCH, {}, "Start the run")
    repo.open_pull(BRANCH)
    app.catch_up()
    with pytest.raises(Halt) as halt:
        parse_config(config)
    while repo.pending_runs:
        repo.runs[-1].finish(**halt.value.verdict.model_dump(include={"status", "reason", "message"}))
        app.catch_up()

    for check in repo.check(start), repo.check(start, RUN_CHECK):
        assert check.conclusion == "action_required"
        assert all(word in check.summary for word in (".autoresearch/config.yaml", "frozn", "frozen"))
    assert "`rebaseline`" in check.summary
    assert "resume" not in check.summary


def test_no_run_check_is_left_in_progress(story, repo):
    rejected, stacked = story.push("one"), story.push("two")
    story.finish("DISCARD")
    last = story.push("three")
    story.pull.close()
    story.app.catch_up()

    conclusions = [repo.check(commit, RUN_CHECK).conclusion for commit in (rejected, stacked, last)]
    assert conclusions == ["cancelled"] * 3
    assert {check.status for check in repo.checks} == {"completed"}


def test_a_missing_workflow_is_explained_on_the_pull_request(app, repo):
    repo.commit("main", {WORKFLOW_PATH: None}, user="owner")
    start = repo.commit(BRANCH, {}, "Start the run")
    repo.open_pull(BRANCH)
    app.catch_up()
    assert f"Check that {WORKFLOW_PATH} is on main" in repo.check(start, RUN_CHECK).summary


def test_only_a_run_branch_of_the_same_repository_into_its_default_branch_starts_a_run(app, repo):
    fork = repo.fork()
    fork.commit(BRANCH, {"src/words.py": "theirs"}, user="outsider")
    repo.open_pull(BRANCH, source=fork, user="outsider")
    for branch, base in [("feature", "main"), (BRANCH, "feature"), ("autoresearch/a#b", "main")]:
        repo.commit(branch, {"src/words.py": branch})
        repo.open_pull(branch, base=base)
    app.catch_up()
    app.sweep()
    assert (repo.runs, repo.checks) == ([], [])


def test_closing_the_pull_request_ends_the_run_and_reopening_is_noticed(story, repo):
    story.pull.close()
    story.app.catch_up()
    commit = story.push()
    assert (repo.pending_runs, repo.check(commit)) == ([], None)

    story.pull.reopen()
    story.app.catch_up()
    assert repo.check(commit) is not None


def test_long_lists_are_read_to_their_end(app, repo, github):
    github.max_page_size = 2
    story = Story(app, repo)
    commits = [repo.commit(BRANCH, {"src/words.py": str(number)}) for number in range(5)]
    for text in ["Nice.", "Indeed.", "Go on."]:
        story.pull.comment(text)
    app.catch_up()
    assert "Done." in story.say("/autoresearch stop", "reviewer")
    story.finish("DISCARD")
    assert [repo.check(commit).conclusion for commit in commits] == ["neutral"] + ["cancelled"] * 4


@pytest.mark.slow
def test_the_apps_requests_fit_githubs_own_description(story, github):
    story.push()
    story.finish("FAIL", annotations=[Annotation(path="src/words.py", message="No.", line=2)])
    story.say("/autoresearch stop", "reviewer")
    story.app.sweep()
    github.check_contract()
