"""Turns what a benchmark returns, and what it is given, into JSON for the engine."""

from __future__ import annotations

import collections
import datetime
import enum
import hashlib
import io
import itertools
import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from typing import Any

MAX_ITEMS = 1_000_000  # an iterator that has more, or takes longer, counts as endless
MAX_SECONDS = 20
ENDLESS_ITEMS = 1000  # how much of such an iterator is compared
MAX_DEPTH = 40
MAX_OBJECTS = 20_000
MAX_TEXT = 4 << 20
ARRAY_BLOCKS = 1024
SCALARS = (type(None), bool, int, float, str)
CONTAINERS = (
    *(list, tuple, set, frozenset, collections.deque),
    *(dict, collections.Counter, collections.OrderedDict, collections.defaultdict),
)
HOOKS = {"__getattr__", "__getattribute__", "__getitem__", "__iter__", "__len__", "__str__", "__eq__"}
ADDRESS = re.compile(r"0x[0-9a-f]{6,}")


class Reading:
    """How far iterators are read, for the benchmark at hand."""

    items = MAX_ITEMS
    met_endless = False


def limit_iterators(*, endless: bool) -> None:
    Reading.items, Reading.met_endless = ENDLESS_ITEMS if endless else MAX_ITEMS, False


def evaluate(value: object) -> str:
    """The value, read to the last item and property, as JSON."""
    unfold = Unfolder()
    try:
        text = json.dumps(value, default=unfold.walk)
    except (TypeError, ValueError, RecursionError):  # keys that are tuples, cycles, huge integers
        text = json.dumps(unfold.walk(value))
    if len(text) <= MAX_TEXT:
        return text
    rounded = json.loads(text, parse_float=lambda digits: f"{float(digits):.6g}")
    return json.dumps(_digest(json.dumps(rounded, sort_keys=True).encode()))


def _digest(data: bytes | bytearray | memoryview) -> dict[str, str]:
    return {"$sha256": hashlib.sha256(data).hexdigest()}


class Unfolder:
    """Reads any object through its public face, so that its private parts are free to change."""

    def __init__(self) -> None:
        self.path: list[int] = []
        self.objects = 0

    def walk(self, value: Any) -> Any:
        if isinstance(value, SCALARS):
            return hex(value) if isinstance(value, int) and value.bit_length() > 4096 else value
        if id(value) in self.path or len(self.path) > MAX_DEPTH:
            return "$deeper"
        self.path.append(id(value))
        try:
            return self._unfold(value)
        except Exception as error:  # the other side's must then be unreadable in the same way
            return {"$unreadable": type(error).__name__}
        finally:
            self.path.pop()

    def _unfold(self, value: Any) -> Any:
        if isinstance(value, (bytes, bytearray, memoryview)):
            return _digest(bytes(value))
        if isinstance(value, (type, enum.Enum, datetime.date, datetime.time, datetime.timedelta)):
            return str(value)
        if isinstance(value, Mapping):
            return {self._key(key): self.walk(item) for key, item in value.items()}
        if isinstance(value, Set):
            return {"$set": sorted((self.walk(item) for item in value), key=json.dumps)}
        if hasattr(type(value), "__array__"):
            return self._array((value.detach() if hasattr(value, "requires_grad") else value).__array__())
        if isinstance(value, (io.StringIO, io.BytesIO)):
            return self.walk(value.getvalue())
        if isinstance(value, Iterable):
            return self._items(value)
        return self._object(value)

    def _items(self, iterable: Iterable[Any]) -> list[Any]:
        if isinstance(iterable, Sized):
            return [self.walk(item) for item in itertools.islice(iterable, MAX_ITEMS)]
        iterator = iter(iterable)
        items = [self.walk(item) for item in itertools.islice(iterator, ENDLESS_ITEMS)]
        deadline, full = None, ENDLESS_ITEMS
        while len(items) == full:
            deadline = deadline or time.thread_time() + MAX_SECONDS
            if full >= Reading.items or time.thread_time() > deadline:
                Reading.met_endless = True
                return items[:ENDLESS_ITEMS]
            items += map(self.walk, itertools.islice(iterator, ENDLESS_ITEMS))
            full += ENDLESS_ITEMS
        return items

    def _key(self, key: object) -> str:
        plain = self.walk(key)
        return plain if isinstance(plain, str) else json.dumps(plain)

    def _array(self, array: Any) -> Any:
        if array.size <= ARRAY_BLOCKS or array.dtype.kind == "O":
            return self.walk(array.tolist())
        if array.dtype.kind not in "fc":
            return [
                array.shape,
                _digest((array.astype("i8") if array.dtype.kind in "iu" else array).tobytes()),
            ]
        flat, size = array.ravel(), array.size // ARRAY_BLOCKS
        blocks = flat[: size * ARRAY_BLOCKS].reshape(ARRAY_BLOCKS, size)
        parts = (blocks[:, 0], abs(blocks).sum(axis=1), flat[size * ARRAY_BLOCKS :])
        return [array.shape, *(self.walk(part.tolist()) for part in parts)]

    def _object(self, value: Any) -> Any:
        self.objects += 1
        if self.objects > MAX_OBJECTS:
            return "$deeper"
        if isinstance(value, complex):
            return [value.real, value.imag]
        fields = {}
        if any("__str__" in vars(owner) for owner in type(value).__mro__[:-1]):
            fields["$text"] = ADDRESS.sub("0x", str(value))
        # The text of a path or a decimal says all, and their properties lead on without end.
        if not fields or type(value).__module__.partition(".")[0] not in ("pathlib", "decimal", "uuid"):
            fields.update(self._fields(value))
        return {"$object": fields}

    def _fields(self, value: object) -> Iterator[tuple[str, Any]]:
        # Not `dir(value)`, which the class can answer as it likes.
        for name in sorted({*_class_fields(type(value)), *getattr(value, "__dict__", ())}):
            if not name.startswith("_"):
                try:
                    field = getattr(value, name)
                except Exception as error:
                    field = {"$raised": type(error).__name__}
                if not callable(field):
                    yield name, self.walk(field)


_CLASS_FIELDS: dict[type, list[str]] = {}


def _class_fields(kind: type) -> list[str]:
    if kind not in _CLASS_FIELDS:
        members = [item for owner in kind.__mro__ for item in vars(owner).items()]
        _CLASS_FIELDS[kind] = [name for name, member in members if name[:1] != "_" and not callable(member)]
    return _CLASS_FIELDS[kind]


def deferred_parts(value: object) -> list[str]:
    """Names for whatever in the value could put off work until it is read."""
    found: set[str] = set()
    seen: set[int] = set()
    waiting = [value]
    while waiting and len(seen) < MAX_OBJECTS:
        item = waiting.pop()
        kind = type(item)
        if kind in SCALARS or id(item) in seen:
            continue
        seen.add(id(item))
        if kind in CONTAINERS and isinstance(item, Iterable):
            waiting.extend(item.values() if isinstance(item, dict) else item)
        elif isinstance(item, io.IOBase) and item.closed:
            continue
        elif isinstance(item, Iterator):
            found.add("iterator")
        else:
            found.update(_hooks(kind))
            waiting.extend(v for k, v in getattr(item, "__dict__", {}).items() if not k.startswith("_"))
    return sorted(found)


def _hooks(kind: type) -> Iterator[str]:
    for owner in kind.__mro__[:-1]:
        for name, member in vars(owner).items():
            computed = hasattr(member, "__get__") and not callable(member) and not name.startswith("_")
            if name in HOOKS or (computed and type(member).__name__ != "member_descriptor"):
                yield f"{kind.__name__}.{name}"


def literal(value: Any) -> Any:
    """Plain data as JSON that keeps its types. Anything else is a TypeError."""
    kind = type(value)
    if kind in SCALARS:
        return value
    if kind in (list, tuple, set, frozenset):
        return [kind.__name__, [literal(item) for item in value]]
    if kind is dict:
        return ["dict", [literal(pair) for pair in value.items()]]
    if kind in (bytes, bytearray):
        return [kind.__name__, value.decode("latin-1")]
    if kind is datetime.timedelta:
        return ["timedelta", [value.days, value.seconds, value.microseconds]]
    utc = datetime.timezone.utc  # noqa: UP017 - `UTC` is new in Python 3.11
    if kind is datetime.date or (kind is datetime.datetime and value.tzinfo in (None, utc)):
        return [kind.__name__, value.isoformat()]
    raise TypeError(kind)
