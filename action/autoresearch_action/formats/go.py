"""The output of `go test -bench`."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from autoresearch_action.formats.names import is_rate, suggested_direction
from autoresearch_action.formats.reading import (
    DECIMAL,
    FormatError,
    Reading,
    duration,
    failed,
    lines,
    medians,
    quoted,
    secondary,
    skipped,
)
from autoresearch_action.verdict import Direction

MAX_ROW_CHARACTERS = 4_000_000  # in all the lines that hold results
_NAME = re.compile(r"Benchmark[^a-z\s:]\S*(?<![:,.])")


@dataclass(frozen=True)
class _Row:
    package: str
    name: str
    values: dict[str, str]  # by unit


class _Rows:
    """Go prints a name and a tab, runs the benchmark, then prints the numbers. Logging lands in between."""

    def __init__(self) -> None:
        self.rows: list[_Row] = []
        self._named: list[tuple[str, str]] = []  # all names that began a line, with their packages
        self._waiting = ""  # the name whose numbers come next
        self._running = False  # a tab followed that name, so it is no heading of `-v` and no logging
        self._size = 0

    def add(self, package: str, line: str) -> None:
        words = line.split()
        head = line.partition("\t")[0].split() if "\t" in line else []
        _, found, ending = head[-1].partition("Benchmark") if head else ("", "", "")
        values = _values(words)
        whole = bool(values) and len(words) == 2 * len(values) + 2 and words[0].startswith("Benchmark")
        tabbed = found and _NAME.fullmatch(found + ending)
        if whole or tabbed:
            self._end_running()
            self._waiting, self._running = words[0] if whole else found + ending, True
        elif _NAME.fullmatch(words[0]) and not self._running:
            self._waiting = words[0]
            self._named.append((package, words[0]))
        if whole or "ns/op" in values or (values and self._running and _after_tab(line, values)):
            self._add_row(package, line, values)

    def _add_row(self, package: str, line: str, values: dict[str, str]) -> None:
        if not self._waiting:
            raise FormatError(
                f"The result {quoted(line.strip())} follows no name. Send logging to standard error."
            )
        self._size += len(line) + len(self._waiting)
        if self._size > MAX_ROW_CHARACTERS:
            raise FormatError("The result lines are over 4 MB. Select fewer benchmarks, or lower `-count`.")
        self.rows.append(_Row(package, self._waiting, values))
        self._waiting, self._running = "", False

    def _end_running(self) -> None:
        if self._running:
            raise failed(self._waiting)

    def complete(self) -> list[_Row]:
        """A name needs a result of its own, or one of a sub-benchmark."""
        self._end_running()
        measured = sorted((row.package, row.name) for row in self.rows)
        for package, name in self._named:
            starts = [bisect_left(measured, (package, name + mark)) for mark in ("", "-", "/")]
            nearest = [measured[start] for start in starts if start < len(measured)]
            if not any(
                at == package and f"{full}/".startswith((f"{name}/", f"{name}-")) for at, full in nearest
            ):
                raise failed(name)
        return self.rows


def read(text: str) -> list[Reading]:
    found = _Rows()
    directions: dict[str, Direction] = {}
    package = ""
    for line in lines(text):
        match line.split():
            case ["pkg:", package]:
                pass
            case ["Unit", unit, *facts] if "better=higher" in facts or "better=lower" in facts:
                directions[unit] = "higher" if "better=higher" in facts else "lower"
            case ["FAIL" | "panic:", *_] | ["---", "FAIL:", *_] | [_, "---", "FAIL:", *_]:
                raise FormatError(f"`go test` reports a failure: {quoted(line.strip())}.")
            case [*_, "---", "SKIP:", name] | ["---", "SKIP:", name, *_] if name.startswith("Benchmark"):
                raise skipped(name)
            case [_, *_]:
                found.add(package, line)
    rows = found.complete()
    names = _stable_names({(row.package, row.name) for row in rows})
    return medians(
        [each for row in rows for each in _readings(names[row.package, row.name], row, directions)]
    )


def _values(words: list[str]) -> dict[str, str]:
    """The numbers that end a line, by unit, if a count of iterations comes before them."""
    start = len(words)
    while start > 2 and re.fullmatch(DECIMAL, words[start - 2]) and not words[start - 1].isdigit():
        start -= 2
    counted = words[start - 1][-1].isdigit()
    return dict(zip(words[start + 1 :: 2], words[start::2], strict=True)) if counted else {}


def _after_tab(line: str, values: dict[str, str]) -> bool:
    """Go puts a tab between the count and each figure, which logging that ends in numbers does not."""
    return line.split("\t")[-len(values) :][0].split()[1:] == list(values)[:1]


def _readings(name: str, row: _Row, directions: dict[str, Direction]) -> list[Reading]:
    others = [
        _with_direction(secondary(name, value, unit), directions.get(unit))
        for unit, value in row.values.items()
        if unit != "ns/op"
    ]
    if "ns/op" in row.values:
        return [duration(name, row.values["ns/op"], "ns"), *others]
    return [replace(others[0], scored=True), *others[1:]]


def _with_direction(reading: Reading, stated: Direction | None) -> Reading:
    direction = stated or (suggested_direction(reading.unit) if is_rate(reading.unit) else None)
    return replace(reading, direction=direction, direction_known=True) if direction else reading


def _stable_names(benchmarks: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Names that do not depend on the number of cores.

    Go appends `-N` on N cores and nothing on one, so `size-8` may or may not carry that suffix. Trailing
    numbers are therefore kept only as far as they tell benchmarks apart.
    """
    families = defaultdict(list)
    for package, name in benchmarks:
        parts = name.split("-")
        while parts[-1].isdigit():
            parts.pop()
        families[package, "-".join(parts)].append(name)
    short: dict[tuple[str, str], str] = {}
    for (package, stem), members in families.items():
        endings = [name.removeprefix(stem).split("-") for name in members]
        while all(endings) and len({ending[-1] for ending in endings}) == 1:
            for ending in endings:
                ending.pop()
        short |= {(package, name): stem + "-".join(end) for name, end in zip(members, endings, strict=True)}
    uses = Counter(short.values())
    return {key: name if uses[name] == 1 else f"{key[0]}.{name}" for key, name in short.items()}
