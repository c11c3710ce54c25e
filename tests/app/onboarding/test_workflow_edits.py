import sys

import pytest

from tests.app.github.test_workflows import CI, NAMED, UNSAFE
from tests.app.onboarding.projects import GO
from tests.app.onboarding.test_doctor import findings

CURED = UNSAFE.replace("    steps", "    if: ${{ !startsWith(github.ref_name, 'autoresearch/') }}\n    steps")


def ci(owner):
    return (owner.repo.path / CI).read_text()


@pytest.mark.parametrize(
    ("options", "text"), [([], UNSAFE), (["--app-id", "7"], CURED), (["--fix-workflows"], CURED)]
)
def test_yes_edits_workflows_only_for_a_run_on_github(owner_of, options, text):
    owner = owner_of(GO | {CI: UNSAFE})
    owner.init("--commit", *options)
    assert (ci(owner), owner.changes) == (text, "")
    assert ("+    if: " if options else "init --fix-workflows") in owner.out


@pytest.mark.parametrize(("answer", "text"), [("y", CURED), ("n", UNSAFE)])
def test_on_a_terminal_it_asks(owner_of, monkeypatch, answer, text):
    owner = owner_of(GO | {CI: UNSAFE})
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda question: answer if "edits" in question else "y")
    assert owner("init", "--no-run") == 0
    assert (ci(owner), owner.changes) == (text, "")


def test_once_set_up_the_flag_changes_only_the_workflows(owner_of):
    owner = owner_of({CI: UNSAFE, ".autoresearch/config.yaml": "mine", "program.md": "mine"})
    assert owner("init", "--fix-workflows", "--app-id", "7") == 4
    assert owner("init", "--fix-workflows") == 0
    assert (ci(owner), owner.changes.split()) == (CURED, ["M", CI])


def test_other_changes_are_kept_uncommitted_and_a_symlink_is_left(owner_of, tmp_path):
    owner = owner_of({CI: UNSAFE, ".autoresearch/config.yaml": "mine"})
    head = owner.repo.head
    owner.repo.write({CI: UNSAFE + "# mine\n"})
    (tmp_path / "elsewhere").write_text(UNSAFE)
    (owner.repo.path / ".github/workflows/link.yml").symlink_to(tmp_path / "elsewhere")
    assert owner("init", "--fix-workflows", "--commit") == 4
    assert "link.yml cannot be read" in owner.out
    assert (ci(owner), owner.repo.head) == (CURED + "# mine\n", head)
    assert (tmp_path / "elsewhere").read_text() == UNSAFE


def test_doctor_names_the_job(owner_of, github, capsys, monkeypatch):
    remote, local = github.create_repo(files={CI: UNSAFE}), owner_of(GO).repo
    for name, value in github.env().items():
        monkeypatch.setenv(name, value)
    local.git("remote", "add", "origin", f"{remote.html_url}.git")
    found = findings(local.path, capsys)["GitHub workflow"]
    assert found.startswith("warning")
    assert NAMED in found
