"""A run that a release left in the middle of something goes on. `unfinished.py` writes the samples."""

import subprocess

import pytest

from autoresearch_app.forge.protocols import Comment
from autoresearch_app.ledger import Ledger, urls
from autoresearch_app.local.checkout import Checkout
from tests.app.scripted import RecordingForge, Story
from tests.repos import Repo
from tests.samples.test_samples import FOLDER, restore

pytestmark = pytest.mark.parametrize(
    "release", sorted(FOLDER.glob("unfinished-*")), ids=lambda path: path.name
)


class Restored(Story):
    def __init__(self, sample, path, ledger):
        self.repo, self.ledger, self.id = Repo.create(path), ledger, 1
        history = sample.with_suffix(".fast-export").read_bytes()
        subprocess.run(["git", "fast-import", "--quiet"], cwd=path, input=history, check=True)
        self.repo.git("switch", "-qf", "autoresearch/t")
        self.forge = RecordingForge(Checkout(path), ledger.run(self.id))
        self.forge.jobs = [self.state.active_job.job]
        self.forge.comments = [Comment(id=0, author="owner", body="Read.")] * int(self.state.comment_cursor)
        self.entries_before = len(ledger.entries(self.id))
        self.look()

    @property
    def new_events(self):
        return [entry.event.kind for entry in self.ledger.entries(self.id)[self.entries_before :]]


@pytest.fixture
def restored(release, database_url, tmp_path):
    opened = []

    def take_up(name):
        restore(release / f"{name}.sql", urls.parse(database_url), tmp_path / "scratch.db")
        opened.append(Ledger.open(database_url))
        return Restored(release / name, tmp_path / "repository", opened[0])

    yield take_up
    opened[0].close()


def test_a_running_job_is_collected_and_the_next_commit_has_its_turn(restored):
    story = restored("job_running")
    [job] = story.forge.jobs
    assert (story.new_events, job.experiment) == ([], 2)
    story.finish("KEEP", score=0.8, interval=(0.79, 0.81))
    waiting = story.repo.head
    assert (story.forge.jobs[-1].baseline, story.forge.jobs[-1].candidate) == (job.candidate, waiting)
    story.finish("DISCARD")
    assert (story.outcome(job.candidate), story.outcome(waiting)) == ("KEEP improved", "DISCARD inconclusive")
    assert (story.code, story.green, story.state.tally.score) == ("running", True, pytest.approx(0.4))


def test_a_revert_that_was_made_is_pushed_and_not_made_again(restored):
    story = restored("revert_not_pushed")
    [job] = story.forge.jobs
    assert story.repo.git("tag", "--points-at", "HEAD") == f"dangling-{story.repo.head}"
    assert (story.code, story.green, story.new_events) == ("first win", True, ["verdict"])
    assert story.outcome(job.candidate) == "DISCARD inconclusive"


@pytest.mark.parametrize(
    ("decision", "status", "code"), [("keep", "KEEP", "undecided"), ("discard", "DISCARD", "first win")]
)
def test_a_pending_decision_is_taken(restored, decision, status, code):
    story = restored("decision_pending")
    assert (story.new_events, story.code) == ([], "undecided")
    assert story.say(f"/autoresearch {decision}", "agent").accepted
    [job] = story.forge.jobs
    assert (story.verdict(job.candidate).status, story.code, story.green) == (status, code, True)


def test_a_finalize_measures_its_last_part_and_answers(restored):
    story = restored("finalize_under_way")
    story.finish("KEEP", score=0.8, interval=(0.79, 0.81))
    done, [reply] = story.state.finalization, story.forge.replies
    assert (done.stands, [part.alone.score for part in done.parts]) == (True, [0.5, 0.8])
    assert [story.repo.git("rev-parse", part.branch) for part in done.parts] == [
        part.commit for part in done.parts
    ]
    assert (reply.accepted, reply.pending, reply.view) == (True, False, "parts")
    assert (len(story.forge.jobs), story.new_events) == (1, ["part_measured", "finalized"])
