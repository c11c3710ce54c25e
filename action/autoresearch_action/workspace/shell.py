"""How a command of the config is run, so that no part of it can fail unnoticed."""

import functools
import os
import re
import shutil
import subprocess

from autoresearch_action.verdict import Halt, Status

# `xpg_echo` reads backslashes as the `sh` of Debian and macOS does.
OPTIONS = ("--norc", "-e", "-o", "pipefail", "-O", "xpg_echo")
STATUS = "autoresearch_status"
BROKEN_PIPE = 141


@functools.cache
def arguments(command: str) -> tuple[str, ...]:
    return (_bash(), *OPTIONS, "-c", _checked(command))


def ending(status: int) -> str:
    """The end of a sentence about a command that failed."""
    if status < 0:
        return f"was killed by signal {-status}"
    if status == BROKEN_PIPE:
        return (
            f"exited with status {status}: the reader of a pipe, such as `head` or `grep -q`, left before "
            "the writer had finished. Read to the end, as `sed -n 1,5p` or `grep >/dev/null` do"
        )
    return f"exited with status {status}"


def _bash() -> str:
    found = shutil.which("bash", path=os.pathsep.join([os.defpath, *os.get_exec_path()]))
    if not found:
        raise Halt(Status.ERROR, "runner_failed", "The config's commands run in bash. Install it.")
    return found


def _checked(command: str) -> str:
    """`-e` passes over a failure before `&&` or after `!`, so the status of each line is looked at too."""
    command = command.replace("\r\n", "\n").rstrip()
    if not re.search(r"&&|!\s", command):
        return command
    parts, start = [], 0
    for end in re.finditer(r"(?<!\\)[;\n]", command):
        if _is_complete(command[start : end.end()]):
            parts.append(command[start : end.end()])
            start = end.end()
    if not parts:
        return command
    return f"{STATUS}() {{ return $?; }}; " + f" {STATUS}; ".join([*parts, command[start:]])


def _is_complete(text: str) -> bool:
    """Whether it leaves no quote, loop, pipe or here-document open. Nothing is run."""
    parsed = subprocess.run([_bash(), "--norc", "-n", "-c", f"{{ {text}\n}}"], capture_output=True, env={})
    return parsed.returncode == 0
