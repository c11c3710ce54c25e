"""What an agent should know of the experiments before it, found without a model."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from autoresearch_action.runner.markdown import clip, gain
from autoresearch_action.verdict import Status
from autoresearch_app.views.experiments import Experiment
from autoresearch_app.views.figures import one_line

TEXT_BYTES = 300
OPEN_IDEAS = 200  # the newest; far more than a digest has room for
SAME_WORDS = 0.75  # the share of an idea's words that an experiment repeats, if it tries that idea

_FILLER = re.compile(r"an?|and|be|by|could|for|in|instead|is|it|maybe|next|of|on|the|to|try|use|with")


@dataclass(frozen=True)
class Attempt:
    number: int
    status: Status
    reason: str
    score: float | None
    subject: str
    hypothesis: str
    times: int = 1  # how often this subject was rejected

    def line(self, limit: int) -> str:
        """The agent's two texts are cut to `limit` bytes each."""
        score = "" if self.score is None else f", {gain(self.score)}"
        again = f" ({self.times} times)" if self.times > 1 else ""
        why = f" | Hypothesis: {clip(self.hypothesis, limit)}" if self.hypothesis else ""
        return f"{self.number} {self.status} {self.reason}{score}{again}: {clip(self.subject, limit)}{why}"


@dataclass
class Lessons:
    """All oldest first. Wins and dead ends are the current segment's: other rules may have held before."""

    kept: list[Attempt] = field(default_factory=list)
    recent: list[Attempt] = field(default_factory=list)
    dead_ends: dict[frozenset[str], Attempt] = field(default_factory=dict)
    ideas: dict[frozenset[str], str] = field(default_factory=dict)


def learn(experiments: Iterable[Experiment], segment: int, recent: int) -> Lessons:
    lessons = Lessons()
    for it in experiments:
        if not it.number:
            continue
        trailers = it.trailers
        attempt = _attempt(it, " ".join(text for key, text in trailers if key == "Hypothesis"))
        lessons.recent = [*lessons.recent, attempt][-recent:]
        _update_ideas(lessons, attempt, [_short(text) for key, text in trailers if key == "Idea"])
        if it.entry.segment == segment:
            _file(lessons, attempt)
    return lessons


def _attempt(it: Experiment, hypothesis: str) -> Attempt:
    verdict = it.verdict
    reason = clip(one_line(verdict.reason), 40)
    return Attempt(
        it.number, verdict.status, reason, verdict.score, _short(it.description), _short(hypothesis)
    )


def _file(lessons: Lessons, attempt: Attempt) -> None:
    key = _words(attempt.subject)
    before = lessons.dead_ends.pop(key, None)
    if attempt.status is Status.KEEP:
        lessons.kept.append(attempt)
    elif before:
        hypothesis = attempt.hypothesis or before.hypothesis
        lessons.dead_ends[key] = replace(attempt, times=before.times + 1, hypothesis=hypothesis)
    else:
        lessons.dead_ends[key] = attempt


def _update_ideas(lessons: Lessons, attempt: Attempt, new: list[str]) -> None:
    said = _words(f"{attempt.subject} {attempt.hypothesis}")
    untried = {key: text for key, text in lessons.ideas.items() if len(key & said) < SAME_WORDS * len(key)}
    untried |= {_words(text): text for text in new}
    lessons.ideas = dict(list(untried.items())[-OPEN_IDEAS:])


def _words(text: str) -> frozenset[str]:
    """Without the commonest endings, so that `caching` meets `cache`."""
    words = [word for word in re.findall(r"\w+", text.casefold()) if not _FILLER.fullmatch(word)]
    return frozenset(re.sub(r"(?<=[a-z]{3})(ing|ed|es|e|s)$", "", word) for word in words) or frozenset(
        [text]
    )


def _short(text: str) -> str:
    return clip(one_line(text[: 10 * TEXT_BYTES]), TEXT_BYTES)
