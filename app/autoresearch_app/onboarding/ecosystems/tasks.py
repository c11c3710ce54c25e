"""Make, just and Task: tasks with the usual names, on top of whatever the languages set up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from autoresearch_app.onboarding.ecosystems.makefile import Rule
from autoresearch_app.onboarding.project import Project, literal
from autoresearch_app.onboarding.tooling import Kind, Target, Tooling, chain, timed

BENCHMARK = re.compile(r"(run[-_])?(bench|benchmarks?|perf)([-_][\w-]+)?")
ENDINGS = "c h cc cpp hpp py go rs js ts java kt cs zig swift rb lua hs ml sh"
ANY_SOURCE = [f"*.{ending}" for ending in ENDINGS.split()]


@dataclass(frozen=True)
class Runner:
    name: str
    files: tuple[str, ...]
    task: str  # finds the names of its tasks
    force: str  # runs a task even if it is up to date


RUNNERS = (
    Runner("make", ("GNUmakefile", "makefile", "Makefile"), r"^([\w-]+) *:(?!:?=)", "-B"),
    Runner("just", ("justfile", "Justfile", ".justfile"), r"^@?([\w-]+)(?: +\S+=\S+)* *:(?!=)", ""),
    Runner("task", ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml"), r"^  ([\w-]+):", "--force"),
)


def discover(project: Project, languages: list[Tooling]) -> Iterator[Tooling]:
    for runner in RUNNERS:
        if file := project.first(*runner.files):
            yield _tooling(runner, file, project.text(file), languages)


def _tooling(runner: Runner, file: str, text: str, languages: list[Tooling]) -> Tooling:
    names = list(dict.fromkeys(re.findall(runner.task, text, re.MULTILINE)))
    activate = "".join(language.activate for language in languages)
    start = activate + runner.name
    forced = f"{start} {runner.force}".strip()
    test, build = (
        next((name for name in choices if name in names), None)
        for choices in (("test", "tests", "check"), ("build", "all"))
    )
    rules = {name: Rule.read(file, text, name) for name in names} if runner.name == "make" else {}
    targets = []
    for name in filter(BENCHMARK.fullmatch, names):
        compiles, run = (
            rules[name].split() if rules else (None, f"{runner.name} {runner.force}".strip() + f" {name}")
        )
        entry = {"run": activate + run}
        targets.append(
            Target(f"{runner.name}:{name}", Kind.BENCHMARK, entry, build=compiles and activate + compiles)
        )
    # A rule may only compile the tests.
    tests = chain(f"{forced} {test}", rules[test].program() if rules else None) if test else None
    if tests:
        targets.append(timed(f"{runner.name}:{test}", Kind.TEST_TIME, tests))
    if build:
        targets.append(timed(f"{runner.name}:{build}", Kind.BUILD_TIME, f"{forced} {build}"))
    return Tooling(
        name=runner.name,
        programs=[runner.name, *(program for language in languages for program in language.programs)],
        sources=ANY_SOURCE,
        targets=targets,
        frozen=[literal(file)],
        setup=chain(*(language.setup for language in languages)),
        build=chain(*(language.build for language in languages), f"{start} {build}" if build else None),
        test=tests,
        env={name: value for language in languages for name, value in language.env.items()},
        no_cache=[runner.force] if runner.force else [],
    )
