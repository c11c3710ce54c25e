"""A job's `if:`, evaluated when only some of its values are known."""

import json
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that is only known to equal itself, and perhaps to count as true or as false."""

    truth: bool | None = None


Operand = str | float | bool | None | Unknown | list[str]
Lookup = Callable[[str], Operand]  # by the dotted name in lower case

_TOKEN = re.compile(r"'(?:[^']|'')*'|-?\d[\w.]*|[A-Za-z_][\w-]*|&&|\|\||[=!<>]=|\S")
_LITERALS: dict[str, Operand] = {"true": True, "false": False, "null": None}
_STATUS = {"success", "always", "cancelled", "failure"}
_SEARCHES: dict[str, Callable[[str, str], bool]] = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "contains": operator.contains,
}


def expression_of(condition: str) -> str | None:
    """None if there is anything around `${{ }}`, even a line break: that makes text, which is always true."""
    if "${{" not in condition:
        return condition.strip()
    whole = condition.startswith("${{") and condition.endswith("}}") and condition.count("${{") == 1
    return condition[3:-2].strip() if whole else None


def may_hold(condition: str, lookup: Lookup, *, after_skipped: bool) -> bool:
    """False only if the job is certain to be skipped. `after_skipped` says that one which it needs is."""
    expression = expression_of(condition)
    if expression is None:
        return True
    reader = _Reader(expression or "success()", lookup, after_skipped)
    try:
        value = reader.whole()
    except (ValueError, IndexError, RecursionError):
        return True
    return _truth(value) is not False and (reader.asks_status or not after_skipped)


class _Reader:
    def __init__(self, expression: str, lookup: Lookup, after_skipped: bool) -> None:
        self._tokens: list[str] = _TOKEN.findall(expression)[::-1]
        self._lookup = lookup
        self._after_skipped = after_skipped
        self.asks_status = False

    def whole(self) -> Operand:
        value = self._either()
        if self._tokens:
            raise ValueError(self._tokens[-1])
        return value

    def _take(self, *tokens: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in tokens else None

    def _until(self, closing: str) -> list[Operand]:
        values = []
        while not self._take(closing):
            values.append(self._either())
            self._take(",")
        return values

    def _either(self) -> Operand:
        value = self._both()
        while self._take("||"):
            value = _first_that_is(True, value, self._both())
        return value

    def _both(self) -> Operand:
        value = self._equality()
        while self._take("&&"):
            value = _first_that_is(False, value, self._equality())
        return value

    def _equality(self) -> Operand:
        value = self._ordering()
        while sign := self._take("==", "!="):
            same = _equal(value, self._ordering())
            value = same if sign == "==" else _negated(same)
        return value

    def _ordering(self) -> Operand:
        value = self._term()
        while self._take("<", "<=", ">", ">="):
            self._term()
            value = Unknown()
        return value

    def _term(self) -> Operand:
        token = self._tokens.pop()
        if token == "!":
            return _negated(self._term())
        if token.startswith("'") and len(token) > 1:
            return token[1:-1].replace("''", "'")
        if token == "(":
            [value] = self._until(")")
        elif not token[0].isalpha():
            return float(token)
        elif token in _LITERALS:
            return _LITERALS[token]
        elif self._take("("):
            value = self._call(token.lower(), self._until(")"))
        else:
            keys = self._keys()
            return Unknown() if "*" in keys else self._lookup(".".join([token, *keys]).lower())
        return Unknown() if self._keys() else value

    def _keys(self) -> list[str]:
        keys = []
        while sign := self._take(".", "["):
            [key] = [self._tokens.pop()] if sign == "." else [self._take("*") or self._either()]
            if sign == "[" and not self._take("]"):
                raise ValueError(sign)
            keys.append(key if isinstance(key, str) else "*")
        return keys

    def _call(self, name: str, arguments: list[Operand]) -> Operand:
        self.asks_status |= name in _STATUS
        match name, arguments:
            case "success", [] if self._after_skipped:
                return False
            case _, [str() | None as text, str(part)] if name in _SEARCHES:
                return _SEARCHES[name]((text or "").lower(), part.lower())
            case "contains", [list(items), str(item)]:
                return item.lower() in map(str.lower, items)
            case "fromjson", [str(text)]:
                found = json.loads(text)
                if isinstance(found, list) and all(isinstance(it, str) for it in found):
                    return found
            case "format", [str(text), str(first)] if not re.search("[{}]", text.replace("{0}", "")):
                return text.replace("{0}", first)
        return Unknown()


def _truth(value: Operand) -> bool | None:
    return value.truth if isinstance(value, Unknown) else isinstance(value, list) or bool(value)


def _negated(value: Operand) -> Operand:
    truth = _truth(value)
    return Unknown() if truth is None else not truth


def _first_that_is(decisive: bool, left: Operand, right: Operand) -> Operand:
    """`||` and `&&` give one of their operands."""
    if _truth(left) is None:
        return Unknown(decisive if _truth(right) is decisive else None)
    return left if _truth(left) is decisive else right


def _equal(left: Operand, right: Operand) -> Operand:
    if isinstance(left, str) and isinstance(right, str):
        return left.lower() == right.lower()
    if isinstance(left, Unknown | list) or isinstance(right, Unknown | list):
        if None in (left, right) and True in (_truth(left), _truth(right)):
            return False
        return True if left is right else Unknown()
    return _number(left) == _number(right)


def _number(value: str | float | None) -> float:
    """Values of different types are compared as numbers."""
    try:
        return float(value or 0)
    except ValueError:
        return float("nan")
