import re

import psutil
import pytest

from autoresearch_action.engine import evaluate
from autoresearch_action.job import Job
from tests.repos import Repo


class Referee:
    """Judges cases, with one repository for each project and one cache for all."""

    def __init__(self, folders):
        self.folders = folders
        self.cache = folders.mktemp("cache")
        self.repos = {}

    def repo(self, project):
        key = repr(project)
        if key not in self.repos:
            self.repos[key] = Repo.create(self.folders.mktemp("project"), project)
        return self.repos[key]

    def judge(self, case):
        """The verdict, which must be the one that the case names and must leave no process behind."""
        repo = self.repo(case.project)
        repo.git("checkout", "-q", "--detach", "main")
        anchor = repo.head
        baseline = repo.commit({"words.py": case.before}) if case.before else anchor
        candidate = repo.commit({"words.py": case.source, **case.files})
        job = Job(anchor=anchor, baseline=baseline, candidate=candidate)
        running = set(psutil.Process().children(recursive=True))
        verdict = evaluate(repo.path, job, cache=self.cache)
        line = f"{verdict.status} {verdict.reason} {verdict.message}"
        print(line, verdict.score, verdict.warnings, verdict.seconds)
        assert re.match(case.outcome, line), f"{line}\n{verdict.log}"
        assert set(psutil.Process().children(recursive=True)) <= running
        return verdict


@pytest.fixture(scope="session")
def referee(tmp_path_factory):
    return Referee(tmp_path_factory)
