"""Telling the owner which jobs keep a run from going on, and what to do."""

from collections.abc import Sequence

from autoresearch_action.source.text import printable
from autoresearch_app.workflows.events import COMMENT, RunPull, skipping_condition
from autoresearch_app.workflows.exposure import Exposure, Files, exposures

FIX = "autoresearch init --fix-workflows"
MOST_FILES = 50

BEFORE_START = "Commit and push that to the default branch, then start from there."
DURING_RUN = "Commit and push that to the default branch, then `rebaseline`."
BEFORE_PUSH = (
    f"{DURING_RUN} That is for a maintainer. If a commit of yours edits a workflow, drop it instead."
)


def objection(pull: RunPull, *commits: Files, then: str) -> str | None:
    found = exposures(pull, *commits)
    if not found:
        return None
    return (
        "The repository's own workflows would run the agent's code, with their secrets and no sandbox:\n\n"
        f"{listing(found)}\n\n"
        f"Add each condition to its jobs, with && if they have one already. `{FIX}` does so for you. {then}"
    )


def listing(found: Sequence[Exposure]) -> str:
    paths = list(dict.fromkeys(it.path for it in found))
    lines = [line for path in paths[:MOST_FILES] for line in _lines([it for it in found if it.path == path])]
    if len(paths) > MOST_FILES:
        lines.append(f"and {len(paths) - MOST_FILES} more files")
    return "\n".join(f"    {printable(line)}" for line in lines)


def _lines(found: list[Exposure]) -> list[str]:
    path = found[0].path
    if why := next((it.unreadable for it in found if it.unreadable), None):
        return [f"{path} cannot be read, because {why}. Correct or remove it."]
    jobs = list(dict.fromkeys(it.job for it in found))
    events = list(dict.fromkeys(event for it in found for event in it.events))
    named = f"{path}: {'job' if len(jobs) == 1 else 'jobs'} {', '.join(jobs)}"
    if not events:
        return [f"{named}, after another of these workflows"]
    lines = [f"{named}, on {', '.join(events)}", f"    if: ${{{{ {skipping_condition(events)} }}}}"]
    if COMMENT in events:
        lines.append("    (the run's pull request must have such a title)")
    return lines
