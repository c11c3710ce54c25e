import pytest

from autoresearch_action.workspace.credentials import Credentials
from tests.action.jobs import Project


@pytest.mark.parametrize(
    ("given", "printed", "masked"),
    [
        ("index-url = http://me:pw@host/", "GET http://me:pw@host/a pw", "GET http://me:**@host/a pw"),
        (
            "http://me:long%2Fsecret123@host",
            "long/secret123 bWU6bG9uZy9zZWNyZXQxMjM=",
            f"{'*' * 14} {'*' * 24}",
        ),
        ("http://token1234567@host", "token1234567", "*" * 12),
        ("//host/:_authToken=short", "_authToken=short, a short word", "_authToken=*****, a short word"),
        ('token = "abcdef123456"', "Bearer abcdef123456", "Bearer ************"),
        ("<password>abcdef123456</password>", "abcdef123456", "*" * 12),
        ('<add key="ClearTextPassword" value="abcdef123456" />', "abcdef123456", "*" * 12),
        ("ssh://git@host _authToken=${NPM_TOKEN}", "git@host ${NPM_TOKEN}", "git@host ${NPM_TOKEN}"),
    ],
)
def test_a_credential_is_masked_and_a_word_that_equals_it_is_not(tmp_path, given, printed, masked):
    (tmp_path / "settings").write_text(given)
    assert Credentials({}, [tmp_path / "settings", tmp_path / "missing"]).masked(printed) == masked


def test_only_the_snapshots_own_new_files_are_masked(tmp_path):
    url, root = "http://me:pw@host", tmp_path / "root"
    root.mkdir()
    (tmp_path / "own").write_text(url)
    (root / "soft").symlink_to(tmp_path / "own")
    (root / "hard").hardlink_to(tmp_path / "own")
    (root / "empty").touch()
    credentials = Credentials({"PIP_INDEX_URL": url}, [])
    credentials.mask_files(root, since=(root / "hard").stat().st_ctime)
    assert (root / "hard").read_text() == url
    credentials.mask_files(root, since=0)
    assert ((root / "hard").read_text(), (tmp_path / "own").read_text()) == ("http://me:**@host", url)


@pytest.mark.parametrize("setup", ["echo $PIP_INDEX_URL > ~/log", "echo $PIP_INDEX_URL; false"])
def test_what_setup_is_given_reaches_no_log_and_no_later_command(tmp_path, monkeypatch, setup):
    monkeypatch.setenv("PIP_INDEX_URL", "http://me:hush@127.0.0.1/")
    verdict = Project(tmp_path, setup=setup, build="cat ~/log; false").judge({"src/size": "50"})
    assert verdict.log == "http://me:****@127.0.0.1/"
