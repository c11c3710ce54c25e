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
UNCHECKED = re.compile(r"^[^#]*(?:&&|(?:^|\s)!\s)")
CONTINUED = re.compile(r"(?:&&|\|)\s*(?:#.*)?$")
OPTIONAL_STEP = re.compile(r"\s*(?:\[\[?|test) -\w \S+(?: \]\]?)? && (?:\.|source|export|cd|rm|mkdir) [^&]*$")
# What a command needs first, by a sign of that in its text.
PRELUDES = {
    STATUS: f"{STATUS}() {{ return $?; }}; ",
    r"\$\(|`": "shopt -s inherit_errexit 2>/dev/null || :; ",
    # A bare `wait` succeeds whatever the jobs did. One that the command itself has ended has not failed.
    r"\bwait *(?:$|[;&|)#])": (
        "trap 'autoresearch_jobs[${!:-0}]=${!:-}' DEBUG; wait() { local job; "
        "for job in ${@:-${autoresearch_jobs[@]}}; do "
        'builtin wait "$job" || [ $? = 143 ] || return 1; done; }; '
    ),
}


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
    command = command.replace("\r\n", "\n").rstrip()
    checked = _with_status_checks(command)
    preludes = [code for sign, code in PRELUDES.items() if re.search(sign, checked, re.MULTILINE)]
    return "".join(preludes) + checked


def _with_status_checks(command: str) -> str:
    """`-e` passes over a failure before `&&` or after `!`, so the status of such a line is looked at."""
    parts, start, statement = [], 0, 0
    for end in re.finditer(r"(?<!\\)[;\n]", command):
        before, after = command[: end.end()], command[end.end() :]
        text = command[statement : end.start()]
        if not UNCHECKED.search(text) or OPTIONAL_STEP.match(text):
            statement = end.end()
        # Only between two commands is a bracket a mistake, and another command none.
        elif (
            not CONTINUED.search(text)
            and _parses(f"{before} :; {after}")
            and not _parses(f"{before} ( {after}")
        ):
            parts.append(command[start : end.end()])
            start = statement = end.end()
    return f" {STATUS}; ".join([*parts, command[start:]])


def _parses(text: str) -> bool:
    return subprocess.run([_bash(), "--norc", "-n", "-c", text], capture_output=True, env={}).returncode == 0
