"""Today's value of each target, from one run on a throwaway copy of HEAD."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby

from autoresearch_action.config import Config
from autoresearch_action.job import Job
from autoresearch_action.measure.driver import Turn
from autoresearch_action.measure.warmup import driver_for
from autoresearch_action.recording.recorder import Dossier
from autoresearch_action.verdict import Halt
from autoresearch_action.workspace.sides import Workspace, open_workspace
from autoresearch_app.onboarding.project import Project
from autoresearch_app.onboarding.proposal import commands
from autoresearch_app.onboarding.selection import Choice
from autoresearch_app.onboarding.subfolder import from_root


@dataclass(frozen=True)
class Reading:
    values: dict[str, tuple[float, str]] = field(default_factory=dict)  # with units, by benchmark
    problem: str | None = None
    log: str = ""


def measure_today(
    project: Project, choices: list[Choice], timeout: float, progress: Callable[[str], None]
) -> tuple[dict[str, Reading], list[str]]:
    """The readings by target, and the engine's warnings. A tooling's targets share one `setup`."""
    dossier = Dossier(Job(anchor=project.head, baseline=project.head, candidate=project.head), progress)
    readings: dict[str, Reading] = {}
    for _, neighbours in groupby(choices, lambda choice: choice[0].name):
        group = list(neighbours)
        try:
            # No cache: its key is the commit, and this config is in none.
            with open_workspace(
                project.checkout.root.resolve(),
                project.head,
                _config(project, group, timeout),
                dossier,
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
    return readings, dossier.warnings


def _config(project: Project, choices: list[Choice], timeout: float) -> Config:
    return Config(scope=["**"], timeout=timeout, **from_root(project, commands(choices)))


def _read(workspace: Workspace) -> Reading:
    try:
        side = workspace.build("project", {})
        samples = driver_for(workspace, workspace.config.benchmarks[0]).warm(side, Turn.fresh())
    except Halt as halt:
        return _failed(halt)
    return Reading({name: (sample.value, sample.unit) for name, sample in samples.items() if sample.scored})


def _failed(halt: Halt) -> Reading:
    return Reading(problem=halt.verdict.message, log=halt.verdict.log)
