"""The JSON reports of BenchmarkDotNet, JMH, Google Benchmark and vitest."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any

from autoresearch_action.formats.reading import (
    FormatError,
    Reading,
    duration,
    failed,
    medians,
    number,
    quoted,
    secondary,
    seconds_in,
    skipped,
)


def read(text: str, tool: str) -> list[Reading]:
    try:
        report = json.loads(text.replace(": -NaN", ": NaN"))  # Google Benchmark keeps the sign
    except (ValueError, RecursionError):
        raise FormatError(
            f"`format: {tool}` needs one JSON report, but {quoted(text.lstrip())} is not valid JSON. "
            "Have the tool write its report to a file, and name that in `file`."
        ) from None
    try:
        return list(_READERS[tool](report))
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        lack = f" It has no {quoted(error.args[0])}." if isinstance(error, KeyError) else ""
        raise FormatError(f"The JSON is not a report of {tool}.{lack} Check `format` and `file`.") from None


def _benchmarkdotnet(report: Any) -> Iterator[Reading]:
    rows = report["Benchmarks"]
    names = [_dotnet_name(row) for row in rows]
    uses = Counter(names)
    for name, row in zip(names, rows, strict=True):
        if uses[name] > 1:
            name = f"{name} [{_dotnet_job(row)}]"
        if not row["Statistics"]:
            raise failed(name)
        yield duration(name, row["Statistics"]["Mean"], "ns")
        allocated = (row.get("Memory") or {}).get("BytesAllocatedPerOperation")
        if allocated is not None:
            yield secondary(name, allocated, "B/op")


def _dotnet_name(row: Any) -> str:
    if row.get("FullName"):
        return str(row["FullName"])
    method = ".".join(filter(None, [row.get("Namespace"), row["Type"], row["Method"]]))
    return f"{method}({row['Parameters']})" if row.get("Parameters") else method


def _dotnet_job(row: Any) -> str:
    """A job without an id is shown as `Job-` and random letters, before its settings."""
    job: str = (row.get("DisplayInfo") or row["ShortInfo"]).partition(": ")[2].partition(" [")[0]
    return "Job(" + job.partition("(")[2] if job.startswith("Job-") and "(" in job else job


def _jmh(report: Any) -> Iterator[Reading]:
    for row in report:
        params = [f"{key}={value}" for key, value in sorted(row.get("params", {}).items())]
        name = f"{row['benchmark']} [{', '.join([row['mode'], *params])}]"
        score, unit = row["primaryMetric"]["score"], row["primaryMetric"]["scoreUnit"]
        if row["mode"] == "thrpt":
            rate = number(name, score) / seconds_in(name, unit.removeprefix("ops/"))
            yield Reading(name, rate, "ops/s", "higher", direction_known=True)
        else:
            yield duration(name, score, unit.removesuffix("/op"))
        for label, metric in row.get("secondaryMetrics", {}).items():
            if label.endswith("gc.alloc.rate.norm"):
                yield secondary(name, metric["score"], "B/op")


def _google_benchmark(report: Any) -> Iterator[Reading]:
    rows = report["benchmarks"]
    for row in rows:
        if row.get("error_occurred") or row.get("skipped"):
            raise failed(row["name"], row.get("error_message") or row.get("skip_message"))
    runs = [row for row in rows if row.get("run_type") != "aggregate"]
    for (name, _), count in Counter((row["name"], row.get("repetition_index")) for row in runs).items():
        if count > 1:
            raise FormatError(f"{quoted(name)} is reported twice. Give each benchmark its own name.")
    readings = medians([duration(str(row["name"]), row["real_time"], row["time_unit"]) for row in runs])
    yield from readings
    measured = {reading.name for reading in readings}
    for row in rows:  # with `--benchmark_report_aggregates_only`, the median is all there is
        if row.get("aggregate_name") == "median" and row["run_name"] not in measured:
            yield duration(str(row["run_name"]), row["real_time"], row["time_unit"])
    measured |= {row["run_name"] for row in rows if row.get("aggregate_name") == "median"}
    for row in rows:
        if row.get("aggregate_name") == "mean" and row["run_name"] not in measured:
            raise FormatError(f"{quoted(row['run_name'])} has a mean but no median. Report its repetitions.")


def _vitest(report: Any) -> Iterator[Reading]:
    if "files" not in report:
        yield from _vitest_tests(report)
        return
    for file in report["files"]:
        if not file["groups"]:
            raise skipped(PurePosixPath(file["filepath"]).name)
    for group in (group for file in report["files"] for group in file["groups"]):
        if not group["benchmarks"]:
            raise skipped(group["fullName"])
        for row in group["benchmarks"]:
            name = f"{group['fullName']} > {row['name']}"
            if row.get("mean") is None or row.get("sampleCount") == 0:
                raise failed(name)
            yield duration(name, row["mean"], "ms")


def _vitest_tests(report: Any) -> Iterator[Reading]:
    """From version 5, benchmarks are part of tests, and come in the ordinary JSON report."""
    files = report["testResults"]
    for file, path in zip(files, _shortest_paths([file["name"] for file in files]), strict=True):
        if file["status"] == "failed":
            raise failed(path, file.get("message"))
        for test in file["assertionResults"]:
            if test.get("status", "passed") not in ("passed", "todo"):
                raise (failed if test["status"] == "failed" else skipped)(f"{path} > {test['fullName']}")
        for group in (group for test in file["assertionResults"] for group in test.get("benchmarks", [])):
            if not group["tasks"]:
                raise skipped(f"{path} > {group['name']}")
            for task in group["tasks"]:
                yield duration(f"{path} > {group['name']} > {task['name']}", task["latency"]["mean"], "ms")


def _shortest_paths(paths: list[str]) -> list[str]:
    """The paths without the folders that they share, which depend on where the tree is."""
    split = [PurePosixPath(path).parts for path in paths]
    folders = zip(*(parts[:-1] for parts in split), strict=False)
    shared = [*(len(set(names)) == 1 for names in folders), False].index(False)
    return ["/".join(parts[shared:]) for parts in split]


_READERS: dict[str, Callable[[Any], Iterator[Reading]]] = {
    "benchmarkdotnet": _benchmarkdotnet,
    "google-benchmark": _google_benchmark,
    "jmh": _jmh,
    "vitest": _vitest,
}
