import subprocess

import pytest

from autoresearch_action.workspace import shell
from tests.action.jobs import SIZE, Project, outcome


def run(command):
    return subprocess.run(shell.arguments(command), capture_output=True, text=True, timeout=20)


@pytest.mark.parametrize(
    "command",
    [
        "false\ntrue\n",
        "false\r\ntrue\r\n",
        "false; true",
        "false | cat",
        "true | false | cat\ntrue",
        "false && echo ok\ntrue",
        "false && echo ok; true",
        "# a comment; really\nfalse &&\n  echo ok\n\ntrue",
        "! true\ntrue",
        "(false; true)",
        "for i in 1 2; do test $i = 2 && echo ok; done",
        "if true; then\n  false && echo ok\n  true\nfi",
        "out=$(false; true)",
        "false &\nsleep 0.1\ntrue &\nwait",
        "for i in 1 2; do test $i = 2; done",
        "cat <<END && false && true\na; b\nEND\ntrue",
    ],
)
def test_a_failure_anywhere_fails_the_command(command):
    assert run(command).returncode == 1


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("false || true\ntrue && echo a", "a\n"),
        ("true && echo 'a;\nb'; echo c", "a;\nb\nc\n"),
        ("true && echo a \\\n b\necho c", "a b\nc\n"),
        ("true && cat <<END\na; b\nEND\necho c", "a; b\nc\n"),
        ("if false && true; then echo a; else echo b; fi; echo c", "b\nc\n"),
        ("true && case a in a) echo a;; esac; echo b", "a\nb\n"),
        ("set +e; false && true; echo $?", "1\n"),
        ("true && true &\nwait; echo a", "a\n"),
        ("[ -f no.env ] && . ./no.env\necho a", "a\n"),
        ("sleep 9 & kill $!; wait; echo a", "a\n"),
        ("sh -c 'false && true; echo a'; echo b", "a\nb\n"),
        ("if false && true; then :\nelse\necho a\nfi", "a\n"),
        ("echo a &&\n  echo b |\n  cat\necho c", "a\nb\nc\n"),
        ('echo "a\\nb"', "a\nb\n"),
    ],
)
def test_what_succeeds_runs_as_it_was_written(command, printed):
    done = run(command)
    assert (done.returncode, done.stdout) == (0, printed)


def test_a_broken_pipe_is_explained():
    assert "the reader of a pipe" in shell.ending(run("yes | head -n 1").returncode)


CHECK = "grep 100 src/size | cat >/dev/null\n"


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"test": CHECK + "true"}, "FAIL tests_failed"),
        ({"build": CHECK + "true"}, "CRASH build_failed"),
        ({"benchmarks": [{**SIZE, "run": CHECK + "cat src/size"}]}, "CRASH benchmark_failed"),
        ({"setup": "false | cat"}, "ERROR baseline_failed"),
    ],
)
def test_every_command_of_the_config_is_run_so(tmp_path, config, expected):
    assert outcome(Project(tmp_path, **config).judge({"src/size": "50\n"})) == expected
