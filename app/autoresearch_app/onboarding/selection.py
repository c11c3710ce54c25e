"""Which targets to optimise: those that the owner names, or a sensible set."""

import difflib
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from autoresearch_action.source.kinds import extension
from autoresearch_app.onboarding.ecosystems import discover
from autoresearch_app.onboarding.ecosystems.tasks import ANY_SOURCE, RUNNERS
from autoresearch_app.onboarding.project import Project
from autoresearch_app.onboarding.subfolder import projects_in
from autoresearch_app.onboarding.tooling import Kind, Target, Tooling
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.reasons import Reason

Choice = tuple[Tooling, Target]

GROUP_SIZE = 4
FOLDERS_SEARCHED = 30
COMPARING = re.compile(r"compar|compet|rival|(?<![a-z])(vs|versus|cmp)(?![a-z])")
# By the endings of a language's files: where a benchmark goes, and how it looks.
EXAMPLES = {
    "py": ("In tests/test_bench.py", "def test_parse(benchmark):\n    benchmark(parse, SAMPLE)"),
    "js mjs cjs ts": (
        "With Vitest, in parse.bench.js",
        'import { bench } from "vitest";\nbench("parse", () => parse(SAMPLE));',
    ),
    "go": (
        "In parse_test.go",
        "func BenchmarkParse(b *testing.B) {\n    for i := 0; i < b.N; i++ { Parse(sample) }\n}",
    ),
    "rs": (
        "With Criterion, in benches/parse.rs",
        'fn all(c: &mut Criterion) { c.bench_function("parse", |b| b.iter(|| parse(SAMPLE))); }\n'
        "criterion_group!(benches, all);\ncriterion_main!(benches);",
    ),
    "java kt": ("With JMH", "@Benchmark public Object parse() { return Parser.parse(SAMPLE); }"),
    "cs": ("With BenchmarkDotNet", "[Benchmark] public object Parse() => Parser.Parse(Sample);"),
    "rb": (
        "In benchmark/parse.rb",
        'require "benchmark/ips"\nBenchmark.ips { |x| x.report("parse") { parse(SAMPLE) } }',
    ),
    "c cc cpp": (
        "Write a bench.c whose `main` calls your code and prints the result. In the Makefile",
        "bench: parse-bench\n\t./parse-bench\nparse-bench: bench.c parse.c\n\t$(CC) -O2 -o $@ $^",
    ),
}


def offered(toolings: list[Tooling]) -> dict[str, Choice]:
    return {target.name: (tooling, target) for tooling in toolings for target in tooling.targets}


def named(toolings: list[Tooling], names: Sequence[str]) -> list[Choice]:
    choices = offered(toolings)
    for name in names:
        if name not in choices:
            hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, choices, n=1))
            raise UserError(f"There is no target {name!r}.{hint} `autoresearch plan --no-run` lists them.")
    return [choices[name] for name in dict.fromkeys(names)]


def own_commands(toolings: list[Tooling], commands: Sequence[str], keys: dict[str, Any]) -> list[Choice]:
    """A command may use any of the project's tools, so all are set up. `keys` go into each entry."""
    activate = "".join(tooling.activate for tooling in toolings)
    commands = list(dict.fromkeys(commands))
    targets = [
        Target(f"bench-{n}" if len(commands) > 1 else "bench", Kind.BENCHMARK, {"run": activate + run} | keys)
        for n, run in enumerate(commands, 1)
    ]
    toolings = toolings or [Tooling("shell", [], ANY_SOURCE)]
    return [(tooling, target) for target in targets for tooling in toolings]


def benchmarks(toolings: list[Tooling]) -> list[Choice]:
    return [choice for choice in offered(toolings).values() if choice[1].kind is Kind.BENCHMARK]


def sensible(project: Project, toolings: list[Tooling]) -> list[list[Choice]]:
    """Sets of benchmarks, the best first. Each of the others is for when those before it do not work."""
    found = [choice for choice in benchmarks(toolings) if not _times_rivals(choice[1])]
    if not found:
        raise UserError(no_benchmark(project, toolings), Reason.NOTHING_TO_MEASURE)

    def rank(choice: Choice) -> tuple[bool, bool, bool, int]:
        tooling, target = choice
        task = any(tooling.name == runner.name for runner in RUNNERS)
        return (
            _is_doubtful(project, target),
            task,
            _is_timed_whole(target),
            -len(project.files(*tooling.sources)),
        )

    found.sort(key=lambda choice: choice[1].name.count("/"))
    groups = [list(group) for _, group in groupby(sorted(found, key=rank), rank)]
    return [group[n : n + GROUP_SIZE] for group in groups for n in range(0, len(group), GROUP_SIZE)]


def listing(choices: Sequence[Choice]) -> str:
    return "".join(f"\n    --target {shlex.quote(target.name)}" for _, target in choices)


def no_benchmark(project: Project, toolings: list[Tooling]) -> str:
    parts = [
        "No benchmark of the project's own code was found in the committed files. (One that times rival "
        "libraries or rebuilds the project does not count.) Name a command that does 0.2 s or more of "
        "typical work: `autoresearch init --run COMMAND`."
    ]
    folders = projects_in(project)
    if toolings:  # then a folder with a manifest may be no more than a tool of this project
        folders = [each for each in folders[:FOLDERS_SEARCHED] if benchmarks(discover(project.within(each)))]
    if folders:
        parts.append(f"For a project in a folder, run `init` there: {', '.join(folders[:8])}.")
    counts = Counter(map(extension, project.blobs))
    sizes = {endings: sum(counts[ending] for ending in endings.split()) for endings in EXAMPLES}
    if any(sizes.values()):
        where, code = EXAMPLES[max(sizes, key=sizes.__getitem__)]
        parts.append(f"Or add a benchmark and commit it. {where}:")
        parts.append("\n".join(f"    {line}" for line in code.splitlines()))
    if others := listing(list(offered(toolings).values())):
        parts.append(f"Or optimise something else:\n{others}")
    return "\n\n".join(parts)


def _is_timed_whole(target: Target) -> bool:
    return "run" in target.entry and "format" not in target.entry


def _times_rivals(target: Target) -> bool:
    """In a command that is timed whole, their part cannot be left out."""
    return _is_timed_whole(target) and bool(COMPARING.search(target.name.lower()))


def _is_doubtful(project: Project, target: Target) -> bool:
    """Whether it may time other libraries. A Go module is split off to keep them out of the main one."""
    place = PurePosixPath(target.name.partition(":")[2])
    apart = project.first(*(f"{folder}/go.mod" for folder in place.parents if folder.name))
    name = target.name.lower()
    return bool(apart or target.entry.get("leave_out") or "example" in name or COMPARING.search(name))
