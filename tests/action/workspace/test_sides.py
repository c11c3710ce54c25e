import os
import socket
import threading
import uuid

import psutil
import pytest

from autoresearch_action.workspace import sandbox
from tests.action.jobs import PYTHON, SIZE, Project, checks, outcome

SMALLER = {"src/size": "50\n"}


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in " ".join(p.info["cmdline"] or [])]


def test_both_sides_are_at_the_path_where_setup_ran(tmp_path, machine):
    project = Project(
        tmp_path,
        setup='ln -s "$PWD/src" "$HOME/installed"',
        benchmarks=[{**SIZE, "run": 'cat "$HOME/installed/size"'}],
    )
    verdict = project.judge(SMALLER)
    assert (outcome(verdict), verdict.score) == ("KEEP improved", pytest.approx(0.5))
    assert (checks(verdict)["sandbox"] == "waived") == (machine == "unconfined")


def test_a_side_has_exactly_its_committed_files(tmp_path, machine):
    check = """
        test ! -e src/gone && test ! -e src/untracked && test -f src/was_folder && test -f src/was_file/x
        test "$(cat 'src/naïve name')" = new && test "$(wc -c < src/lines.txt)" -eq 2
    """
    files = {"src/gone": "", "src/was_folder/x": "", "src/was_file": "", "src/lines.txt": "a\n"}
    files |= {".gitattributes": "*.txt eol=crlf\n", ".gitignore": "untracked\n"}
    project = Project(
        tmp_path, files, build=f"set -e; grep -q 100 src/size || {{ {check} }}", waive=["source_used"]
    )
    project.repo.write({"src/untracked": ""})
    project.repo.git("rm", "-rq", "src/was_folder", "src/was_file", "src/gone")
    verdict = project.judge({**SMALLER, "src/was_folder": "", "src/was_file/x": "", "src/naïve name": "new"})
    assert outcome(verdict) == "KEEP improved", verdict.log


def test_a_changed_file_is_newer_than_what_setup_built(tmp_path, machine):
    make = "if [ ! -e built ] || [ src/size -nt built ]; then cp src/size built; fi"
    project = Project(tmp_path, setup=make, build=make, benchmarks=[{**SIZE, "run": "cat built"}])
    assert project.judge(SMALLER).score == pytest.approx(0.5)


def test_git_has_the_anchors_history_and_tags_and_no_remote(tmp_path):
    check = 'test "$(git describe --tags) $(git rev-list --all --count) $(git remote)" = "v1 1 "'
    project = Project(tmp_path, build=check)
    project.repo.git("tag", "v1")
    project.repo.git("remote", "add", "origin", "http://token@127.0.0.1/repo")
    assert outcome(project.judge(SMALLER)) == "KEEP improved"


def test_every_round_starts_from_the_files_as_built(tmp_path, machine):
    run = "echo x >> runs; rm -f src/spare; echo $(( $(wc -l < runs) * $(cat src/size) ))"
    project = Project(tmp_path, {"src/spare": ""}, benchmarks=[{"run": run, "format": "number"}])
    [series] = project.judge(SMALLER).samples
    assert (set(series.base), set(series.candidate)) == ({100}, {50})
    assert len(series.base) >= 4


def test_setup_runs_once_for_an_anchor(tmp_path):
    project = Project(tmp_path, setup="true")
    assert "setup" in project.judge(SMALLER).seconds
    assert "setup" not in project.judge({"src/size": "60\n"}).seconds
    assert [path.name[:6] for path in project.cache.iterdir()] == ["setup-"]


def test_a_failed_setup_is_an_error_and_is_not_kept(tmp_path):
    project = Project(tmp_path, setup="echo no index >&2; exit 7")
    for _ in range(2):
        verdict = project.judge(SMALLER)
        assert (outcome(verdict), verdict.log) == ("ERROR baseline_failed", "no index")


def test_a_new_file_may_not_replace_one_that_setup_makes(tmp_path):
    project = Project(tmp_path, setup="echo 1 > src/generated")
    assert outcome(project.judge({"src/generated": "2"})) == "FAIL dependency_changed"


def test_a_runner_needs_the_sandbox(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "why_no_bubblewrap", lambda _: "no namespaces")
    assert outcome(Project(tmp_path).judge(SMALLER, no_sandbox=False)) == "ERROR sandbox_unavailable"


@pytest.mark.needs_bwrap
def test_only_setup_has_the_network_and_nothing_has_the_callers_secrets(tmp_path, monkeypatch):
    secret = tmp_path / "secret"
    secret.write_text("")
    monkeypatch.setenv("SOME_TOKEN", "hush")
    monkeypatch.setenv("PIP_INDEX_URL", "http://127.0.0.1/simple")
    monkeypatch.setenv("PATH", f"{os.path.dirname(PYTHON)}:{os.environ['PATH']}")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"{PYTHON} -c 'import socket; socket.create_connection({server.getsockname()})'".replace(
            "'127.0.0.1'", '"127.0.0.1"'
        )
        private = f'test -z "$SOME_TOKEN" && test ! -e {secret} && test ! -e {tmp_path}/repo'
        project = Project(
            tmp_path,
            setup=f'{private} && test -n "$PIP_INDEX_URL" && {connect}',
            build=f'{private} && test -z "$PIP_INDEX_URL" && ! {connect} && ! cat /proc/1/environ',
        )
        verdict = project.judge(SMALLER)
    assert outcome(verdict) == "KEEP improved", verdict.log


@pytest.mark.needs_bwrap
def test_mounts_are_read_only_and_env_is_passed(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    (data / "set").write_text("")
    project = Project(
        tmp_path, mounts=[str(data)], env={"DATA": str(data)}, build="test -f $DATA/set && ! touch $DATA/new"
    )
    assert outcome(project.judge(SMALLER)) == "KEEP improved"
    data.rename(tmp_path / "elsewhere")
    assert outcome(project.judge(SMALLER)) == "ERROR invalid_config"


@pytest.mark.needs_bwrap
def test_a_result_file_that_is_a_link_is_not_followed(tmp_path):
    (tmp_path / "outside").write_text("1")
    project = Project(
        tmp_path,
        {"src/run.sh": "echo 100 > out"},
        benchmarks=[{**SIZE, "run": "sh src/run.sh", "file": "out"}],
    )
    assert outcome(project.judge({"src/run.sh": f"ln -s {tmp_path}/outside out"})) == "CRASH benchmark_failed"


def test_a_timeout_leaves_no_process(tmp_path, machine):
    marker = uuid.uuid4().hex
    project = Project(tmp_path, {"src/build.sh": ""}, build="sh src/build.sh", timeout=2)
    verdict = project.judge({"src/build.sh": f"sh -c 'sleep 60; : {marker}' & sleep 60"})
    assert outcome(verdict) == "CRASH timeout"
    assert not running(marker)


def test_cancelling_ends_the_job_and_its_processes(tmp_path, machine):
    marker, cancel = uuid.uuid4().hex, threading.Event()
    project = Project(tmp_path, {"src/build.sh": ""}, build="sh src/build.sh")

    def cancel_once_running():
        while not running(marker) and not cancel.wait(0.05):
            pass
        cancel.set()

    threading.Thread(target=cancel_once_running, daemon=True).start()
    verdict = project.judge({"src/build.sh": f"sh -c 'sleep 60; : {marker}'"}, cancel=cancel)
    cancel.set()
    assert outcome(verdict) == "ERROR cancelled"
    assert not running(marker)


@pytest.mark.needs_bwrap
@pytest.mark.parametrize("deed", ["chmod 000 .", "cd ..; rm -rf tree; ln -s {outside} tree"])
def test_a_command_that_wrecks_its_tree_is_judged_and_leads_nowhere(tmp_path, deed):
    (tmp_path / "outside/src").mkdir(parents=True)
    (tmp_path / "outside/src/size").write_text("1")
    project = Project(tmp_path, {"src/build.sh": ""}, build="sh src/build.sh")
    verdict = project.judge({"src/build.sh": deed.format(outside=tmp_path / "outside")})
    assert outcome(verdict) == "DISCARD no_significant_improvement"
