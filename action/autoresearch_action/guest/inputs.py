"""What a benchmark's call does to the objects that it is given, and how to undo it.

They are put back in place and not copied, so that whatever refers to them, or compares them with `is`, holds.
"""

from __future__ import annotations

import array
import collections
import contextlib
import gc
import io
import operator
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

MAX_OBJECTS = 100_000
ATOMS = {type(None), bool, int, float, complex, str, bytes}
# Through these, everything in the process could be reached.
BOUNDARY = (type, types.ModuleType, types.CodeType, types.FrameType)
FOREIGN = ("_pytest", "pluggy", "logging", "threading", "asyncio", "weakref", "autoresearch_guest")
MISSING = object()
# From the least to the most: nothing; something was added or replaced, as by a cache or a counter; data was
# moved or removed; something was used up that cannot be put back.
CHANGES = ("", "state", "data", "spent")

Saved = tuple[Callable[[], str], Callable[[], object]]  # says what has changed, and undoes it


class SavedInputs:
    def __init__(self, roots: Iterable[object]) -> None:
        self._saved = [saved for item in _reachable(roots) for saved in _save(item)]
        self._narrowed = False

    def change(self) -> str:
        """What the first call did. From now on, only the objects that it changed are looked after."""
        found = [(saved[0](), saved) for saved in self._saved]
        self._saved, self._narrowed = [saved for change, saved in found if change], True
        return max((change for change, _ in found), key=CHANGES.index, default="")

    def restore(self) -> None:
        if not self._narrowed:
            self.change()
        for _, undo in self._saved:
            undo()


def _reachable(roots: Iterable[object]) -> Iterator[Any]:
    """The nearest first, so that the limit cuts off what is least likely to be the input."""
    seen: dict[int, object] = {}
    waiting = collections.deque(roots)
    while waiting and len(seen) < MAX_OBJECTS:
        item = waiting.popleft()
        kind = type(item)
        if kind in ATOMS or id(item) in seen or issubclass(kind, BOUNDARY):
            continue
        if str(getattr(kind, "__module__", "")).partition(".")[0] in FOREIGN:
            continue
        seen[id(item)] = item
        yield item
        if isinstance(item, types.FunctionType):
            waiting.extend([*(item.__closure__ or ()), item.__defaults__])
        elif kind is not types.GeneratorType:
            if kind.__dictoffset__:
                with contextlib.suppress(AttributeError, TypeError):
                    waiting.append(object.__getattribute__(item, "__dict__"))
            inner = gc.get_referents(item)
            waiting.extend(() if ATOMS.issuperset(map(type, inner)) else inner)


def _save(item: Any) -> Iterator[Saved]:
    kind = type(item)
    if issubclass(kind, (list, collections.deque)):
        yield _sequence(item, list if issubclass(kind, list) else collections.deque)
    elif issubclass(kind, dict):
        yield _mapping(item, collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict)
    elif issubclass(kind, set):
        yield _set(item)
    elif kind is types.CellType:
        yield _attribute(item, types.CellType.__dict__["cell_contents"])
    elif issubclass(kind, (bytearray, array.array)) or (kind.__module__, kind.__name__) == (
        "numpy",
        "ndarray",
    ):
        yield _buffer(item)
    elif issubclass(kind, io.IOBase):
        with contextlib.suppress(OSError, ValueError):
            yield _stream(item)
    elif kind is types.GeneratorType or (hasattr(kind, "__next__") and hasattr(kind, "__length_hint__")):
        yield _iterator(item)
    for owner in kind.__mro__:
        if "__slots__" in vars(owner):
            members = (m for m in vars(owner).values() if type(m) is types.MemberDescriptorType)
            yield from (_attribute(item, member) for member in members)


def _sequence(item: Any, base: Any) -> Saved:
    before = list(base.__iter__(item))

    def change() -> str:
        if base.__len__(item) < len(before) or not all(map(operator.is_, before, base.__iter__(item))):
            return "data"
        return "state" if base.__len__(item) > len(before) else ""

    def undo() -> None:
        base.clear(item)
        base.extend(item, before)

    return change, undo


def _mapping(item: Any, base: Any) -> Saved:
    before = list(base.items(item))

    def change() -> str:
        if len(before) == dict.__len__(item) and all(dict.get(item, k, MISSING) is v for k, v in before):
            return ""
        return "state" if all(dict.__contains__(item, key) for key, _ in before) else "data"

    def undo() -> None:
        base.clear(item)
        for key, value in before:
            base.__setitem__(item, key, value)

    return change, undo


def _set(item: Any) -> Saved:
    before = set(item)

    def undo() -> None:
        set.clear(item)
        set.update(item, before)

    return lambda: "" if before == item else "state" if before < item else "data", undo


def _attribute(item: Any, member: Any) -> Saved:
    def value() -> object:
        try:
            return member.__get__(item)
        except (AttributeError, ValueError):
            return MISSING

    before = value()

    def undo() -> None:
        if before is not MISSING:
            member.__set__(item, before)
        elif value() is not MISSING:
            member.__delete__(item)

    return lambda: "" if value() is before else "state", undo


def _buffer(item: Any) -> Saved:
    is_array = hasattr(item, "ndim")
    before = item.copy() if is_array else item[:]
    raw = operator.methodcaller("tobytes") if is_array else bytes
    place = ... if is_array else slice(None)
    return lambda: "" if raw(before) == raw(item) else "data", lambda: item.__setitem__(place, before)


def _stream(item: Any) -> Saved:
    """One that is only written to may grow, as a list of results may."""
    position = item.tell()
    is_input = item.readable() and item.seek(0, io.SEEK_END) > position
    item.seek(position)

    def change() -> str:
        try:
            return "data" if is_input and item.tell() != position else ""
        except OSError:  # a text file refuses while it is being iterated over
            return "data"
        except ValueError:
            return "spent"

    return change, lambda: item.closed or item.seek(position)


def _iterator(item: Any) -> Saved:
    def has_more() -> bool:
        return item.gi_frame is not None if type(item) is types.GeneratorType else item.__length_hint__() > 0

    had_more = has_more()
    return lambda: "spent" if had_more and not has_more() else "", lambda: None
