"""Writes runs that were left in the middle of something, as samples of a release.

Run `python -m tests.samples.unfinished` at the release's commit. Released samples never change.
"""

import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

from autoresearch_action import __version__
from autoresearch_app.ledger import Ledger
from autoresearch_app.run.errors import Unavailable
from tests.app.scripted import CONFIG, Story

FOLDER = Path(__file__).parent


def job_running(story):
    story.push("running")
    story.push("waiting")


def revert_not_pushed(story):
    story.push("dud")
    with patch.object(story.forge, "move_head", side_effect=Unavailable("Down.")), suppress(Unavailable):
        story.finish("DISCARD")


def decision_pending(story):
    story.experiment("undecided", "KEEP", score=0.8, interval=(0.79, 0.81))


def finalize_under_way(story):
    story.repo.commit({"other.txt": "second win"}, "second win")
    story.look()
    story.finish("KEEP", score=0.8, interval=(0.79, 0.81))
    story.say("/autoresearch finalize")
    story.finish("KEEP", score=0.5, interval=(0.49, 0.51))


def write(leave, scratch):
    config = CONFIG.replace("[code.txt]", "['*.txt']") + "decide: agent\n" * (leave is decision_pending)
    story = Story(scratch / "repository", config)
    run = story.ledger.run(story.id)
    with closing(Ledger.open(f"sqlite:///{scratch}/ledger.db")) as story.ledger:
        story.ledger.register(run)
        story.begin().experiment("first win", "KEEP", score=0.5, interval=(0.49, 0.51))
        if leave is decision_pending:
            story.say("/autoresearch keep", "agent")
        leave(story)
    for commit in story.repo.git("fsck", "--no-reflogs", "--no-progress").split()[2::3]:
        story.repo.git("tag", f"dangling-{commit}", commit)
    name = FOLDER / f"unfinished-{__version__}" / leave.__name__
    name.parent.mkdir(exist_ok=True)
    name.with_suffix(".fast-export").write_text(story.repo.git("fast-export", "--all") + "\n", "utf-8")
    with closing(sqlite3.connect(scratch / "ledger.db")) as db:
        name.with_suffix(".sql").write_text("\n".join([*db.iterdump(), ""]), "utf-8")


if __name__ == "__main__":
    for leave in (job_running, revert_not_pushed, decision_pending, finalize_under_way):
        with tempfile.TemporaryDirectory() as folder:
            write(leave, Path(folder))
