"""An agent on either forge. The first word of a commit's subject is the verdict that it gets."""

import json

import pytest

from autoresearch_action import engine
from autoresearch_app import cli
from autoresearch_app.client import remote_run
from autoresearch_app.github.api import new_client
from tests.app.github.conftest import BRANCH, App, Story
from tests.app.scripted import verdict_for
from tests.repos import Repo

CONFIG = "scope: [src/]\nfrozen: [src/frozen.txt]\nbenchmarks: [{run: cat src/a}]\naudit_every: 0\n"
FILES = {"src/a": "a\n", "src/b": "b\n", "src/frozen.txt": "ice\n", "notes.txt": "notes\n"}


class Agent:
    """`judged` lists the subjects of the commits that were measured."""

    def __init__(self, repo, capsys):
        self.repo, self.capsys, self.judged = repo, capsys, []

    def __call__(self, *arguments):
        code = cli.run(["-C", str(self.repo.path), *arguments])
        self.out, self.err = self.capsys.readouterr()
        return code

    def submit(self, *arguments):
        self.code = self("submit", "--json", *arguments)
        return json.loads(self.out)

    def judge(self, commit):
        subject = self.repo.git("log", "-1", "--format=%s", commit)
        self.judged += [] if subject.startswith("Start") else [subject]
        return subject.split()[0].replace("Start", "KEEP")

    def read(self, name):
        return (self.repo.path / name).read_text()

    @property
    def clean(self):
        return self.repo.git("status", "--short") == ""


@pytest.fixture
def settings():
    return ""


@pytest.fixture
def local(tmp_path, capsys, monkeypatch, settings):
    agent = Agent(
        Repo.create(tmp_path / "repo", FILES | {".autoresearch/config.yaml": CONFIG + settings}), capsys
    )
    monkeypatch.setattr(engine, "evaluate", lambda _, job, **__: verdict_for(job, agent.judge(job.candidate)))
    assert agent("start", "fast", "--local") == 0
    return agent


@pytest.fixture
def on_github(github, tmp_path, capsys, monkeypatch, settings):
    """The App and the runner take their turns whenever the command line waits."""
    config = f"{CONFIG}{settings}app_id: {github.app.id}\n"
    repo = github.create_repo(files=FILES | {".autoresearch/config.yaml": config})
    with new_client(github.url) as client:
        story = Story(App(github, f"sqlite:///{tmp_path}/ledger.db", client), repo)
        agent = Agent(repo.clone(tmp_path / "clone"), capsys)
        agent.story = story
        agent.repo.git("switch", "-q", BRANCH)

        def polls(_):
            for poll in range(3):
                story.app.catch_up()
                while repo.pending_runs:
                    story.finish(agent.judge(story.job.job.candidate))
                yield poll

        monkeypatch.setattr(remote_run, "polls", polls)
        for name, value in github.env("agent").items():
            monkeypatch.setenv(name, value)
        yield agent
    story.app.close()


@pytest.fixture(params=["local", pytest.param("on_github", marks=pytest.mark.slow)])
def agent(request, settings):
    return request.getfixturevalue(request.param)
