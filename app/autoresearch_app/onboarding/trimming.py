"""Which benchmarks of a suite a night can use, and how to name them in its entry."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, zip_longest
from typing import Any

from autoresearch_action.recording.checks import some

MOST_BENCHMARKS = 40
ROUND_SECONDS = 4.0  # for one side's benchmarks together. Experiment 0 takes about 15 times as long.


def spread(names: Iterable[str]) -> list[str]:
    """In an order whose every beginning covers as many files or groups, and then functions, as it can."""
    files: dict[str, dict[str, list[str]]] = {}
    for name in sorted(names, key=lambda name: (name.partition("[")[0], len(name), name)):
        files.setdefault(re.split("::| > ", name)[0], {}).setdefault(name.partition("[")[0], []).append(name)
    return _in_turn(_in_turn(functions.values()) for functions in files.values())


def when_idle(seconds: float) -> float:
    """What else runs on the machine during `init` must not decide what a night measures."""
    return seconds / max(1.0, os.getloadavg()[0] / (os.cpu_count() or 1))


def affordable(costs: Mapping[str, float], seconds: float) -> list[str]:
    """The quickest that fit into a round of so many seconds. At least one."""
    kept: list[str] = []
    for name in sorted(costs, key=costs.__getitem__)[:MOST_BENCHMARKS]:
        seconds -= costs[name]
        if seconds >= 0 or not kept:
            kept.append(name)
    return [name for name in costs if name in kept]


def note(target: str, kept: int, spare: list[str], key: str) -> str:
    return (
        f"Kept {kept} benchmarks of {target}, so that an experiment stays short. Not measured or guarded: "
        f"{some(spare)}. To change that, edit {key} in the config."
    )


def deselecting(arguments: str, names: Collection[str], kept: Collection[str]) -> str:
    """pytest leaves out all that begins with what `--deselect` names, so a function or file is named once."""
    starts = []
    for name in sorted({*names} - {*kept}):
        beginnings = [name[: found.end()] for found in re.finditer(r"::|\[", name)]
        shared = (b for b in beginnings if sum(other.startswith(b) for other in names) > 1)
        starts.append(next((b for b in shared if not any(other.startswith(b) for other in kept)), name))
    return " ".join([arguments, *(f"--deselect {shlex.quote(start)}" for start in dict.fromkeys(starts))])


def selecting(kept: Iterable[str]) -> str:
    """Always in quotation marks, or the referee would take the whole for the name of one test."""
    quoted = map(shlex.quote, sorted(kept))
    return " ".join(name if name.startswith("'") else f"'{name}'" for name in quoted)


def without_files(arguments: str, files: Collection[str]) -> str:
    """`--ignore` does nothing to a file that is itself an argument."""
    words = shlex.split(arguments)
    ignored = [f"--ignore={file}" for file in files if file not in words]
    return shlex.join([*(word for word in words if word not in files), *ignored])


def groups_to_leave_out(names: Collection[str], kept: Collection[str]) -> list[str]:
    """For `leave_out`. A group of JavaScript benchmarks of which none is kept is named once."""
    patterns = []
    for name in (name for name in names if name not in kept):
        groups = (name[: found.start()] for found in re.finditer(" > ", name))
        patterns.append(next((g for g in groups if not any(leaves_out(g, other) for other in kept)), name))
    return list(dict.fromkeys(patterns))


def leaves_out(pattern: str, name: str) -> bool:
    return f" > {pattern} > " in f" > {name} > "


def without(entry: dict[str, Any], name: str) -> dict[str, Any] | None:
    """The entry of a suite less one benchmark. What ails a test function ails it for every parameter."""
    if "node" in entry and name not in entry.get("leave_out", []):
        return entry | {"leave_out": [*entry.get("leave_out", []), name]}
    option = f"--deselect {shlex.quote(''.join(name.partition('[')[:2]))}"
    if "::" in name and option not in entry.get("pytest", option):
        return entry | {"pytest": f"{entry['pytest']} {option}"}
    return None


def _in_turn(lists: Iterable[list[str]]) -> list[str]:
    return [name for name in chain.from_iterable(zip_longest(*lists)) if name is not None]
