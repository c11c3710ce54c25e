"""From what was discovered to a config: which targets, what is frozen and what is left to edit."""

import difflib
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import yaml

from autoresearch_action.config import Config
from autoresearch_action.config_file import parse_config
from autoresearch_action.dependencies import is_build_script, is_dependency
from autoresearch_action.file_roles import matcher
from autoresearch_app.errors import UserError
from autoresearch_app.onboarding.ecosystems.tasks import ANY_SOURCE
from autoresearch_app.onboarding.project import Project, literal
from autoresearch_app.onboarding.tooling import Kind, Target, Tooling, chain

FROZEN = """test/ tests/ spec/ e2e/ testdata/ test_data/ test-data/ fixtures/ testutil/ testutils/ test-utils/
    testhelpers/ test.* tests.* test_* *_test.* bench/ benches/ benchmark/ benchmarks/ bench.* bench_*
    benchmark.* benchmark_* *_bench.* *_benchmark.* *.bench.* *.benchmark.*"""
ASIDE = ("/doc/", "/docs/", "/example/", "/examples/", "/scripts/", "*.config.*")
GOALS = {
    Kind.BENCHMARK: "make the benchmarks faster",
    Kind.TEST_TIME: "make the tests run faster",
    Kind.BUILD_TIME: "make the build faster",
    Kind.BUNDLE_SIZE: "make the bundle smaller",
    Kind.LINT_COUNT: "fix the linter's findings",
}
NO_BENCHMARK = """\
No benchmark was found in the committed files. Name a command that does 0.2 s or more of typical work:

    autoresearch init --run 'python3 bench/work.py'

Or add one in your ecosystem's usual form and commit it. In Python, tests/test_bench.py could hold:

    def test_parse(benchmark):
        benchmark(parse, SAMPLE)

Go's `func BenchmarkX`, Criterion, Vitest, JMH, BenchmarkDotNet and a task called `bench` are found too."""

Choice = tuple[Tooling, Target]


@dataclass(frozen=True)
class Wishes:
    """What the owner has said, which goes before what was discovered."""

    goal: str | None = None
    test: str | None = None
    scope: Sequence[str] = ()
    freeze: Sequence[str] = ()
    app_id: int | None = None


@dataclass(frozen=True)
class Proposal:
    text: str
    config: Config
    warnings: list[str]


def offered(toolings: list[Tooling]) -> dict[str, Choice]:
    return {target.name: (tooling, target) for tooling in toolings for target in tooling.targets}


def named(toolings: list[Tooling], names: Sequence[str]) -> list[Choice]:
    choices = offered(toolings)
    for name in names:
        if name not in choices:
            hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, choices, n=1))
            raise UserError(f"There is no target {name!r}.{hint} `autoresearch plan --no-run` lists them.")
    return [choices[name] for name in dict.fromkeys(names)]


def obvious(toolings: list[Tooling]) -> Choice:
    """The only benchmark. Anything else is for the owner to choose."""
    choices = offered(toolings)
    benchmarks = [name for name, (_, target) in choices.items() if target.kind is Kind.BENCHMARK]
    if len(benchmarks) == 1:
        return choices[benchmarks[0]]
    listing = "".join(f"\n    --target {shlex.quote(name)}" for name in benchmarks or choices)
    if benchmarks:
        raise UserError(f"There are several benchmarks. Choose one or more:\n{listing}", "several_benchmarks")
    others = f"\n\nOr optimise something else:\n{listing}" if listing else ""
    raise UserError(NO_BENCHMARK + others, "nothing_to_measure")


def own_command(toolings: list[Tooling], command: str) -> list[Choice]:
    """The command may use any of the project's tools, so all are set up."""
    activate = "".join(tooling.activate for tooling in toolings)
    target = Target("bench", Kind.BENCHMARK, {"run": activate + command})
    return [(tooling, target) for tooling in toolings or [Tooling("shell", [], ANY_SOURCE)]]


def commands(choices: list[Choice]) -> dict[str, Any]:
    """The keys of the config that say how to set up, build, test and measure."""
    toolings = [tooling for tooling, _ in choices]
    targets = {target.name: target for _, target in choices}.values()
    steps = (step for tooling in toolings for step in (tooling.setup or "").split(" && "))
    return {
        "setup": chain(*steps, *(target.setup for target in targets)),
        "build": chain(*(tooling.build for tooling in toolings), *(target.build for target in targets)),
        "test": chain(*(tooling.test for tooling in toolings)),
        "junit": next((tooling.junit for tooling in toolings if tooling.junit), None),
        "env": {name: value for tooling in toolings for name, value in tooling.env.items()},
        "benchmarks": [{"name": target.name, **target.entry} for target in targets],
    }


def propose(project: Project, toolings: list[Tooling], choices: list[Choice], wishes: Wishes) -> Proposal:
    frozen = [
        *_needed(project, [*FROZEN.split(), *(p for each in toolings for p in each.frozen)]),
        *wishes.freeze,
    ]
    keys = commands(choices)
    if wishes.test:
        keys |= {"test": "".join(each.activate for each, _ in choices[:1]) + wishes.test, "junit": None}
    elif not keys["test"] and (tester := next((each for each in toolings if each.test), None)):
        borrowed = (replace(tester, build=None), choices[0][1])
        keys = commands([*choices, borrowed])
    goal = " and ".join(dict.fromkeys(GOALS[target.kind] for _, target in choices)).capitalize()
    sources = [pattern for tooling, _ in choices for pattern in tooling.sources]
    scope = list(wishes.scope) or _scope(_editable(project.files(*sources), [*frozen, *ASIDE]))
    if not scope:
        raise _nothing_to_edit()
    keys = {"goal": wishes.goal or goal, "scope": scope, "frozen": frozen, **keys, "app_id": wishes.app_id}
    text = as_yaml(keys)
    config = parse_config(text.encode())
    editable = _editable(project.files(*config.scope), config.frozen)
    if not editable:
        raise _nothing_to_edit()
    return Proposal(text, config, list(_warnings(project, config, editable)))


def as_yaml(keys: dict[str, Any]) -> str:
    given = {key: value for key, value in keys.items() if value}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=10_000)


def _needed(project: Project, patterns: list[str]) -> list[str]:
    """Leaves out the patterns that would freeze nothing more."""
    kept, left = [], project.files(*patterns)
    for pattern in patterns:
        matches = matcher([pattern])
        rest = [path for path in left if not matches(path)]
        if len(rest) < len(left):
            kept.append(pattern)
        left = rest
    return kept


def _editable(paths: list[str], frozen: list[str]) -> list[str]:
    tests = (matcher(frozen), lambda path: is_dependency(path.lower()) or is_build_script(path.lower()))
    return [path for path in paths if not any(test(path) for test in tests)]


def _scope(paths: list[str]) -> list[str]:
    """Whole top-level folders, and kinds of file at the root, so that the agent can add files."""
    patterns = (
        f"{literal(path.partition('/')[0])[1:]}/**" if "/" in path else f"/*.{path.rpartition('.')[2]}"
        for path in paths
    )
    return sorted(set(patterns))


def _nothing_to_edit() -> UserError:
    return UserError(
        "Nothing is left to edit once tests, benchmarks and manifests are frozen. Keep the code to optimise "
        "in committed files of its own, or name them with --scope.",
        "nothing_to_edit",
    )


def _warnings(project: Project, config: Config, editable: list[str]) -> Iterator[str]:
    if not config.test:
        yield (
            "NO TESTS WERE FOUND. Nothing will check that the code is still right, so a change that is fast "
            "and wrong can be kept. Add tests, or name their command with --test."
        )
    words = {
        word.strip("'\"").removeprefix("./")
        for each in config.benchmarks
        for word in (each.run or "").split()
    }
    for path in sorted(words.intersection(editable)):
        yield f"The benchmark names {path}, which the agent may edit. If it holds the workload, --freeze it."
    if inline := set(project.containing(r"#\[cfg\(test\)\]", "*.rs")).intersection(editable):
        yield f"Inline tests, as in {min(inline)}, cannot be frozen. Keep the main ones in tests/."
