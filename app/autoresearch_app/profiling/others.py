"""The usual profilers of the languages that `profile` cannot see."""

import re

from autoresearch_action.config import Benchmark

_GO = "Go: `go test -bench . -o /tmp/b.test -cpuprofile /tmp/cpu.out`, then `go tool pprof -top /tmp/cpu.out`"
_NODE = "JavaScript: `node --cpu-prof`, whose file speedscope opens"
_RUST = "Rust: `cargo flamegraph` or `samply record`"
_JVM = "the JVM: async-profiler, or JMH's `-prof stack`"
_DOTNET = ".NET: `dotnet-trace collect --format speedscope`"
_NATIVE = "native code: `perf record` or `samply record`"

_BY_FORMAT = {
    "go": _GO,
    "vitest": _NODE,
    "criterion": _RUST,
    "jmh": _JVM,
    "benchmarkdotnet": _DOTNET,
    "google-benchmark": _NATIVE,
}
_BY_PROGRAM = {
    "go": _GO,
    "node|npm|npx|pnpm|yarn": _NODE,
    "cargo": _RUST,
    "java|mvnw?|gradlew?": _JVM,
    "dotnet": _DOTNET,
}


def is_foreign(entry: Benchmark) -> bool:
    """Whether its format shows that we cannot sample it, so that it need not be run to find out."""
    return entry.format in _BY_FORMAT


def advice(entry: Benchmark) -> str:
    named = (
        text
        for name, text in _BY_PROGRAM.items()
        if re.search(rf"(^|[\s/;&(])({name})\s", entry.run or "node ")
    )
    usual = _BY_FORMAT.get(entry.format or "") or next(named, _NATIVE)
    return (
        f"Nothing was sampled in `{entry.label}`: `profile` sees Python, and commands that run Node.js. "
        f"Use the usual profiler for {usual}. Keep its files out of the checkout."
    )
