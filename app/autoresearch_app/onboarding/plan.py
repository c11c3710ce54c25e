"""`plan`: what could be optimised, and where it stands today."""

import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from autoresearch_action.config import Config
from autoresearch_action.job import Job
from autoresearch_action.measure.driver import RoundPlan
from autoresearch_action.measure.warmup import driver_for
from autoresearch_action.recording.recorder import JobRecorder
from autoresearch_action.runner.markdown import amount
from autoresearch_action.verdict import Halt
from autoresearch_action.workspace.sides import Workspace, open_workspace
from autoresearch_app.onboarding.ecosystems import discover
from autoresearch_app.onboarding.project import Project
from autoresearch_app.onboarding.proposal import commands
from autoresearch_app.onboarding.selection import Choice, named, offered, sensible
from autoresearch_app.onboarding.subfolder import from_root
from autoresearch_app.onboarding.tooling import Target, Tooling
from autoresearch_app.run.errors import UserError

VALUES_SHOWN = 10
LOG_LINES = 6


@dataclass(frozen=True)
class Reading:
    values: dict[str, tuple[float, str]] = field(default_factory=dict)  # with units, by benchmark
    problem: str | None = None
    log: str = ""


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


def measure_today(
    project: Project, choices: list[Choice], timeout: float, progress: Callable[[str], None]
) -> tuple[dict[str, Reading], list[str]]:
    """The readings by target, and the engine's warnings. A tooling's targets share one `setup`."""
    recorder = JobRecorder(Job(anchor=project.head, baseline=project.head, candidate=project.head), progress)
    readings: dict[str, Reading] = {}
    for _, neighbours in groupby(choices, lambda choice: choice[0].name):
        group = list(neighbours)
        try:
            # No cache: its key is the commit, and this config is in none.
            with open_workspace(
                project.checkout.root.resolve(),
                project.head,
                _config(project, group, timeout),
                recorder,
                cache=None,
                no_sandbox=False,  # HEAD may hold an agent's commits
                cancel=threading.Event(),
            ) as workspace:
                for tooling, target in group:
                    progress(f"Measuring {target.name}")
                    launcher = replace(
                        workspace.launcher, config=_config(project, [(tooling, target)], timeout)
                    )
                    readings[target.name] = _read(replace(workspace, launcher=launcher))
        except Halt as halt:
            readings |= {target.name: _failed(halt) for _, target in group}
    return readings, recorder.warnings


def _config(project: Project, choices: list[Choice], timeout: float) -> Config:
    return Config(scope=["**"], timeout=timeout, **from_root(project, commands(choices)))


def _read(workspace: Workspace) -> Reading:
    try:
        side = workspace.build("project", {})
        samples = driver_for(workspace, workspace.config.benchmarks[0]).warm(side, RoundPlan.fresh())
    except Halt as halt:
        return _failed(halt)
    return Reading({name: (sample.value, sample.unit) for name, sample in samples.items() if sample.scored})


def _failed(halt: Halt) -> Reading:
    return Reading(problem=halt.verdict.message, log=halt.verdict.log)
