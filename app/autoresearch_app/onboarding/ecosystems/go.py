"""Go: each package with benchmarks is a target of its own."""

import shlex

from autoresearch_app.onboarding.project import Project, folder_of
from autoresearch_app.onboarding.tooling import Kind, Target, Tooling, reported, timed

# `-a` would time the standard library's build. A harmless flag that is new each round rebuilds ours alone.
REBUILD = "-gcflags=-D=$AUTORESEARCH_SEED"


def discover(project: Project) -> Tooling | None:
    if not project.first("go.mod"):
        return None
    packages = dict.fromkeys(map(folder_of, project.containing(r"^func Benchmark", "*_test.go")))
    tested = project.containing(r"^func (Test|Example|Fuzz)", "*_test.go")
    test = "go test -v -count=1 ./..." if tested else None
    serial = not project.containing(r"^\s*go [\w(]|\.RunParallel\(|\.Go\(", "*.go")
    return Tooling(
        name="Go",
        programs=["go"],
        sources=["*.go"],
        targets=[
            *(_benchmark(package, serial=serial) for package in packages),
            *([timed("go:test", Kind.TEST_TIME, test)] if test else []),
            timed("go:build", Kind.BUILD_TIME, f"go build {REBUILD} ./..."),
        ],
        frozen=["*_test.go"],
        setup="go mod download && go test -run '^$' ./...",
        test=test,
        no_cache=["-count=1", REBUILD],
    )


def _benchmark(package: str, *, serial: bool) -> Target:
    # Go's runtime keeps a second core busy even for serial code, which would rule out the precise schedule.
    cores = " -test.cpu 1" if serial else ""
    enter = "" if package == "." else f"cd {shlex.quote('./' + package)} && "
    return reported(
        "go:bench" if package == "." else f"go:{package}/bench",
        f"{enter}./bench.test -test.run '^$' -test.bench . -test.benchtime 200ms{cores} -test.benchmem"
        " -test.v",
        "go",
        build=f"({enter}go test -c -o bench.test .)" if enter else "go test -c -o bench.test .",
    )
