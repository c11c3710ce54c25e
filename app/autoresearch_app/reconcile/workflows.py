"""Whether the repository's own workflows keep a run from beginning or going on."""

from autoresearch_app.forge import Forge, Refused
from autoresearch_app.names import run_branch
from autoresearch_app.run import Phase, Run, RunState
from autoresearch_app.workflows import refusal
from autoresearch_app.workflows.events import RunPull


def objection(forge: Forge, run: Run, state: RunState, *, base_only: bool = False) -> str | None:
    try:
        workflows = forge.workflows(state.baseline)
    except Refused as error:
        return f"The repository's workflows cannot be read, and may run the agent's code. {error}"
    pull = RunPull(run.base_branch, run_branch(run.tag), workflows.title)
    files = workflows.files[1:] if base_only else workflows.files
    return refusal.objection(pull, *files, then=refusal.DURING_RUN)


def objection_to_command(forge: Forge, run: Run, before: RunState, after: RunState) -> str | None:
    """`rebaseline` pushes a merge of the base branch, whose workflows then start for the run's code."""
    if before.phase is not Phase.RUNNING and after.phase is Phase.RUNNING:
        return objection(forge, run, before)
    if after.rebaseline_by and not before.rebaseline_by:
        return objection(forge, run, before, base_only=True)
    return None
