"""Which of a project's files are proposed as its product, and which as frozen."""

import re
from collections.abc import Iterator, Sequence

from autoresearch_action.config.file_roles import matcher
from autoresearch_action.source.dependencies import is_build_script, is_dependency
from autoresearch_app.onboarding.project import Project, literal

FROZEN = """test/ tests/ spec/ e2e/ testdata/ test_data/ test-data/ fixtures/ testutil/ testutils/ test-utils/
    testhelpers/ test.* tests.* test_* *_test.* bench/ benches/ benchmark/ benchmarks/ bench.* bench_*
    benchmark.* benchmark_* *_bench.* *_benchmark.* *.bench.* *.benchmark.*"""
ASIDE = """/doc/ /docs/ /website/ /example/ /examples/ /samples/ /demo/ /demos/ /script/ /scripts/ /tools/
    /ci/ /hack/ /fuzz/ /fuzzer/ /fuzzing/ /perf/ /profiler/ /benchmarking/ /_*/ *.config.* /.*
    /gulpfile.* /Gruntfile.* /noxfile.py /fabfile.py /dodo.py"""
C_FILES = ("*.c", "*.cc", "*.cpp", "*.h", "*.hpp")
CHECKS_OR_TIMES = re.compile(r"(?i)\b\w*(?:assert|check|expect)\w*\s*\(|clock_gettime|gettimeofday")


def frozen_patterns(project: Project, further: Sequence[str]) -> list[str]:
    """Leaves out the patterns that would freeze nothing more."""
    patterns = [*FROZEN.split(), *further]
    kept, left = [], project.files(*patterns)
    for pattern in patterns:
        matches = matcher([pattern])
        rest = [path for path in left if not matches(path)]
        if len(rest) < len(left):
            kept.append(pattern)
        left = rest
    return kept


def harness_helpers(project: Project, frozen: list[str]) -> Iterator[str]:
    """In a flat C project, the checks and clocks that only frozen files include."""
    texts = project.texts(*project.files(*(f"/{pattern}" for pattern in C_FILES)))
    free = editable(list(texts), frozen)
    for header in (path for path in free if path.endswith((".h", ".hpp"))):
        own = [path for path in free if path.rpartition(".")[0] == header.rpartition(".")[0]]
        users = {path for path, text in texts.items() if f'"{header}"' in text} - {*own}
        if users and users.isdisjoint(free) and own != free and CHECKS_OR_TIMES.search(texts[header]):
            yield from map(literal, own)


def scope_patterns(project: Project, sources: Sequence[str], frozen: list[str]) -> list[str]:
    """Whole top-level folders, and kinds of file at the root, so that the agent can add files."""
    paths = editable(project.files(*sources), [*frozen, *ASIDE.split()])
    paths = [path for path in paths if not path.endswith(".sh")] or paths
    scripts = _python_scripts(project, paths)
    return sorted({_pattern(path, exact=bool(scripts)) for path in paths if path not in scripts})


def editable(paths: list[str], frozen: Sequence[str]) -> list[str]:
    tests = (matcher(frozen), lambda path: is_dependency(path.lower()) or is_build_script(path.lower()))
    return [path for path in paths if not any(test(path) for test in tests)]


def _python_scripts(project: Project, paths: list[str]) -> set[str]:
    """Beside a package, the files under a top-level name that no code outside it imports."""
    tops = {path: path.partition("/")[0].removesuffix(".py") for path in paths if path.endswith(".py")}
    packages = {top for top in tops.values() if top in ("src", "lib") or project.first(f"{top}/__init__.py")}
    if not packages:
        return set()
    imported = {
        name
        for path, text in project.texts(*project.files("*.py")).items()
        for name in re.findall(r"(?m)^\s*(?:from|import) (\w+)", text)
        if name != path.partition("/")[0]
    }
    inner = {top: path.split("/")[-2] for path, top in tops.items() if re.match(r"[^/]+/\w+/__init__", path)}
    used = {top for top in tops.values() if top in ("src", "lib") or top in imported}
    used |= {top for top, name in inner.items() if top not in packages and name in imported}
    product = used if used & packages else used | packages | inner.keys()
    return {path for path, top in tops.items() if top not in product}


def _pattern(path: str, *, exact: bool) -> str:
    if "/" in path:
        return f"{literal(path.partition('/')[0])[1:]}/**"
    return literal(path) if exact and path.endswith(".py") else f"/*.{path.rpartition('.')[2]}"
