"""Shallow and partial clones, submodules and Git LFS."""

import hashlib
import shutil

import pytest

from autoresearch_action import fetch
from autoresearch_action.source.git import list_tree
from autoresearch_action.verdict import Halt
from autoresearch_action.workspace import checkout
from tests.action.jobs import SIZE, Project, outcome
from tests.repos import Repo

DATA = b"the real data\n"
OID = hashlib.sha256(DATA).hexdigest()
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{OID}\nsize {len(DATA)}\n"
IN_LFS = {".gitattributes": "*.bin filter=lfs -text\n", "data.bin": POINTER}


@pytest.fixture(autouse=True)
def local_submodules(monkeypatch, tmp_path):
    (tmp_path / "gitconfig").write_text('[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)


def clone(origin, *options):
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "-q", *options, origin.path.as_uri(), "../clone")
    return Repo(origin.path.parent / "clone")


def check_out(repo, commit):
    tree = repo.path.parent / "tree"
    inner = list(checkout.submodules(repo.path, list_tree(repo.path, commit)))
    checkout.check_pointers(checkout.check_out(repo.path, commit, inner, tree), tree)
    return Repo(tree)


def store_data(repo, data=DATA):
    repo.write({f".git/lfs/objects/{OID[:2]}/{OID[2:4]}/{OID}": data})


def add_submodule(repo, path, inner):
    repo.git("submodule", "add", "-q", inner.path.as_uri(), path)
    return repo.commit({})


@pytest.mark.parametrize("options", ["--depth=3", "--filter=blob:none", "--filter=tree:0 --depth=3"])
def test_an_incomplete_clone_gives_the_anchors_files_and_version(tmp_path, options):
    origin = Repo.create(tmp_path / "origin", {"src/a": "0"})
    origin.commit({"src/a": "1"})
    origin.git("tag", "-am", "First", "v1")
    anchor = origin.commit({"src/a": "2"})
    later = origin.commit({"src/a": "3"})
    tree = check_out(clone(origin, *options.split()), anchor)
    assert (tree.path / "src/a").read_text() == "2"
    assert tree.git("describe", "--dirty") == origin.git("describe", anchor)
    assert later not in tree.git("cat-file", "--batch-all-objects", "--batch-check")


def test_a_repository_that_has_lost_an_old_file_will_do(tmp_path):
    repo = Repo.create(tmp_path / "repo", {"a": "old"})
    lost = repo.git("rev-parse", "HEAD:a")
    anchor = repo.commit({"a": "new"})
    (repo.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    assert (check_out(repo, anchor).path / "a").read_text() == "new"


def test_the_action_fetches_the_anchors_submodules_and_they_are_copied_as_it_records_them(tmp_path):
    inner, innermost = (Repo.create(tmp_path / name, {"a": name}) for name in ("inner", "innermost"))
    add_submodule(inner, "deep", innermost)
    origin = Repo.create(tmp_path / "origin", {"a": ""})
    anchor = add_submodule(origin, "vendor/lib", inner)
    origin.git("rm", "-q", "vendor/lib")
    origin.commit({})
    repo = clone(origin)
    fetch.fetch_contents(repo.path, [anchor])
    assert repo.git("branch", "--show-current") == "main"
    (repo.path / "vendor/lib/a").write_text("not committed")
    tree = check_out(repo, anchor)
    assert [(tree.path / "vendor/lib" / name).read_text() for name in ("a", "deep/a")] == [
        "inner",
        "innermost",
    ]


def test_lfs_data_takes_the_place_of_its_pointer(tmp_path):
    repo = Repo.create(tmp_path / "repo", IN_LFS | {"example.txt": POINTER})
    store_data(repo)
    tree = check_out(repo, repo.head)
    assert (tree.path / "data.bin").read_bytes() == DATA
    assert (tree.path / "example.txt").read_text() == POINTER
    assert not tree.git("status", "--short")


@pytest.mark.parametrize("damaged", [False, True])
def test_a_pointer_without_its_data_is_refused_by_name(tmp_path, damaged):
    repo = Repo.create(tmp_path / "repo", IN_LFS)
    if damaged:
        store_data(repo, DATA[:5])
    with pytest.raises(Halt, match=r"LFS data of `data\.bin`.*`git lfs pull`"):
        check_out(repo, repo.head)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_the_action_fetches_lfs_data(tmp_path):
    origin = Repo.create(tmp_path / "origin", IN_LFS)
    store_data(origin)
    repo = clone(origin)
    fetch.fetch_contents(repo.path, [repo.head])
    assert (check_out(repo, repo.head).path / "data.bin").read_bytes() == DATA


@pytest.mark.parametrize("change", [{"src/a.bin": "data"}, {"src/a.bin": None}, {"src/size": POINTER}])
def test_a_commit_may_not_change_what_is_in_lfs(tmp_path, change):
    verdict = Project(tmp_path, IN_LFS | {"src/a.bin": POINTER}).judge(change)
    assert outcome(verdict) == "FAIL symlink_swap"
    assert "Git LFS" in verdict.message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"benchmarks": [SIZE | {"run": "ls corpus >/dev/null; cat src/size"}]}, "ERROR baseline_failed"),
        ({"build": "cat corpus/a"}, "ERROR baseline_failed"),
        ({}, "KEEP improved"),
    ],
)
def test_a_missing_submodule_is_named_until_it_is_fetched(tmp_path, config, expected):
    project = Project(tmp_path, waive=["source_used"], **config)
    project.anchor = add_submodule(project.repo, "corpus", Repo.create(tmp_path / "inner", {"a": ""}))
    project.repo.git("submodule", "deinit", "-q", "--all")
    verdict = project.judge({"src/size": "50"})
    assert outcome(verdict) == expected
    assert "submodule `corpus`" in (verdict.warnings[0] if not config else verdict.message)
    if "build" in config:
        project.repo.git("submodule", "update", "-q", "--init")
        verdict = project.judge({"src/size": "50"})
        assert (outcome(verdict), verdict.warnings) == ("KEEP improved", [])
