"""Numbers that a script prints itself: the `number` and `metric` formats."""

import re
from collections.abc import Iterator

from autoresearch_action.formats.names import is_rounded
from autoresearch_action.formats.reading import DECIMAL, FormatError, Reading, lines, printed, quoted

MAX_LINE = 100_000  # characters, of a line that has a marker

# The end of a word such as SYMMETRIC is no marker.
_MARKER = re.compile(
    r"(?<!SYM)(?<!GEO)(?<!ISO)(?<!BIO)(?<!PARA)(?<!VOLU)(?<!TELE)(?<!_)METRICS?(?![A-Za-z])"
    r"|(?<![A-Za-z_/-])(?i:metric)(?=[\s:\]])"
)
_ECHOED = re.compile(r"""\b(echo|printf?|println)[ (]+(-\w+ )?f?["']?$""")  # as `make` shows a command
_PROSE = re.compile(r"[a-z] +$")
_NAME = r"[\w./@%-]++"
_PAIR = re.compile(rf"({_NAME})(?:\s*+[=:]\s*+|\s++)({DECIMAL})(?:[,;]?\s++|[,;]?$|[,;](?=[^\W\d]))")
_ASSIGNED = re.compile(rf"({_NAME})\s*+[=:]\s*+(.*)")
_RESULT_LIKE = re.compile(r"""[^=]{0,80}=|\W*+[\w./@%-]++["')\]]?[\s:,]++[-+.]?\d|\W*+\d""")


def read_number(text: str, name: str, *, rounded: bool) -> list[Reading]:
    last = text.rstrip().rpartition("\n")[2].strip()
    return [printed(name, last, rounded=rounded, called="the last line")] if last else []


def read_metrics(text: str) -> list[Reading]:
    readings = []
    for line in lines(text):
        for _, pairs in _results(line):
            if not pairs:
                raise FormatError(
                    f"{quoted(line.strip())} is not of the form `METRIC name=value`. Print each result so, "
                    "on a line of its own, with no space in the name. If this is no result, reword it."
                )
            readings += [printed(name, value, rounded=is_rounded(name)) for name, value in pairs]
    return readings


def without_metrics(line: str) -> str:
    """What stands before the line's first result."""
    return line[: next((start for start, _ in _results(line)), None)]


def _results(line: str) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Where each result starts, with its names and values. It has none if it cannot be read for certain."""
    markers = list(_MARKER.finditer(line))
    if markers and len(line) > MAX_LINE:
        yield markers[0].start(), []
        return
    # In `METRIC metric 1` and `METRIC METRIC=1`, the second is a name.
    markers = [
        marker
        for before, marker in zip([None, *markers], markers, strict=False)
        if not before or line[before.end() : marker.start()].strip(" \t:")
    ]
    ends = [*(marker.start() for marker in markers[1:]), len(line)]
    for marker, end in zip(markers, ends, strict=False):
        before, after = line[max(0, marker.start() - 40) : marker.start()], line[marker.end() : end]
        if not _ECHOED.search(before):
            read = _upper_case if marker[0].isupper() else _lower_case
            first = marker[0] == "METRIC" and not before.strip()
            if (pairs := read(before, after.rstrip(" \t|"))) is not None or (first and after[:1].isspace()):
                yield marker.start(), pairs or []


def _upper_case(before: str, after: str) -> list[tuple[str, str]] | None:
    """None for prose."""
    body = after.lstrip(" \t:]")
    if body != after:
        if pairs := _pairs(body):
            return pairs
        assigned = _ASSIGNED.fullmatch(body)
        if assigned and "=" not in assigned[2] and ("=" in body or not _PROSE.search(before)):
            return [(assigned[1], assigned[2])]
        if body.count("=") > 1 and all(re.fullmatch(rf"{_NAME}=[^=]*", word) for word in body.split()):
            return [(word.partition("=")[0], word.partition("=")[2]) for word in body.split()]
    elif after.startswith("_") and before.strip():
        return None  # a variable
    return [] if _RESULT_LIKE.match(after) else None


def _lower_case(before: str, after: str) -> list[tuple[str, str]] | None:
    """The word is common in logs, so it takes a name and a number to make a result of it."""
    body = after.lstrip(" \t:]")
    pairs = _pairs(body)
    if _PROSE.search(before):
        return [] if pairs and "=" in body else None
    if pairs:
        return None if pairs[0][0] in ("is", "was", "of") else pairs
    return [] if re.match(rf"{_NAME}\s*=\s*[-+.]?\d|{_NAME}:?\s+[\d.]+ ?[nuµm]?s$", body) else None


def _pairs(body: str) -> list[tuple[str, str]]:
    """Nothing unless all of it is names with numbers. Only a single pair may do without `=` or `:`."""
    found = []
    position = 0
    while pair := _PAIR.match(body, position):
        found.append(pair)
        position = pair.end()
    loose = len(found) > 1 and not all(re.search("[=:]", pair[0]) for pair in found)
    return [] if position < len(body) or loose else [(pair[1], pair[2]) for pair in found]
