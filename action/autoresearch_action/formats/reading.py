"""One number from one launch, and what every format needs in order to make one."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from autoresearch_action.formats.names import is_rounded
from autoresearch_action.verdict import Direction

SECONDS = {
    "ps": 1e-12,
    "ns": 1e-9,
    "us": 1e-6,
    "\N{MICRO SIGN}s": 1e-6,
    "\N{GREEK SMALL LETTER MU}s": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
    "min": 60.0,
    "hr": 3600.0,
    "day": 86400.0,
}
MAX_LINES = 200_000
DECIMAL = r"[-+]?(?ai:(?:\d++(?:\.\d*+)?|\.\d++)(?:e[-+]?\d++)?|nan|infinity|inf)"


class FormatError(Exception):
    """The output holds no result that can be trusted. The message is for users."""


@dataclass(frozen=True)
class Reading:
    """`samples` counts the repetitions that `value` is the median of. Both sides should report as many."""

    name: str
    value: float
    unit: str = ""
    direction: Direction = "lower"
    scored: bool = True
    samples: int = 1
    step: float = 0.0  # the size of the last printed digit, in `unit`; 0 if nothing was rounded away
    direction_known: bool = field(default=False, compare=False)  # the format says which way is better
    problem: str = ""  # why it has no value; `read_results` returns no such reading


def quoted(value: object) -> str:
    """The tool's text, short and on one line, for a message."""
    text = "".join(char if char.isprintable() else " " for char in str(value)[:121])
    return f"`{text[:120]}…`" if len(text) > 120 else f"`{text}`"


def lines(text: str) -> list[str]:
    found = text.split("\n", MAX_LINES)
    if len(found) > MAX_LINES and found[-1]:
        raise FormatError(f"The output has over {MAX_LINES:,} lines. Send the logging to standard error.")
    return found


def number(name: str, value: object) -> float:
    text = str(value).lower()
    if not re.fullmatch(DECIMAL, text):
        advice = "Write it like 1234.5, with no comma, unit or other text."
        raise FormatError(f"{quoted(name)} is {quoted(value)}, which is not a number. {advice}")
    if not math.isfinite(float(text)):
        raise FormatError(f"{quoted(name)} is {quoted(value)}, which is not a finite number.")
    return float(text)


def printed(name: str, value: str, *, rounded: bool, called: str = "") -> Reading:
    """A number from text. If it is none, that only matters once it is known to be scored."""
    try:
        return Reading(name, number(called or name, value), step=_step(value, rounded))
    except FormatError as error:
        return Reading(name, math.nan, problem=str(error))


def _step(value: str, rounded: bool) -> float:
    digits, _, exponent = value.lower().partition("e")
    decimals = len(digits.partition(".")[2])
    if not decimals and not exponent:
        return float(rounded)
    return float(f"0.{'0' * (decimals - 1)}1e{exponent or 0}" if decimals else f"1e{exponent}")


def duration(name: str, value: object, unit: str) -> Reading:
    """`value` is text as a tool printed it, or a number at full precision."""
    amount = number(name, value)
    if amount < 0:
        raise FormatError(f"{quoted(name)} took a negative time.")
    step = _step(value, rounded=True) if isinstance(value, str) else 0.0
    seconds = seconds_in(name, unit)
    return Reading(name, amount * seconds, "s", step=step * seconds, direction_known=True)


def seconds_in(name: str, unit: str) -> float:
    if unit not in SECONDS:
        raise FormatError(f"{quoted(name)} is in {quoted(unit)}, which is not a known unit of time.")
    return SECONDS[unit]


def secondary(name: str, value: object, unit: str) -> Reading:
    """A figure beside the benchmark's main one, such as its allocations."""
    reading = printed(f"{name} {unit}", str(value), rounded=is_rounded(unit))
    return replace(reading, unit=unit, scored=False, step=reading.step if isinstance(value, str) else 0.0)


def medians(readings: Sequence[Reading]) -> list[Reading]:
    """One reading for each name, for formats in which a repeated name is a repetition."""
    groups: dict[str, list[Reading]] = {}
    for reading in readings:
        groups.setdefault(reading.name, []).append(reading)
    return [
        replace(
            group[0],
            value=statistics.median(reading.value for reading in group),
            samples=len(group),
            step=max(reading.step for reading in group),
            problem=max(reading.problem for reading in group),
        )
        for group in groups.values()
    ]


def skipped(name: str) -> FormatError:
    return FormatError(
        f"{quoted(name)} was skipped, so a commit could slow it unseen. Run it, or deselect it in `run`."
    )


def failed(name: str, detail: object = "") -> FormatError:
    return FormatError(
        f"{quoted(name)} failed" + (f": {quoted(detail)}." if detail else " and has no result.")
    )
