"""The steps of `test`, so that a runner which exits with a failure that is set aside hides no other step."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MARK = "autoresearch_step"
# It prints a step's status, and the checksums of the reports so far.
PRELUDE = (
    f'{MARK}() {{ printf "\\n{MARK} %s\\n" "$1"; (cd "$AUTORESEARCH_TREE"; IFS=; shopt -s globstar dotglob; '
    f'cksum "$AUTORESEARCH_STEP_REPORT" $AUTORESEARCH_REPORTS) 2>/dev/null || :; echo {MARK}; }}\n'
    f"trap '{MARK} $?' EXIT\n"
)
_MARKED = re.compile(rf"\n{MARK} (\d+)\n((?:.*\n)*?){MARK}\n".encode())
_TOKEN = re.compile(r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|(?<!\S)#[^\n]*|&&|\|\||\|\s*|.""")
_NOT_A_LIST = re.compile(
    r"<<|\$\?|PIPESTATUS|\(\)|(?<![&>|])&(?![&>])|(?:^|[;&|\n])\s*(?:if|for|while|until|case|eval|trap|exec|\{)\s"
)
_PREFIX = re.compile(
    r"""(?:[\s({!]+|(?:if|then|elif|else|do|exec|env|time)\s|\w+=(?:"[^"]*"|'[^']*'|\$\(.*\)|\S)*)*"""
)
_NO_CHECK = re.compile(
    r"$|(?:set|cd|export|source|echo|printf|cat|cp|mv|rm|mkdir|grep|sed|test|exit|true|for|fi|done)\b|[.:\[})]+(?:\s|$)"
)
_RUNNER = re.compile(r"\b(?:jest|vitest|_?mocha|ava|tape?|rspec|ctest|go test)(?:\s|$)|\s--test(?:\s|$)")
_PACKAGE_SCRIPT = re.compile(r"(?:npm|yarn|pnpm|bun)(?: -\S+)*(?: run(?:-script)?)?(?: -\S+)* ([\w:.-]+)")
_SHELL = re.compile(r"""(?:\S*/)?(?:ba|da|z)?sh(?: -\w+)* (?:(['"])(?P<text>(?s:.*))\1|(?P<file>\S+))""")
_STOPS_EARLY = re.compile(
    r"^(?:\S*/|npx )?(?:make|just|rake|tox|nox|nx|turbo|lerna|npm-run-all|run-s"
    r"|mvnw?|gradlew?(?!.* --continue))\s"
    r"|\s(?:--?bail|-failfast|--fail-fast|--stop-on-failure)\b|mocha.* -b\b"
)
_BAIL = re.compile(r"""\bbail["']?\s*:\s*(?!false|0)\S|--bail""")
_SETTINGS = (".mocharc*", "jest.config.*", "vite*.config.*", "package.json")
# A cause of a runner's exit status that its report does not list.
_OTHER_CAUSE = re.compile(
    rb"(?m)^panic: |Unhandled (?:Errors?|Rejection) |coverage threshold|does not meet .*threshold"
)
MAX_DEPTH = 5


@dataclass(frozen=True)
class StepResult:
    """A step that has run."""

    command: str
    status: int
    output: bytes
    wrote: frozenset[str] | None  # the reports that it was the last to change. None stands for all.


def split(command: str) -> list[str]:
    """The parts between `&&`, `;` and the ends of lines. Any other kind of script is one step."""
    command = command.replace("\r\n", "\n")
    bare = "".join(token if len(token) < 3 or token[0] == "|" else "_" for token in _TOKEN.findall(command))
    if _NOT_A_LIST.search(bare):
        return [command]
    return _parts(command, {";", "\n"} if "||" in bare else {";", "\n", "&&"}, nested=False) or [command]


def _parts(text: str, separators: set[str], *, nested: bool) -> list[str]:
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += {"(": 1, ")": -1}.get(token, 0)
        continued = token == "\n" and parts[-1].rstrip().endswith(("&&", "||"))
        if token in separators and (nested or not depth) and not continued:
            parts.append("")
        elif not token.startswith("#") or len(token) == 1:
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]


def going_on(steps: list[str]) -> str:
    """A command that runs every step and marks where each has ended.

    A step with parts of its own still ends the command, since `||` would switch `-e` off inside it.
    """
    lines = [
        f"{step}\n{MARK} $?" if len(_commands(step)) > 1 else f"{step} || {MARK}_status=$?\n{_NEXT}"
        for step in steps[:-1]
    ]
    return PRELUDE + "\n".join([*lines, steps[-1]])


_NEXT = f"{MARK} ${{{MARK}_status:-0}}; {MARK}_status=0"


def read_marks(steps: list[str], output: bytes) -> list[StepResult]:
    """The steps of `going_on` that have ended."""
    pieces = _MARKED.split(output)
    sums = [{*piece.decode(errors="replace").splitlines()} for piece in pieces[2::3]]
    ended = []
    for index, (step, printed, status) in enumerate(zip(steps, pieces[::3], pieces[1::3], strict=False)):
        new = (sums[index] - (sums[index - 1] if index else set())) & sums[-1]
        ended.append(
            StepResult(step, int(status), printed, frozenset(line.split(" ", 2)[-1] for line in new))
        )
    return ended


def without_marks(output: bytes) -> bytes:
    return b"".join(_MARKED.split(output)[::3])


def doubt(step: str, said: bytes, tree: Path) -> str | None:
    """Why the failure of a test may not be all that the step's exit status stands for."""
    if found := _OTHER_CAUSE.search(said):
        return f"it also reports `{found[0].decode(errors='replace').strip()}`"
    files = (file for pattern in _SETTINGS for file in sorted(tree.glob(pattern)))
    bailing = (file.name for file in files if _BAIL.search(_text(file, tree)))
    if (_RUNNER.search(step) or _PACKAGE_SCRIPT.match(step)) and (name := next(bailing, None)):
        return f"`bail` in {name} ends the run at a failure"
    return _hidden_step(step, tree, MAX_DEPTH)


def _hidden_step(script: str, tree: Path, depth: int) -> str | None:
    commands = _commands(script)
    if not commands:
        return None
    *before, last = commands
    if found := _STOPS_EARLY.search(f"{last} "):
        return f"`{found[0].strip()}` may leave the rest unrun after a failure"
    inner = list(_called(last, tree))
    ends_with_runner = any(map(_RUNNER.search, [last, *inner])) and not any(map(_RUNNER.search, before))
    if not depth or (before and not ends_with_runner):
        return f"`{last[:100]}` comes after the tests in a script, where it may not have run"
    return _hidden_step("\n".join(inner), tree, depth - 1)


def _commands(script: str) -> list[str]:
    """Those that could be a test or a check."""
    script = re.sub(r"(?s)<<-?\s*['\"]?(\w+)['\"]?.*?\n\s*\1\b", "", script)
    parts = _parts(script, {";", "\n", "&&", "||"}, nested=True)
    commands = (_PREFIX.sub("", part, count=1) for part in parts)
    return [command for command in commands if not _NO_CHECK.match(command) and "=$(" not in command]


def _called(command: str, tree: Path) -> Iterator[str]:
    """The text of the package's script or the shell script that a command runs."""
    if found := _PACKAGE_SCRIPT.match(command):
        name = {"t": "test"}.get(found[1], found[1])
        with contextlib.suppress(ValueError, LookupError, TypeError):
            scripts = json.loads(_text(tree / "package.json", tree))["scripts"]
            yield from (str(scripts[each]) for each in (name, f"post{name}") if each in scripts)
    elif found := _SHELL.match(command):
        yield found["text"] or _text(tree / (found["file"] or ""), tree)
    elif re.match(r"#!.*\b(?:ba|da|z)?sh\b", text := _text(tree / command.split()[0], tree)):
        yield text


def _text(file: Path, tree: Path) -> str:
    with contextlib.suppress(OSError):
        if file.resolve().is_relative_to(tree):
            return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""
