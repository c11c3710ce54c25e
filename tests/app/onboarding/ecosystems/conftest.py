import pytest

from autoresearch_app.local.checkout import Checkout
from autoresearch_app.onboarding.ecosystems import discover
from autoresearch_app.onboarding.project import Project
from tests.repos import Repo


@pytest.fixture
def tree(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def toolings_of(tree):
    def toolings(files):
        Repo.create(tree, files)
        return {each.name: each for each in discover(Project.at_head(Checkout(tree)))}

    return toolings
