"""What a rule decides. The ledger stores all of a step or none of it."""

from dataclasses import dataclass, replace
from typing import Any, Self

from autoresearch_action.verdict import Verdict
from autoresearch_app.entry import Event
from autoresearch_app.forge import Cancel, Close, Dashboard, ExperimentCheck, Export, Repair, Reply, RunCheck
from autoresearch_app.run import RunState

# In the order of delivery: whoever waits for a verdict or a reply finds what it speaks of in place.
Intent = Cancel | RunCheck | ExperimentCheck | Repair | Export | Dashboard | Reply | Close


@dataclass(frozen=True)
class Judgement:
    """What the engine found of a tree against a baseline, whatever became of the commit."""

    baseline: str
    tree: str
    verdict: Verdict


@dataclass(frozen=True)
class Step:
    state: RunState
    events: tuple[Event, ...] = ()
    intents: tuple[Intent, ...] = ()  # writes to the forge, made once the step is stored
    landmarks: tuple[str, ...] = ()  # commits that never need judging again, such as the App's reverts
    judgement: Judgement | None = None
    presses: tuple[int, ...] = ()  # of buttons, which this step has obeyed

    def set(self, **changes: Any) -> Self:
        return replace(self, state=self.state.but(**changes))

    def set_branch(self, **changes: Any) -> Self:
        return self.set(branch=self.state.branch.but(**changes))

    def record(self, event: Event) -> Self:
        return replace(self, events=(*self.events, event))

    def intend(self, intent: Intent) -> Self:
        return replace(self, intents=(*self.intents, intent))

    def mark(self, commit: str) -> Self:
        return replace(self, landmarks=(*self.landmarks, commit))

    def remember(self, judgement: Judgement) -> Self:
        return replace(self, judgement=judgement)
