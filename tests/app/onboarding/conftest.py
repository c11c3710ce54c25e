import pytest

from autoresearch_action.config import CONFIG_PATH
from autoresearch_action.config.loading import parse_config
from autoresearch_app import cli
from tests.repos import Repo


class Owner:
    def __init__(self, repo, capsys):
        self.repo, self.capsys = repo, capsys

    def __call__(self, *arguments):
        code = cli.run(["-C", str(self.repo.path), *arguments])
        self.out, self.err = self.capsys.readouterr()
        return code

    def init(self, *arguments):
        assert self("init", "--yes", "--no-run", *arguments) == 0, self.err
        return self.config

    @property
    def config(self):
        return parse_config((self.repo.path / CONFIG_PATH).read_bytes())

    @property
    def changes(self):
        return self.repo.git("status", "--short", "--ignored")


@pytest.fixture
def owner_of(tmp_path, capsys):
    return lambda files: Owner(Repo.create(tmp_path / "repo", files), capsys)
