import os

import pytest

from autoresearch_action.source.git import GitError, changes, escaped, git, read_blobs, resolve
from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo", {"a": "one\n", "sub/b": "two\n"})


def test_a_rename_is_a_deletion_and_an_addition(repo):
    old = repo.head
    gone, added = changes(repo.path / "sub", old, repo.commit({"a": None, "ü x\n.txt": "one\n"}))
    assert (gone.path, gone.after, added.path, added.before) == ("a", None, "ü x\n.txt", None)
    assert gone.before == added.after


def test_a_submodule_is_seen_even_if_told_to_be_ignored(repo):
    old = repo.commit({".gitmodules": '[submodule "m"]\npath = m\nignore = all\n'})
    repo.git("config", "diff.ignoreSubmodules", "all")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{old},m")
    [change] = changes(repo.path, old, repo.git("write-tree"))
    assert not change.after.is_file


def test_replace_refs_and_inherited_variables_hide_nothing(repo, monkeypatch):
    old, new = repo.head, repo.commit({"a": "changed"})
    repo.git("replace", new, old)
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    assert [change.path for change in changes(repo.path, old, new)] == ["a"]


def test_blobs_are_read_exactly(repo):
    files = {"empty": b"", "binary": b"\0\n\xff blob 3\n"}
    repo.commit(files)
    shas = [repo.git("rev-parse", f"HEAD:{name}") for name in files]
    assert read_blobs(repo.path, shas * 2) == dict(zip(shas, files.values(), strict=True))
    with pytest.raises(GitError, match="no blob"):
        read_blobs(repo.path, ["1" * 40])


@pytest.mark.parametrize("rev", ["nope", "--all", "^HEAD", "HEAD:a", "HEAD..HEAD", "1" * 40, ""])
def test_only_commits_resolve(repo, rev):
    assert resolve(repo.path, "main") == repo.head
    with pytest.raises(GitError, match="is not a commit"):
        resolve(repo.path, rev)


def test_outside_a_repository_the_error_says_so(tmp_path):
    with pytest.raises(GitError, match="not a git repository"):
        resolve(tmp_path, "HEAD")


def test_any_path_can_be_printed():
    assert escaped(os.fsdecode(b"caf\xc3\xa9 \xff\n")) == "café \\xff\\n"


def test_a_failure_names_the_command_after_gits_own_options(tmp_path):
    with pytest.raises(GitError, match=r"^git checkout failed"):
        git(tmp_path, "-c", "gc.auto=0", "--no-optional-locks", "checkout", "nothing")


def test_an_old_git_is_refused(tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.9.5\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match=r"git 2\.9 is too old\. Install git 2\.31 or later"):
        git(tmp_path, "status")
