"""action/install.sh, with scripts in place of the programs that would change this machine."""

import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "action/install.sh"


@pytest.mark.slow
@pytest.mark.parametrize(("bwrap_status", "lifted"), [(0, False), (1, True)])
def test_the_apparmor_restriction_is_lifted_only_where_it_stops_bwrap(tmp_path, bwrap_status, lifted):
    programs = {
        "bwrap": f"exit {bwrap_status}",
        "sudo": 'shift; exec "$@"',
        "sysctl": f'if [ "$1" = -w ]; then touch "{tmp_path}/lifted"; else echo 1; fi',
    }
    for name, body in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    output = tmp_path / "output"
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "RUNNER_TEMP": tmp_path, "GITHUB_OUTPUT": output}

    subprocess.run(["bash", SCRIPT], env=os.environ | env, check=True)

    assert (tmp_path / "lifted").exists() == lifted
    python = output.read_text().strip().removeprefix("python=")
    subprocess.run([python, "-I", "-c", "import autoresearch_action.runner.inputs, scipy"], check=True)
