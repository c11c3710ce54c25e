"""Whether two sides returned the same thing."""

import ast
import io
import json
import math
import re
from collections.abc import Callable
from typing import Any

from autoresearch_action.source.git import escaped

FLOAT = re.compile(rb"(?<![\w.])(-?\d+(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]\d+))(?![\w.])")
MAX_PARSED = 4 << 20
MAX_LITERAL = 200_000
SHOWN = 120


def value_difference(base: Any, candidate: Any, tolerance: float, where: str = "") -> str | None:
    """Where two JSON values differ, in words. The order of keys does not count."""
    if isinstance(base, dict) and isinstance(candidate, dict):
        # An object may gain attributes; a mapping may not gain keys.
        gained = set() if where.endswith("['$object']") else candidate.keys() - base.keys()
        if odd := (base.keys() - candidate.keys()) or gained:
            return f"only one side has the key {where}[{_shown(min(odd, key=str))}]"
        parts = (
            value_difference(base[key], candidate[key], tolerance, f"{where}[{_shown(key)}]") for key in base
        )
        return next(filter(None, parts), None)
    if isinstance(base, list | tuple) and isinstance(candidate, list | tuple) and len(base) == len(candidate):
        pairs = ((index, a, b) for index, (a, b) in enumerate(zip(base, candidate, strict=True)) if a != b)
        return next(
            filter(None, (value_difference(a, b, tolerance, f"{where}[{i}]") for i, a, b in pairs)), None
        )
    if base == candidate or _close(base, candidate, tolerance):
        return None
    place = f"at {where} " if where else ""
    hint = _tolerance_hint(tolerance) if {type(base), type(candidate)} == {float} else ""
    return f"{place}the baseline has {_shown(base)} and the candidate {_shown(candidate)}{hint}"


def result_difference(base: bytes, candidate: bytes, tolerance: float) -> str | None:
    """For what the benchmark plugin has made of a return value."""
    if base == candidate:
        return None
    try:
        return value_difference(json.loads(base), json.loads(candidate), tolerance)
    except (ValueError, RecursionError):
        return "the candidate's result cannot be read"


def text_difference(base: bytes, candidate: bytes, tolerance: float) -> str | None:
    """For standard output, which may be a document or lines with numbers and printed dictionaries."""
    if base == candidate or _same_value(json.loads, MAX_PARSED, base, candidate, tolerance):
        return None
    if (count := base.count(b"\n")) != candidate.count(b"\n"):
        other = candidate.count(b"\n")
        return f"the baseline prints {count} lines and the candidate {other}"
    for number, (a, b) in enumerate(
        zip(io.BytesIO(base + b"\n"), io.BytesIO(candidate + b"\n"), strict=True), 1
    ):
        if a != b and not _same_line(a, b, tolerance):
            texts = [_shown(line.decode(errors="replace").rstrip("\n")) for line in (a, b)]
            hint = _tolerance_hint(tolerance) if FLOAT.split(a)[::2] == FLOAT.split(b)[::2] else ""
            return f"on line {number} the baseline prints {texts[0]} and the candidate {texts[1]}{hint}"
    return None


def _tolerance_hint(tolerance: float) -> str:
    return f", further apart than the config's `float_tolerance` of {tolerance:g}"


def _same_line(base: bytes, candidate: bytes, tolerance: float) -> bool:
    ours, theirs = FLOAT.split(base), FLOAT.split(candidate)
    if ours[::2] == theirs[::2]:
        return all(
            _close(float(a), float(b), tolerance) for a, b in zip(ours[1::2], theirs[1::2], strict=True)
        )
    return _same_value(json.loads, MAX_PARSED, base, candidate, tolerance) or _same_value(
        lambda line: ast.literal_eval(line.decode().strip()), MAX_LITERAL, base, candidate, tolerance
    )


def _same_value(
    parse: Callable[[bytes], Any], limit: int, base: bytes, candidate: bytes, tolerance: float
) -> bool:
    if max(len(base), len(candidate)) > limit:
        return False
    try:
        return value_difference(parse(base), parse(candidate), tolerance) is None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False


def _close(base: object, candidate: object, tolerance: float) -> bool:
    """Whole numbers must be equal. Against an exact zero, the tolerance is absolute."""
    if not (isinstance(base, int | float) and isinstance(candidate, int | float)):
        return False
    if float not in (type(base), type(candidate)):
        return False
    try:
        near_zero = tolerance if 0 in (base, candidate) else 0.0
        both_nan = math.isnan(base) and math.isnan(candidate)
        return both_nan or math.isclose(base, candidate, rel_tol=tolerance, abs_tol=near_zero)
    except OverflowError:
        return False


def _shown(value: object) -> str:
    text = repr(value)
    return escaped(text if len(text) <= SHOWN else f"{text[:SHOWN]}…")
