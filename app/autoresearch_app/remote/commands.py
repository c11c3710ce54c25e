"""Giving a command as a comment, and waiting for the App's reply."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from autoresearch_action.source.git import GitError
from autoresearch_app.comments import Command
from autoresearch_app.errors import UserError
from autoresearch_app.forge import Reply, Unavailable
from autoresearch_app.remote import polling
from autoresearch_app.remote.origin import Origin

ANSWER_SECONDS = 120
MOVING = {Command.KEEP, Command.FORCE_KEEP, Command.DISCARD, Command.REBASELINE}  # the branch may move


def send(origin: Origin, command: Command, progress: Callable[[str], None]) -> Reply:
    number = origin.pull_request().number
    comment = origin.hub.send_command(number, command.comment)
    progress("Waiting for the App's answer")
    reply = _reply(origin, number, comment, progress)
    if command in MOVING and origin.checkout.branch == origin.branch:
        try:
            origin.checkout.fast_forward(origin.tip())
        except GitError as error:
            advice = f"The checkout is not on the settled branch. Run `git pull --rebase` first. {error}"
            return reply.but(message=f"{reply.message}\n{advice}")
    return reply


def _reply(origin: Origin, number: int, comment: int, progress: Callable[[str], None]) -> Reply:
    """The last one. Once the command has been acknowledged, its job may take as long as it likes."""
    deadline = time.monotonic() + ANSWER_SECONDS
    for poll in polling.polls(None):
        with suppress(Unavailable):
            # Looked at first, since `clear` is answered just before its pull request closes.
            closed = polling.looks_around(poll) and origin.hub.find_pull_request(origin.tag) is None
            if reply := origin.hub.answer(number, comment):
                if not reply.pending:
                    return reply
                deadline = math.inf
                progress(reply.message)
            if closed:
                raise UserError("The run is over: its pull request was closed meanwhile.", "run_ended")
        if time.monotonic() >= deadline:
            break
    raise UserError("The App has not answered. It will obey the comment once it is running.", "timed_out")
