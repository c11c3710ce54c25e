"""`init`: choose, show, ask and write."""

import shlex
import sys
import textwrap
from collections.abc import Sequence

import typer

from autoresearch_action.markdown import printable
from autoresearch_app.checkout import Checkout
from autoresearch_app.cli import terminal
from autoresearch_app.errors import UserError
from autoresearch_app.onboarding import files, proposal, workflow_edits
from autoresearch_app.onboarding.ecosystems import discover
from autoresearch_app.onboarding.project import Project
from autoresearch_app.onboarding.proposal import Choice, Wishes
from autoresearch_app.onboarding.tooling import Tooling
from autoresearch_app.workflows import refusal

SUBJECT = "Set up autoresearch"
FIX_SUBJECT = "Skip the branches of autoresearch runs in workflows"


def initialise(
    project: Project,
    names: Sequence[str],
    run: str | None,
    wishes: Wishes,
    *,
    action: str | None,
    yes: bool,
    force: bool,
    commit: bool,
    fix: bool,
) -> None:
    checkout, asking = project.checkout, not yes and sys.stdin.isatty()
    files.check_room(checkout.root, force=force)
    toolings = discover(project)
    choices = proposal.named(toolings, names) + (proposal.own_command(toolings, run) if run else [])
    proposed = proposal.propose(project, toolings, choices or _choose(toolings, asking), wishes)
    contents = files.contents(proposed, action)
    terminal.say(textwrap.indent(proposed.text, "    "))
    for warning in proposed.warnings:
        typer.secho(f"WARNING: {printable(warning)}\n", fg="red", bold=True, err=True)
    if not yes and not asking:
        raise UserError(
            "Nothing was written, since there is no terminal to ask on. Add --yes to accept this."
        )
    if asking and not _confirm(f"Write {', '.join(files.PATHS)}?"):
        raise UserError("Nothing was written.", "refused")
    files.write(checkout.root, contents)
    terminal.say(f"Wrote {', '.join(files.PATHS)}.")
    edits = workflow_edits.propose(checkout, without=files.PATHS)
    edited = []
    if fix or asking or wishes.app_id:
        edited = _offer(checkout, edits, asking=asking and not fix)
    elif edits.contents or edits.left:
        terminal.say(f"Your other workflows are unchanged. Before a run on GitHub: `{refusal.FIX}`.")
    commit = commit or (asking and _confirm("Commit them?"))
    _finish(checkout, [*files.PATHS, *edited], SUBJECT, commit=commit)
    if action and wishes.app_id:
        terminal.say("    git push\n    autoresearch doctor\n    autoresearch start TAG")
    else:
        terminal.say("    autoresearch start TAG --local\n")
        terminal.say(
            "TAG names the run. For a run on GitHub, repeat `init` with --force, --app-id and --action."
        )


def fix_only(checkout: Checkout, *, commit: bool) -> None:
    edits = workflow_edits.propose(checkout)
    if edited := _offer(checkout, edits, asking=False):
        _finish(checkout, edited, FIX_SUBJECT, commit=commit)
        terminal.say("    git push")
    if edits.left:
        raise UserError("A run on GitHub cannot start until those are corrected.", refusal.REASON)
    if not edits.contents:
        terminal.say("A run starts none of this checkout's other workflows. Nothing was changed.")


def _offer(checkout: Checkout, edits: workflow_edits.Edits, *, asking: bool) -> list[str]:
    """Returns the edited files that hold no other uncommitted change."""
    clean = []
    if edits.contents:
        terminal.say(
            "\nOn GitHub, your workflows would run the agent's code with their secrets and no sandbox, so no "
            f"run can start there. With these edits their jobs skip a run's branch:\n\n{edits.diff}\n"
        )
        if not asking or _confirm("Make these edits? A run with --local needs none."):
            for path, content in edits.contents.items():
                if checkout.git("--literal-pathspecs", "status", "--short", "--ignored", "--", path):
                    terminal.say(f"{printable(path)} has other changes too, so commit it yourself.")
                else:
                    clean.append(path)
                (checkout.root / path).write_bytes(content)
            terminal.say(f"Edited {printable(', '.join(edits.contents))}.")
        else:
            terminal.say(f"They are unchanged. To make the edits later: `{refusal.FIX}`.")
    if edits.left:
        terminal.say(f"\nCorrect these by hand before a run on GitHub:\n\n{refusal.listing(edits.left)}\n")
    return clean


def _finish(checkout: Checkout, paths: list[str], subject: str, *, commit: bool) -> None:
    if commit:
        checkout.git("--literal-pathspecs", "add", "--force", "--", *paths)
        if checkout.git("--literal-pathspecs", "diff", "--cached", "--name-only", "--", *paths):
            checkout.git("--literal-pathspecs", "commit", "--quiet", "-m", subject, "--", *paths)
        terminal.say("Committed them. Next:\n")
    else:
        terminal.say(f"Next:\n\n    git add {printable(shlex.join(paths))}\n    git commit -m '{subject}'")


def _choose(toolings: list[Tooling], asking: bool) -> list[Choice]:
    try:
        return [proposal.obvious(toolings)]
    except UserError as refusal:
        if not asking or not proposal.offered(toolings):
            raise
        terminal.say(f"{str(refusal).replace('--target ', '')}\n")
    while True:
        try:
            return proposal.named(toolings, [_ask("Which target?")])
        except UserError as typo:
            terminal.say(str(typo))


def _ask(question: str) -> str:
    try:
        return input(f"{question} ").strip()
    except (EOFError, KeyboardInterrupt):
        raise UserError("Stopped without an answer.", "cancelled") from None


def _confirm(question: str) -> bool:
    return _ask(f"{question} [Y/n]").lower() in ("", "y", "yes")
