"""The built project in the sandbox, on which `init` tries commands and benchmarks one at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from autoresearch_action.config import Benchmark
from autoresearch_action.measure.driver import Driver
from autoresearch_action.measure.warmup import driver_for
from autoresearch_action.verdict import Halt
from autoresearch_action.workspace.launch import Launch
from autoresearch_action.workspace.layers import Draft
from autoresearch_action.workspace.sides import Side, Workspace
from autoresearch_app.onboarding.diagnosis import summary
from autoresearch_app.onboarding.project import Project
from autoresearch_app.onboarding.subfolder import from_root
from autoresearch_app.onboarding.tooling import Target


@dataclass(frozen=True)
class Tried:
    """A target as it works."""

    target: Target
    seconds: float  # of one side in one round
    notes: list[str]


@dataclass(frozen=True)
class Workbench:
    project: Project
    workspace: Workspace
    side: Side
    progress: Callable[[str], None]
    check_log: Callable[[str], None]  # raises if it shows that a package can be installed

    def driver(self, target: Target, timeout: float, **changes: Any) -> Driver:
        entry = Benchmark(**from_root(self.project, {"name": target.name, **target.entry, **changes}))
        config = self.workspace.config.model_copy(update={"benchmarks": [entry], "timeout": timeout})
        launcher = replace(self.workspace.launcher, config=config)
        return driver_for(replace(self.workspace, launcher=launcher), entry)

    def output(self, draft: Draft, command: str, timeout: float, **env: str) -> str:
        """All that a command prints, however it ends."""
        with Launch(self.workspace.launcher, draft, command, env=env) as launch:
            launch.run(timeout)
            return f"{launch.stdout().decode(errors='replace')}\n{launch.log(stdout=b'')}"

    def why(self, halt: Halt) -> str:
        self.check_log(halt.verdict.log)
        return summary(halt.verdict)
