"""`plan`: what could be optimised, and where it stands today."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from autoresearch_action.runner.markdown import amount
from autoresearch_app.errors import UserError
from autoresearch_app.onboarding.ecosystems import discover
from autoresearch_app.onboarding.project import Project
from autoresearch_app.onboarding.selection import named, offered, sensible
from autoresearch_app.onboarding.today import Reading, measure_today
from autoresearch_app.onboarding.tooling import Target, Tooling

VALUES_SHOWN = 10
LOG_LINES = 6


def make_plan(
    project: Project, names: Sequence[str], *, run: bool, timeout: float, progress: Callable[[str], None]
) -> dict[str, Any]:
    toolings = discover(project)
    choices = named(toolings, names) or list(offered(toolings).values())
    readings = {}
    for tooling, target in choices:
        if missing := [program for program in tooling.programs if not shutil.which(program)]:
            readings[target.name] = Reading(problem=f"{missing[0]} is not on PATH.")
        elif not run:
            readings[target.name] = Reading(problem="--no-run was given.")
    waiting = [choice for choice in choices if choice[1].name not in readings]
    measured, warnings = measure_today(project, waiting, timeout, progress)
    readings |= measured
    if project.checkout.git("--no-optional-locks", "status", "--porcelain"):
        warnings.append("There are uncommitted changes. Only what is committed was looked at.")
    return {
        "commit": project.head,
        "tooling": [{"name": tooling.name, "test": tooling.test} for tooling in toolings],
        "targets": [_row(tooling, target, readings[target.name]) for tooling, target in choices],
        "warnings": warnings,
        "next": _next_step(project, toolings),
    }


def _row(tooling: Tooling, target: Target, reading: Reading) -> dict[str, Any]:
    command = target.entry.get("run") or next(
        f"{kind} {target.entry[kind]}" for kind in ("pytest", "node") if kind in target.entry
    )
    return {
        "name": target.name,
        "kind": target.kind.value,
        "command": command,
        "no_cache": [flag for flag in tooling.no_cache if f" {flag} " in f" {command} "],
        "today": [{"name": name, "value": v, "unit": unit} for name, (v, unit) in reading.values.items()],
        "not_measured": reading.problem,
        "log": reading.log,
    }


def _next_step(project: Project, toolings: list[Tooling]) -> str:
    try:
        names = ", ".join(target.name for _, target in sensible(project, toolings)[0])
        return f"Next: `autoresearch init`, which will try {names}."
    except UserError as refusal:
        return f"Next: `autoresearch init`. {refusal}"


def describe(plan: dict[str, Any]) -> Iterator[str]:
    found = [each["name"] + ("" if each["test"] else " (no tests)") for each in plan["tooling"]]
    yield f"Tooling: {', '.join(found) or 'none that is known'}"
    first_with: dict[tuple[str, str], str] = {}  # the target under which each failure is shown
    for row in plan["targets"]:
        yield f"\n{row['name']} ({row['kind']})"
        yield f"  command:    {row['command']}"
        if row["no_cache"]:
            yield f"  caches off: {' '.join(row['no_cache'])}"
        for value in row["today"][:VALUES_SHOWN]:
            which = "" if value["name"] == row["name"] else f"  {value['name']}"
            yield f"  today:      {amount(value['value'], value['unit'])}{which}"
        if len(row["today"]) > VALUES_SHOWN:
            yield f"              and {len(row['today']) - VALUES_SHOWN} more; --json has them all"
        first = first_with.setdefault((row["not_measured"], row["log"]), row["name"])
        if first != row["name"] and (row["log"] or "`setup`" in (row["not_measured"] or "")):
            yield f"  today:      not measured, as for {first}."
        elif row["not_measured"]:
            yield f"  today:      not measured. {row['not_measured']}"
            yield from (f"  | {line}" for line in row["log"].splitlines()[-LOG_LINES:])
    yield from (f"\nWarning: {warning}" for warning in plan["warnings"])
    yield f"\n{plan['next']}"
