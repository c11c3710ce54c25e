"""The example in docs/judge.md, through the real command and the real engine."""

import json
import re
from pathlib import Path

import pytest

from autoresearch_app import cli
from tests.judged import KEEP_CALLS, shown
from tests.repos import Repo

MANUAL = Path(__file__).parents[3] / "docs/judge.md"
FILE = re.compile(r"`([\w./]+/[\w.]+)`[^`\n]*:\n\n```\w+\n(.*?)```", re.DOTALL)


def judge(request):
    output = shown(request.user)
    scores = {"Cause": 9 if '"' in output else 2, "Next step": 8 if "Give" in output else 1}
    return json.dumps({"scores": scores, "reasoning": dict.fromkeys(scores, "So it reads.")})


@pytest.mark.slow
def test_the_example(tmp_path, model_server, capsys):
    files = dict(FILE.findall(MANUAL.read_text(encoding="utf-8")))
    repo = Repo.create(tmp_path, files)
    model_server.otherwise = judge

    def run(*arguments):
        return cli.run(["-C", str(tmp_path), *arguments]), capsys.readouterr().out

    def submit(message):
        repo.commit({"src/ports.py": files["src/ports.py"].replace('"bad input"', message)})
        return run("submit")

    code, out = run("start", "errors", "--local", "--no-sandbox")
    assert code == 0, out
    assert "judge/exemplars/gold/days.txt: 8.6 (8.6, 8.6, 8.6)" in out

    code, out = submit("""f'"{text}" is no port. Give a number from 1 to 65535.'""")
    assert code == 0, out
    assert f"Weighted: 1.6 ({'1.6, ' * 10}1.6) -> 8.6 ({'8.6, ' * 10}8.6)" in out
    assert shown(model_server.requests[-KEEP_CALLS].user) == "--port http: bad input\n--port 70000: bad input"

    assert submit('"no"')[0] == 1
    assert "is no port" in (tmp_path / "src/ports.py").read_text()

    code, out = run("eval", "--base", "main", "--head", "HEAD", "--json", "--no-sandbox")
    assert (code, json.loads(out)["score"]) == (0, 1.6 / 8.6)
    assert len(model_server.requests) == 9 + KEEP_CALLS + 6 + KEEP_CALLS
