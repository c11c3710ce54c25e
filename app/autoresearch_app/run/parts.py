"""The progress and outcome of `finalize`."""

from autoresearch_action.verdict import Status
from autoresearch_app.run.caveat import Caveat
from autoresearch_app.run.reviews import Measurement
from autoresearch_app.run.value import Value


class Part(Value):
    """A group of kept commits, as a branch of its own."""

    branch: str
    commit: str
    title: str  # holds the agent's text
    experiments: tuple[int, ...]
    url: str | None = None  # of its pull request
    alone: Measurement | None = None  # against the anchor
    warning: str | None = None  # the base branch has changed its files too
    problem: str | None = None  # why it has no branch of its own, or no pull request
    caveats: tuple[Caveat, ...] = ()  # of its experiments, and of its measurement
    unjudged: tuple[str, ...] = ()  # its files that hold work which no experiment judged
    finished: bool = False

    @property
    def stands(self) -> bool:
        """Whether the referee would keep it by itself, and has judged all that it holds."""
        kept = self.alone is not None and self.alone.status is Status.KEEP
        return kept and not (self.problem or self.unjudged)


class Group(Value):
    """Kept changes that share files, and how many of them have been committed on top of the anchor."""

    members: tuple[int, ...]  # by experiment
    paths: frozenset[str]
    made: int = 0
    commit: str = ""
    tree: str = ""


class Draft(Value):
    """How far the parts' commits have come. It is dropped once they are all made."""

    read: int = 0  # how many of the kept changes are in the groups
    groups: tuple[Group, ...] = ()


class Finalization(Value):
    baseline: str
    draft: Draft | None = None
    parts: tuple[Part, ...] = ()
    problem: str | None = None  # why the parts could not be made, or do not add up to the baseline
    done: bool = False

    @property
    def stands(self) -> bool:
        return self.done and not self.problem and all(part.stands for part in self.parts)
