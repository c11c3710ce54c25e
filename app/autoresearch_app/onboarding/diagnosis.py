"""What the owner is told when `init` cannot make a config work: the cause, the remedy and the log."""

import re

from autoresearch_action.source.text import printable
from autoresearch_action.verdict import Verdict

LOG_LINES = 15
LINE_LENGTH = 240
INSTALL = "Add --setup COMMAND with a command that installs it."
# The first of these that a line of the log shows is the cause. Some have a remedy of their own.
CAUSES = {
    r"No module named|Cannot find (?:module|package)|cannot load such file": INSTALL,
    r"unrecognized arguments|fixture '\w+' not found": "A plugin may be missing. " + INSTALL,
    r": (?:command )?not found$": "Install that program, and put it on PATH.",
    r"ENOTFOUND|EAI_AGAIN|ECONNREFUSED|(?i:could not resolve|name resolution|no such host|dial tcp|"
    r"network is unreachable|could not fetch|could not reach|failed to download|dns error)": (
        "Only `setup` has the network, and only what this machine can reach. Make that address reachable, "
        "or fetch what is needed with --setup COMMAND."
    ),
    r"^E  +\S|^\w*(?:Error|Exception)\b|^panic:|: error\b|^\S+\.go:\d+:\d+: ": "",
    r"(?i:\b(?:error|fatal|failed)\b)": "",
}
# By what the referee's message says, the first that fits.
REMEDIES = {
    r"The result of the benchmark .* cannot be compared": "With `init`, that is --waive results.",
    r"sounds as if higher|`direction: ": "With `init --run`, the options are --metric and --direction.",
    r"does not use the code in `scope`": "With `init`, the options are --scope, --build and --run.",
    r"The rounds would not time": "With `init`, the options are --build and --run.",
    r"^`setup`": "Correct `setup`: `init --no-run` writes the config untried, for you to edit.",
    r"^The \w+'s build": "Give another with --build COMMAND, or install what it needs with --setup COMMAND.",
    r"^The \w+'s tests": "Name a command that passes with --test COMMAND.",
    r"benchmark .* ran past the `timeout`": (
        "It hangs, or is too slow for a night. Give a command of 0.2 s to a few seconds with --run COMMAND."
    ),
    r"benchmark": "Choose another benchmark with --target NAME, or give a command with --run COMMAND.",
}


def summary(verdict: Verdict) -> str:
    """One line."""
    line = _cause(verdict.log)[0]
    return printable(f"{verdict.message} {line}".strip())


def explanation(verdict: Verdict) -> str:
    remedies = (remedy for sign, remedy in REMEDIES.items() if re.search(sign, verdict.message))
    remedy = " ".join(filter(None, (_cause(verdict.log)[1], next(remedies, ""))))
    lines = [line for line in verdict.log.splitlines() if line.strip()][-LOG_LINES:]
    log = "\n".join(f"  | {printable(line[:LINE_LENGTH])}" for line in lines)
    return "\n".join(filter(None, (summary(verdict), remedy, "Nothing was written.", log and f"\n{log}")))


def _cause(log: str) -> tuple[str, str]:
    for sign, remedy in CAUSES.items():
        if lines := [line for line in log.splitlines() if re.search(sign, line)]:
            line = next((each for each in lines if "://" in each), lines[0])  # that one names the address
            return re.sub(r"^E  +", "", line.strip())[:LINE_LENGTH], remedy
    return "", ""
