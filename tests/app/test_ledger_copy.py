import pytest

from autoresearch_app.forge.ledger_copy import Page, copied_entries, newest_page, path_of
from autoresearch_app.run.errors import UserError
from tests.app.views.ledgers import Made, usual
from tests.repos import Repo


def pages(run_number, made):
    return {
        path_of(run_number, it): Page(entry=it, state=made.state).model_dump_json() for it in made.entries
    }


def test_only_the_newest_runs_pages_are_read_in_order(tmp_path):
    made = Made()
    for number in range(101):
        made.add(f"Try {number}", "FAIL")
    others = {"results.tsv": "", "run-0000010/report.html": "", "run-0000010/00001/notes.json": ""}
    repo = Repo.create(tmp_path / "repo", pages(9, usual()) | pages(10, made) | others)
    assert list(copied_entries(repo.path, "HEAD")) == made.entries
    assert newest_page(repo.path, "HEAD") == Page(entry=made.entries[-1], state=made.state)


def test_an_edited_page_is_named(tmp_path):
    repo = Repo.create(tmp_path / "repo", pages(1, usual()) | {"run-0000001/00000/0000003.json": "{}"})
    with pytest.raises(UserError, match=r"00000/0000003\.json in HEAD cannot be read"):
        list(copied_entries(repo.path, "HEAD"))


def test_a_branch_without_pages_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no ledger entries"):
        list(copied_entries(Repo.create(tmp_path / "repo", {"README": ""}).path, "HEAD"))
