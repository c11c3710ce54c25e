"""A part's pull request. A squash merge may turn it into a commit message, so its quotes are defused too."""

from autoresearch_action.runner.markdown import code
from autoresearch_app.finalize.messages import defused
from autoresearch_app.run import Measurement, Part
from autoresearch_app.views import caveats

EXPERIMENTS_NAMED = 100
CAVEATS_BYTES = 40_000


def body(part: Part, alone: Measurement, *, run: int, number: int, of: int) -> str:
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
    quoted = [it.but(detail=defused(" ".join(it.detail.split()))) for it in caveats.of_part(part)]
    return f"### {caveats.HEADING}\n\n{caveats.bullets(quoted, CAVEATS_BYTES)}" if quoted else ""


def _experiments(numbers: tuple[int, ...]) -> str:
    if not numbers:
        return ""
    rest = len(numbers) - EXPERIMENTS_NAMED
    named = ", ".join(map(str, numbers[:EXPERIMENTS_NAMED])) + (f" and {rest:,} more" if rest > 0 else "")
    return f"It holds experiment{'s' if numbers[1:] else ''} {named}."


def _score(alone: Measurement) -> str:
    if alone.score is None:
        return ""
    interval = " (interval {:.4f} to {:.4f})".format(*alone.interval) if alone.interval else ""
    return f"Score **{alone.score:.4f}**{interval}; below 1 is better."


def _quoted(text: str) -> str:
    return code(defused(" ".join(text.split())), 4_000)
