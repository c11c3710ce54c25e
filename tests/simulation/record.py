"""What the stand-in and the ledger hold once a run has come to rest."""

import re
from collections import Counter

from autoresearch_app.github import checks, comments
from tests.simulation.agent import BRANCH, pushes

JUDGED = ("KEEP", "DISCARD", "FAIL", "CRASH")
SHA = re.compile("[0-9a-f]{40}")


class Record:
    def __init__(self, pull, ledger, results, commands):
        """`results` maps workflow runs to the verdicts that they really reached and handed in properly."""
        repo = self.repo = pull.repo
        self.bare, self.pull, self.head = repo.bare, pull, repo.head(BRANCH)
        run_id = ledger.find(str(repo.id))
        self.state, self.entries = ledger.state(run_id), ledger.entries(run_id)
        self._results, self._commands, self._bot = results, commands, repo.github.app.bot
        self.apps_pushes = [push for push in pushes(repo) if push["pusher"]["name"] == self._bot.login]
        self.experiments = [entry for entry in self.entries if _is_experiment(entry.event)]

    @property
    def is_open(self):
        return self.pull.state == "open" and not self.state.cleared

    @property
    def first_anchor(self):
        first = [it.event.verdict for it in self.entries if it.event.verdict and not it.segment]
        jobs = [run.job for run in self.repo.runs if not self.state.segment]
        return next((it.anchor for it in [*jobs, *first]), self.state.anchor)

    @property
    def reverts(self):
        """Pairs of a commit that the App put on the branch and the one that it says it undoes."""
        commits = [self.bare.commit(push["after"]) for push in self.apps_pushes]
        return [(it, self.bare.commit(SHA.search(it.message)[0])) for it in commits if len(it.parents) == 1]

    @property
    def not_the_agents(self):
        return {*self.bare.between(None, self.repo.head()), *(push["after"] for push in self.apps_pushes)}

    def events(self, *kinds):
        return [entry.event for entry in self.entries if entry.event.kind in kinds]

    def source(self, commit):
        return self.repo.read(commit, "src/words.py")

    def results_for(self, tree):
        """What experiments really found of the tree, and handed in properly."""
        return [
            result
            for run, result in self._results.items()
            if run.job.kind == "experiment" and self.repo.tree(result.commit) == tree
        ]

    def checks(self, sha=None, name=checks.EXPERIMENT_CHECK):
        """Oldest first."""
        return [check for check in self.repo.checks if check.name == name and sha in (None, check.head_sha)]

    def commands(self, *words):
        return [command for command in self._commands if command.words in words]

    def accepted(self, command):
        """Whether the App's reply says so. None if there is no reply."""
        for comment in self.pull.comments:
            marker = comments.MARKER.match(comment.body)
            if comment.user is self._bot and marker and int(marker[1]) == command.id:
                return marker[2] == "accepted"
        return None

    def line(self, head):
        """First parents, newest first."""
        while head:
            commit = self.bare.commit(head)
            yield commit
            head = next(iter(commit.parents), None)

    def tally(self):
        totals = Counter({"ledger: experiments": len(self.experiments), "ledger: reverts": len(self.reverts)})
        return totals + Counter(f"ledger: {_outcome(entry.event)}" for entry in self.entries)

    def describe(self, entry):
        event = entry.event
        return f"{entry.number} {_outcome(event)} {event.commit.sha[:7] if event.commit else ''}"


def _is_experiment(event):
    return event.kind == "verdict" and event.verdict.experiment and event.verdict.status in JUDGED


def _outcome(event):
    if event.verdict and event.kind.startswith("verdict"):
        return f"{event.kind} {event.verdict.status} {event.verdict.reason}"
    return event.kind
