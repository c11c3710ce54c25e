"""Real jobs on small repositories."""

import sys

import yaml

from autoresearch_action.config import CONFIG_PATH
from autoresearch_action.engine import evaluate
from autoresearch_action.job import Job
from tests.repos import Repo

PYTHON = sys.executable
# A benchmark without noise, which answers in one round: the number in a file.
SIZE = {"name": "size", "run": "cat src/size", "format": "number", "exact": True}


class Project:
    def __init__(self, folder, files=None, **config):
        config = {"scope": ["src/**"], "benchmarks": [SIZE], **config}
        config["waive"] = [*config.get("waive", []), *([] if "test" in config else ["tests"])]
        self.repo = Repo.create(
            folder / "repo", {CONFIG_PATH: yaml.safe_dump(config), "src/size": "100\n", **(files or {})}
        )
        self.anchor = self.repo.head
        self.cache = folder / "cache"

    def judge(self, files, *, baseline=None, history=None, kind="experiment", **options):
        self.repo.git("checkout", "-q", "--detach", baseline or self.anchor)
        job = Job(
            kind=kind,
            anchor=self.anchor,
            baseline=baseline or self.anchor,
            candidate=self.repo.commit(files),
            history=history or {},
        )
        return evaluate(self.repo.path, job, cache=self.cache, **{"no_sandbox": True, **options})

    def calibrate(self):
        job = Job(kind="calibration", anchor=self.anchor, baseline=self.anchor, candidate=self.anchor)
        return evaluate(self.repo.path, job, cache=self.cache, no_sandbox=True)


def checks(verdict):
    return {check.name: check.state for check in verdict.checks}


def outcome(verdict):
    return f"{verdict.status} {verdict.reason}"
