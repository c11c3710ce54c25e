"""The output of `cargo bench` with Criterion."""

import re
from collections import Counter
from dataclasses import replace

from autoresearch_action.formats.reading import FormatError, Reading, duration, failed, lines, quoted

_ESTIMATE = re.compile(r"\s*\[\S+ \S+ (\S+) (\S+) \S+ \S+\]\s*")
_DAMAGED = re.compile(r"time:\s+\[[\d.]+ [^\s\d]+ ")
_STARTED = re.compile(r"Benchmarking (.+): Warming up for ")
_LIBTEST = re.compile(r"test .+ \.\.\. bench: ")


def read(text: str) -> list[Reading]:
    """Only times are read: throughput repeats them, and `change:` compares with a stored run."""
    readings = []
    above = running = ""
    for line in lines(text):
        _refuse_failure(line)
        if started := _STARTED.match(line):
            if running:
                raise failed(running)
            running = started[1]
        name, found, rest = line.rpartition("time:")
        estimate = _ESTIMATE.fullmatch(rest) if found else None
        if estimate and "%" not in rest:
            readings.append(duration(name.strip() or above, estimate[1], estimate[2]))
            running = ""
        elif _DAMAGED.search(line):
            raise FormatError(f"The result {quoted(line.strip())} is cut or mixed with other output.")
        above = line.strip() or above
    if running:
        raise failed(running)
    return _numbered(readings)


def _refuse_failure(line: str) -> None:
    if line.startswith("thread '") and "panicked at" in line:
        raise FormatError(f"A benchmark panicked: {quoted(line)}.")
    if line.startswith("Criterion.rs ERROR: At least one measurement"):
        raise FormatError(f"A benchmark has no result: {quoted(line.partition(': ')[2])}.")
    if _LIBTEST.match(line):
        raise FormatError(
            f"{quoted(line)} is not in Criterion's default format, so it would not be scored. "
            "Select Criterion's benchmarks with `--bench`, and use no `--output-format`."
        )


def _numbered(readings: list[Reading]) -> list[Reading]:
    """Criterion cuts long names, so that different benchmarks can print the same. Their order is fixed."""
    seen: Counter[str] = Counter()
    numbered = []
    for reading in readings:
        seen[reading.name] += 1
        repeated = reading.name.endswith("...") and seen[reading.name] > 1
        numbered.append(
            replace(reading, name=f"{reading.name} #{seen[reading.name]}") if repeated else reading
        )
    return numbered
