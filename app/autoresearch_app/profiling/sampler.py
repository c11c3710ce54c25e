"""Running one entry of `benchmarks` under py-spy, and any Node.js in it under V8's profiler."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections import Counter
from pathlib import Path

from autoresearch_action.config import Benchmark
from autoresearch_action.measure.driver import RoundPlan
from autoresearch_action.measure.node_launch import node_command, node_env
from autoresearch_action.measure.sessions import pytest_command
from autoresearch_action.workspace.launch import Launch
from autoresearch_action.workspace.sides import Side, Workspace
from autoresearch_action.workspace.snapshot import PROFILED
from autoresearch_app.profiling import formats, stacks
from autoresearch_app.profiling.stacks import Stack
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.reasons import Reason

SECONDS = 3.0
NO_TESTS = "5"  # pytest's exit status
# With --idle, waiting counts, as it does in a score.
OPTIONS = f"--subprocesses --idle --full-filenames --rate {formats.RATE} --format speedscope"


def py_spy() -> str:
    found = shutil.which("py-spy", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]))
    if found is None:
        raise UserError("py-spy is not installed. Run `pip install py-spy`.", Reason.NO_PROFILER)
    return str(Path(found).resolve())


def sample(workspace: Workspace, side: Side, spy: str, entry: Benchmark, only: str) -> Counter[Stack]:
    """`only` is what the names of pytest's tests must contain."""
    sandbox, subject = workspace.launcher.sandbox, f"benchmark `{entry.label}`"
    guest, tree = sandbox.library / "autoresearch_guest", str(sandbox.root / "tree")
    if entry.pytest:  # the plugin does the repeating
        env = workspace.guest_env() | {"AUTORESEARCH_ONLY": only, "AUTORESEARCH_SECONDS": str(SECONDS)}
        command, seconds, trim = pytest_command(workspace, entry, "repeater"), 0.0, stacks.of_test
    elif entry.node:
        env = workspace.guest_env() | node_env(workspace, entry) | {"AUTORESEARCH_RATE": str(formats.RATE)}
        env |= {PROFILED: "1", "AUTORESEARCH_ONLY": only, "AUTORESEARCH_SECONDS": str(SECONDS)}
        command, seconds, trim = node_command(workspace, entry), 0.0, stacks.of_command
    else:
        preload = f'--require "{guest}/sampler.cjs" {workspace.config.env.get("NODE_OPTIONS", "")}'
        env = {PROFILED: "1", "NODE_OPTIONS": preload, "AUTORESEARCH_RATE": str(formats.RATE)}
        command, seconds, trim = entry.run or "", SECONDS, stacks.of_command
    target = [os.path.realpath(sys.executable), "-I", "-S", f"{guest}/profile_target.py"]
    program = shlex.join([*target, command, str(seconds)])
    line = f'{shlex.quote(spy)} record {OPTIONS} --output "$TMPDIR/samples" -- {program}'
    with (
        side.state.borrowed() as draft,
        Launch(workspace.launcher, draft, line, env=RoundPlan.fresh().env | env) as launch,
    ):
        side.check_limits(launch, launch.run(workspace.config.timeout), subject)
        status, samples = launch.temporary / "status", launch.temporary / "samples"
        if not status.exists() or not samples.exists():
            message = (
                "py-spy could not sample. It needs root on macOS, and the right to ptrace in a container."
            )
            raise UserError(f"{message}\n\n{launch.log()}", Reason.PROFILE_FAILED)
        code = status.read_text()
        if code != "0" and not (entry.pytest and code == NO_TESTS):
            raise side.fault("benchmark_failed", f"{subject} exited with status {code}", launch.log())
        sampled = list(formats.read_speedscope(samples.read_bytes(), tree))
        for path in launch.temporary.glob("*.cpuprofile"):
            sampled += formats.read_cpuprofile(path.read_bytes(), tree)
        return Counter(filter(None, map(trim, sampled)))
