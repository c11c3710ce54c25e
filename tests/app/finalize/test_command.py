"""The real command on a local run, really measured: the size of two files."""

import json
import subprocess

import pytest

from tests.app.github.test_command_line import COMMAND
from tests.repos import Repo

CONFIG = """\
scope: [a, b]
test: "! grep -q needs b || grep -q helper a"
benchmarks: [{run: cat a b | wc -c, format: number, exact: true}]
"""


@pytest.mark.slow
def test_a_part_that_needs_another_does_not_stand_alone(tmp_path):
    repo = Repo.create(tmp_path, {".autoresearch/config.yaml": CONFIG, "a": "x" * 100, "b": "x" * 100})

    def autoresearch(*arguments, status=0):
        done = subprocess.run([COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done
        return done.stdout

    autoresearch("start", "small", "--local", "--no-sandbox")
    assert "Nothing has been kept" in json.loads(autoresearch("finalize", "--json", status=4))["message"]
    repo.commit({"a": "helper" + "x" * 44}, "Add a helper")
    autoresearch("submit")
    assert "Standing alone: 1 of 1" in autoresearch("finalize")

    repo.commit({"b": "needs"}, "Use the helper")
    autoresearch("submit")
    autoresearch("stop")
    repo.git("switch", "-q", "main")
    first, second = json.loads(autoresearch("finalize", "--json", "--tag", "small", status=4))["parts"]
    assert (first["stands"], first["alone"]["score"]) == (True, pytest.approx(0.75))
    assert (second["stands"], second["alone"]["reason"]) == (False, "tests_failed")
    assert repo.git("branch", "--show-current") == "main"
