"""Reading the criteria out of a rubric."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from autoresearch_action.source.text import clip
from autoresearch_action.verdict import Criterion

MAX_CRITERIA = 12
MAX_NAME = 80
SLACK = Decimal("0.001")  # so that thirds can be written as 0.333
EXAMPLE = "`### Clarity (weight: 0.4)`"

_UNSPACED = re.compile(r"^ {0,3}#+", re.MULTILINE)  # so that `###Name` is a heading too
_WEIGHTED = re.compile(r"(.*)\( ?weight ?: ?([^()]*)\)[ #]*", re.IGNORECASE)
_NUMBER = re.compile(r"[01]|[01]?\.[0-9]{1,20}")


class RubricError(ValueError):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def parse_rubric(text: str) -> list[Criterion]:
    """`text` has `\\n` for line ends. The weights that come back sum to 1."""
    weights: dict[str, Decimal] = {}
    for line, heading, described in _sections(text):
        name, weight = _criterion(heading, line)
        if folded(name) in map(folded, weights):
            raise RubricError(f"two criteria are called `{name}`. Rename one.", line)
        if not described:
            raise RubricError(f"`{name}` has no description. Say under it what earns 10, 5 and 1.", line)
        if len(weights) == MAX_CRITERIA:
            raise RubricError(f"there are more than {MAX_CRITERIA} criteria. Merge some.", line)
        weights[name] = weight
    if not weights:
        raise RubricError(f"it has no criteria. Give each a heading like {EXAMPLE}.")
    total = sum(weights.values(), Decimal())
    if abs(total - 1) > SLACK:
        raise RubricError(f"the weights sum to {total}. Make them sum to 1.")
    return [Criterion(name=name, weight=float(weight / total)) for name, weight in weights.items()]


def folded(name: str) -> str:
    """What a criterion is known by, however a person or a model spells it."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _sections(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each third-level heading's line and text, and whether anything stands under it."""
    lines, headings = text.split("\n"), list(_headings(text))
    for (index, level, title), end in zip(headings, [*(it[0] for it in headings[1:]), None], strict=False):
        if level == 3:
            yield index + 1, title, any(line.strip() for line in lines[index + 1 : end])


def _headings(text: str) -> Iterator[tuple[int, int, str]]:
    """The line's index, level and text of each heading of the first three levels."""
    from markdown_it import MarkdownIt  # only judge mode pays for the import

    # With no other rules, neither a `<tag>` nor a `---` in a description can hide or make a heading.
    parser = MarkdownIt("zero").enable(["heading", "fence", "code"])
    for token, inline in pairwise(parser.parse(_UNSPACED.sub(r"\g<0> ", text))):
        if token.type == "heading_open" and token.map:
            index, level, title = token.map[0], len(token.markup), " ".join(inline.content.split())
            if level != 3 and _WEIGHTED.fullmatch(title):
                raise RubricError(f"a criterion's heading starts with three `#`, like {EXAMPLE}.", index + 1)
            if level <= 3:
                yield index, level, title


def _criterion(heading: str, line: int) -> tuple[str, Decimal]:
    match = _WEIGHTED.fullmatch(heading)
    if not match or not match[1].strip():
        raise RubricError(
            f"`{clip(heading, 100)}` is not a name and a weight. Write it like {EXAMPLE}.", line
        )
    name, weight = match[1].strip(), match[2].strip()
    if len(name) > MAX_NAME:
        raise RubricError(f"the name is longer than {MAX_NAME} characters. Shorten it.", line)
    if not _NUMBER.fullmatch(weight) or not 0 < Decimal(weight) <= 1:
        message = f"the weight `{clip(weight, 30)}` must be a number above 0 and at most 1, like `0.4`."
        raise RubricError(message, line)
    return name, Decimal(weight)
