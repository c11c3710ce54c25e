"""Both forges do the same git work, on the same objects."""

import os

import pytest

from autoresearch_action.source.git import changes
from autoresearch_app.github.api import Api, new_client
from autoresearch_app.github.git_writer import GitHubGitWriter
from autoresearch_app.github.repository import Repository
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.local.git_writer import LocalGitWriter
from tests.repos import Repo

FILES = dict.fromkeys(["run.sh", "old/name.py", "file", "folder/a", "folder/b/c", "stays/x"], "text")


class Token:
    def __init__(self, github):
        self.token = lambda: github.user("owner").token


@pytest.fixture(params=["local", "github"])
def place(request, tmp_path):
    """A checkout, a writer, and the means to show the one's commits to the other."""
    if request.param == "local":
        repo = Repo.create(tmp_path / "repo", FILES)
        yield repo, LocalGitWriter(Checkout(repo.path), "refs/heads/main"), lambda: None
        return
    github = request.getfixturevalue("github")
    hosted = github.create_repo(files=FILES)
    repo = hosted.clone(tmp_path / "repo")
    with new_client(github.url) as client:
        repository = Repository(Api(client, Token(github)), hosted.full_name, github.app.id)
        yield repo, GitHubGitWriter(repository, "main"), lambda: repo.git("push", "-q", "origin", "HEAD:work")
    github.check_contract()


@pytest.mark.slow
def test_every_kind_of_change_is_read_and_made_again(place):
    repo, writer, push = place
    anchor = repo.head
    repo.git("rm", "-rq", "file", "folder", "old")
    (repo.path / "run.sh").chmod(0o755)
    odd = {'größe #1 "x"%2F?.py': "odd", "-n\ttab": "odd", "image.bin": b"\0\xff\r\n"}
    many = {f"many/{number}": "x" for number in range(501)}
    head = repo.commit({"new/name.py": "text", "file/inner": "x", "folder": "x"} | odd | many)
    push()

    old, new = writer.tree_of(anchor), writer.tree_of(head)
    found = writer.changes(old, new)
    assert set(found) == set(changes(repo.path, anchor, head))
    assert writer.make_tree(old, found) == new
    assert writer.make_tree(new, writer.changes(new, old)) == old


def test_the_same_commit_is_made_each_time_and_its_branch_is_never_moved(place):
    repo, writer, push = place
    anchor, head = repo.head, repo.commit({"file": "new"})
    push()
    fields = {"tree": writer.tree_of(head), "parent": anchor, "message": "perf: größer\n", "like": head}
    commit = writer.make_commit(**fields)

    assert writer.make_commit(**fields) == commit
    assert [writer.place_branch("final/1", sha) for sha in (commit, commit, head)] == [commit] * 3


def test_a_local_name_need_not_be_utf8(tmp_path):
    repo = Repo.create(tmp_path, FILES)
    writer = LocalGitWriter(Checkout(tmp_path), "refs/heads/main")
    old, new = writer.base_tree(), writer.tree_of(repo.commit({os.fsdecode(b"caf\xe9/\xff"): "x"}))
    assert writer.make_tree(old, writer.changes(old, new)) == new
