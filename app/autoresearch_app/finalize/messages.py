"""Commit messages, titles and branch names, made from the agent's text.

GitHub acts on a commit message as it stands: no quoting keeps it from mentioning people, closing issues
or skipping CI. So whatever it would act on is broken up.
"""

import re
from collections.abc import Sequence

from autoresearch_action.runner.markdown import amount, code
from autoresearch_action.source.text import clip, first_few, printable
from autoresearch_action.verdict import Verdict
from autoresearch_app.finalize.groups import Kept
from autoresearch_app.run.reasons import Reason
from autoresearch_app.run.records import Measurement, Part
from autoresearch_app.run.text import one_line
from autoresearch_app.views import caveats

SUBJECT_LENGTH = 72
BODY_BYTES = 4_000
SLUG_WORDS = 5

_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
_PREFIX = re.compile(rf"(?:(?:{_TYPES})(\([^()]*\))?!?: *)+", re.IGNORECASE)
_SCOPE = re.compile(r"\([\w./-]{1,24}\)")
_IDEA = re.compile(r"\n+Idea:.*")  # a note for later experiments, which says nothing of this one
_TRIGGERS = [
    (r"@(?=\S)", "@ "),
    (r"#(?=\d)", "# "),
    (r"(gh)-(?=\d)", r"\1 "),
    (r"(/(?:issues|pull|discussions)/)(?=\d)", r"\1 "),
    (r"\[\s*(skip[\s_-]+\w+|\w+[\s_-]+skip|no[\s_-]+ci)\s*\]", r"(\1)"),
    (r"(no)_(ci)", r"\1 \2"),
    (r"(skip|request|co)-(?=checks|authored)", r"\1 "),
]

EXPERIMENTS_NAMED = 100
CAVEATS_BYTES = 40_000


def without_triggers(text: str) -> str:
    text = printable(text)
    for pattern, replacement in _TRIGGERS:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text


def subject(kept: Kept, suffix: str = "") -> str:
    scope, words = _description(kept)
    line, room = f"{_kind(kept.verdict)}{scope}: {words}", SUBJECT_LENGTH - len(suffix)
    if len(line) > room:
        cut = line[: room - 2]
        whole_words = cut.rpartition(" ")[0]
        line = (whole_words if len(whole_words) > room // 2 else cut[:-1]).rstrip(" ,;:.") + "..."
    return line + suffix


def commit_message(kept: Kept) -> str:
    """The agent's own message is quoted, so that none of its lines is a trailer."""
    if kept.verdict is None:
        return f"{subject(kept)}\n\nMetric: not measured by itself\n"
    title, said = subject(kept), without_triggers(clip(kept.message, BODY_BYTES))
    if not title.endswith("..."):
        said = said.strip().partition("\n")[2]
    quote = "\n".join(f"> {line}".rstrip() for line in _IDEA.sub("", said).strip().splitlines())
    trailers = f"Experiment: {kept.experiment} ({kept.commit[:12]})\nMetric: {metric(kept.verdict)}\n"
    return "\n\n".join(filter(None, [title, quote, trailers]))


def metric(verdict: Verdict) -> str:
    """What the experiment measured, against the baseline that it had in the run."""
    scored = [delta for delta in verdict.deltas if delta.scored]
    if len(scored) == 1:
        [delta] = scored
        values = " -> ".join(amount(value, delta.unit) for value in (delta.base, delta.candidate))
        change = "" if delta.pct_change is None else f" ({delta.pct_change:+.1f}%)"
        return _line(f"{clip(delta.name, 100)} {values}{change}")
    if verdict.score is None:
        return "not measured"
    return f"score {verdict.score:.4f}" + (f" over {len(scored)} benchmarks" if scored else "")


def title(members: Sequence[Kept]) -> str:
    return subject(_best(members), f" (and {len(members) - 1} more)" if members[1:] else "")


def slug(members: Sequence[Kept]) -> str:
    words = re.findall(r"[a-z]+", _description(_best(members))[1].lower())
    return "-".join(words[:SLUG_WORDS])[:40].rstrip("-") or "changes"


def _kind(verdict: Verdict | None) -> str:
    if verdict and verdict.assessment:
        return "feat"
    return "refactor" if verdict and verdict.reason == Reason.SIMPLIFIED else "perf"


def _best(members: Sequence[Kept]) -> Kept:
    return min(members, key=lambda kept: (kept.verdict and kept.verdict.score) or 1.0)


def _description(kept: Kept) -> tuple[str, str]:
    """The scope, if the agent gave one, and its subject without a type."""
    if kept.verdict is None:
        return "", "carry over the work from before the rebaseline"
    words, scope = _line(kept.message.strip().partition("\n")[0][:500]), ""
    if prefix := _PREFIX.match(words):
        words, scope = words[prefix.end() :], prefix[1] if _SCOPE.fullmatch(prefix[1] or "") else ""
    if re.match(r"[A-Z][a-z]*( |$)", words):  # an ordinary word, not a name such as HashMap
        words = words[0].lower() + words[1:]
    return scope, words.rstrip(". ") or f"experiment {kept.experiment}"


def _line(text: str) -> str:
    return without_triggers(one_line(text))


def pull_request_body(part: Part, alone: Measurement, *, run: int, number: int, of: int) -> str:
    paragraphs = [
        _why_a_draft(part),
        f"Part {number} of {of} of the run in #{run}. Each starts from the run's anchor, "
        "no two change the same file, and together they equal the run's tree.",
        _experiments(part.experiments),
        f"### Alone against the anchor: {alone.status}, {code(alone.reason)}",
        _score(alone),
        _quoted(alone.message),
        _quoted(part.warning or ""),
        _caveats(part),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _why_a_draft(part: Part) -> str:
    if part.unjudged:
        return "**This part holds work that no experiment judged**, so it is a draft. Read those files."
    if part.stands:
        return ""
    return "**This part does not stand alone**, so it is a draft. Nothing was done to mend it."


def _caveats(part: Part) -> str:
    quoted = [it.but(detail=without_triggers(" ".join(it.detail.split()))) for it in caveats.of_part(part)]
    return f"### {caveats.HEADING}\n\n{caveats.bullets(quoted, CAVEATS_BYTES)}" if quoted else ""


def _experiments(numbers: tuple[int, ...]) -> str:
    if not numbers:
        return ""
    return f"It holds experiment{'s' if numbers[1:] else ''} {first_few(numbers, EXPERIMENTS_NAMED)}."


def _score(alone: Measurement) -> str:
    if alone.score is None:
        return ""
    interval = " (interval {:.4f} to {:.4f})".format(*alone.interval) if alone.interval else ""
    return f"Score **{alone.score:.4f}**{interval}; below 1 is better."


def _quoted(text: str) -> str:
    return code(without_triggers(" ".join(text.split())), 4_000)
