"""One supervised command, seen from the engine. The other end is guest/supervisor.py."""

import contextlib
import marshal
import os
import select
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Self

import psutil

from autoresearch_action.config import Config
from autoresearch_action.guest import frames
from autoresearch_action.verdict import Cancelled, Halt, Status
from autoresearch_action.workspace import shell
from autoresearch_action.workspace.layers import Draft, Root, files_in
from autoresearch_action.workspace.sandbox import Sandbox
from autoresearch_action.workspace.toolchains import View

MEGABYTE = 1 << 20
LOG_TAIL = 6000
SAMPLE_SECONDS = {"together": 0.004, "alone": 0.005, "off_clock": 0.025}
GRACE_SECONDS = 30  # past its own deadline, a silent supervisor is given up


@dataclass(frozen=True)
class Usage:
    """What one step took. Times are seconds, memory is bytes."""

    exit: int | None  # None while the command lives on
    problem: str | None  # the limit that ended it: timeout, memory, disk, output or tasks
    reply: bytes
    wall: float
    cpu: float
    waited: float  # how long no thread wanted a core
    parallel: float  # the extra cores in use
    strayed: bool  # ran on another core than the one it was given
    threaded: bool
    started: int  # processes and threads
    memory: int
    writes: dict[str, int]  # how often each file of the watched folders was written


@dataclass(frozen=True)
class Launcher:
    """What all the launches of a job have in common."""

    sandbox: Sandbox
    config: Config
    env: Mapping[str, str]
    cancel: threading.Event  # the caller calls off the job
    abandon: threading.Event = field(default_factory=threading.Event)  # a failure calls off its siblings

    @property
    def cores(self) -> list[int]:
        return sorted(os.sched_getaffinity(0)) if self.sandbox.isolated else []

    @property
    def limits(self) -> dict[str, int]:
        limits = self.config.limits
        return {
            "memory": limits.memory_mb * MEGABYTE if limits.memory_mb else psutil.virtual_memory().total // 2,
            "disk": min(limits.disk_mb * MEGABYTE, psutil.disk_usage(str(self.sandbox.scratch)).free // 3),
            "output": limits.output_mb * MEGABYTE,
            "tasks": limits.tasks,
        }


class Launch:
    """Open and close it in one thread: the kernel ends a sandbox when the thread that started it ends.

    `{tmp}` in a value of `env` stands for the command's temporary folder.
    """

    def __init__(
        self,
        launcher: Launcher,
        draft: Root,
        command: str,
        *,
        env: Mapping[str, str] | None = None,
        network: View | None = None,
        under_test: bool = False,
        interactive: bool = False,
        watch: Sequence[str] = (),
    ) -> None:
        self.launcher = launcher
        self.draft = draft
        self.limits = launcher.limits
        if not under_test:  # the disk is shared, so a candidate that fills it must be the first to be ended
            self.limits["disk"] = self.limits["disk"] * 3 // 2
        self._free = psutil.disk_usage(str(launcher.sandbox.scratch)).free
        self._spec = {
            "command": shell.arguments(command),
            "interactive": interactive,
            "under_test": under_test,
            "watch": list(watch),
        }
        self._env = env or {}
        self._network = network
        self._timeout = 0.0
        self._held = contextlib.ExitStack()
        self._showing = contextlib.ExitStack()
        self._ready = False

    def __enter__(self) -> Self:
        sandbox = self.launcher.sandbox
        with contextlib.ExitStack() as held:
            folder = tempfile.TemporaryDirectory(dir=sandbox.scratch, ignore_cleanup_errors=True)
            self.temporary = Path(held.enter_context(folder))
            self._stdout, self._stderr, self._complaints = (
                held.enter_context(tempfile.TemporaryFile(dir=sandbox.scratch)) for _ in range(3)
            )
            held.enter_context(self._showing)
            self._showing.enter_context(sandbox.showing(self.draft))
            self._process = subprocess.Popen(
                sandbox.command(self.draft, self.temporary, self._network),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                pass_fds=(self._stdout.fileno(), self._stderr.fileno()),
                cwd=sandbox.scratch,
                env={
                    name: self.launcher.env[name]
                    for name in ("PATH", "LD_LIBRARY_PATH")
                    if name in self.launcher.env
                },
                start_new_session=True,
            )
            held.callback(self._stop)
            self._send(self._specification())
            if not sandbox.isolated:
                self.await_ready()
            self._showing.close()
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def await_ready(self) -> None:
        if not self._ready:
            self._receive(GRACE_SECONDS)
            self._ready = True
            if self.launcher.sandbox.isolated and os.geteuid() == 0:
                self._favour_supervisor()

    def begin(
        self,
        timeout: float,
        *,
        order: bytes = b"",
        core: int | None = None,
        timed: bool = False,
        linger: bool = False,
    ) -> None:
        """Let the command run. `finish` must follow."""
        self.await_ready()
        self._timeout = timeout
        self._showing.enter_context(self.launcher.sandbox.showing(self.draft))
        interval = SAMPLE_SECONDS["together" if core is not None else "alone" if timed else "off_clock"]
        step = {"order": order, "core": core, "timeout": timeout, "interval": interval, "linger": linger}
        self._send(step | {"timed": timed or core is not None})

    def finish(self) -> Usage:
        usage = Usage(**self._receive(self._timeout + GRACE_SECONDS))
        self._showing.close()
        if usage.problem == "disk" and self._filled_by_others():
            raise Halt(
                Status.ERROR, "runner_failed", "The disk is being filled, and not by the command's files."
            )
        return usage

    def run(self, timeout: float, *, timed: bool = False) -> Usage:
        self.begin(timeout, timed=timed)
        return self.finish()

    def stdout(self) -> bytes:
        return os.pread(self._stdout.fileno(), os.fstat(self._stdout.fileno()).st_size, 0)

    def stderr(self) -> bytes:
        return os.pread(self._stderr.fileno(), os.fstat(self._stderr.fileno()).st_size, 0)

    def new_files(self) -> list[tuple[str, Path]]:
        """What the command has written, by paths that start with `tree/`, `home/` or `tmp/`."""
        assert isinstance(self.draft, Draft)
        temporary = ((f"tmp/{path}", file) for path, file in files_in(self.temporary))
        return [*self.draft.new_files(), *temporary]

    def log(self, *, stdout: bytes | None = None) -> str:
        """The end of what was printed. `stdout` stands in for the command's own."""
        said = _tail(self._stdout) if stdout is None else stdout[-LOG_TAIL:].decode(errors="replace").strip()
        return "\n".join(filter(None, (said, _tail(self._stderr))))

    def overrun(self, usage: Usage) -> str:
        """The end of a sentence about a step that a limit has ended."""
        if usage.problem == "timeout":
            if self._timeout < self.launcher.config.timeout:
                return f"was ended after {self._timeout:.0f} s, far longer than before (`limits.slowdown`)"
            return f"ran past the `timeout` of {self._timeout:g} s"
        if usage.problem == "tasks":
            return f"had more than {self.limits['tasks']} processes and threads (`limits.tasks`)"
        size = self.limits[str(usage.problem)] // MEGABYTE
        return f"passed the {usage.problem} limit of {size} MB (`limits.{usage.problem}_mb`)"

    def _favour_supervisor(self) -> None:
        """The kernel does not limit root's processes, so the supervisor must be able to outrun them."""
        pid = self._process.pid
        with contextlib.suppress(OSError):  # in a container, root may lack the right
            for child in map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
                os.sched_setscheduler(child, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
                os.setpriority(os.PRIO_PROCESS, child, -20)

    def _specification(self) -> dict[str, Any]:
        sandbox = self.launcher.sandbox
        temporary = str(sandbox.temporary(self.temporary))
        env = {"HOME": str(sandbox.root / "home"), "TMPDIR": temporary}
        env |= self._network.env if self._network else {}
        env |= self.launcher.env
        env |= {name: value.replace("{tmp}", temporary) for name, value in self._env.items()}
        logs = {"stdout": self._stdout.fileno(), "stderr": self._stderr.fileno()}
        return {**self._spec, **self.limits, **logs, "env": env, "cores": self.launcher.cores}

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # `_receive` says why
            frames.send(self._process.stdin.fileno(), marshal.dumps(message))

    def _receive(self, patience: float) -> dict[str, Any]:
        assert self._process.stdout
        poll = select.poll()
        poll.register(self._process.stdout, select.POLLIN)
        for _ in range(int(patience * 10)):
            if self.launcher.cancel.is_set() or self.launcher.abandon.is_set():
                raise Cancelled
            if poll.poll(100):
                with contextlib.suppress(EOFError):
                    return dict(marshal.loads(frames.receive(self._process.stdout.fileno())))
                break
        raise Halt(
            Status.ERROR, "runner_failed", "The sandbox stopped answering.", log=_tail(self._complaints)
        )

    def _stop(self) -> None:
        """At the end of its input the supervisor kills everything. It is given a moment for that."""
        with self._process as process:
            assert process.stdin
            process.stdin.close()
            try:
                process.wait(0.5)
            except subprocess.TimeoutExpired:
                inside = psutil.Process(process.pid).children()
                for child in inside:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        child.kill()
                if not inside:
                    os.killpg(process.pid, signal.SIGKILL)

    def _filled_by_others(self) -> bool:
        """Neither has the room come back with the command's end, nor do the job's files take it."""
        scratch, half = self.launcher.sandbox.scratch, self.limits["disk"] / 2
        size = subprocess.run(["du", "-sk", scratch, self.draft.files], capture_output=True, check=False)
        stored = 1024 * sum(int(line.split()[0]) for line in size.stdout.splitlines())
        return stored < half < self._free - psutil.disk_usage(str(scratch)).free


def _tail(file: IO[bytes]) -> str:
    start = max(0, os.fstat(file.fileno()).st_size - LOG_TAIL)
    return os.pread(file.fileno(), LOG_TAIL, start).decode(errors="replace").strip()
