"""Python's benchmarks: pytest functions, asv suites, pyperf scripts and plain scripts."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from autoresearch_app.onboarding.ecosystems.python.installation import PIP, PYTHON
from autoresearch_app.onboarding.ecosystems.python.manifest import Manifest, name_of
from autoresearch_app.onboarding.ecosystems.python.modules import Modules
from autoresearch_app.onboarding.project import Project, literal
from autoresearch_app.onboarding.tooling import Kind, Target

FOLDERS = ("bench", "benches", "benchmark", "benchmarks", "benchmarking", "perf", "performance")
_PLACES = (*(f"{name}/" for name in FOLDERS), "asv*/", "bench*.py", "*_bench.py", "*_benchmark.py", "bm_*.py")
_PROFILING = ("profile/", "profiler/", "profiling/", "/profile_*.py", "/scripts/profile*.py")
_FUNCTION = r"def test\w*\([^)]*\b(codspeed_)?benchmark\b|^\s*(@|pytestmark\b.*)(pytest\.)?mark\.benchmark\b"
_ASV = r"^\s*(async )?def time_\w+\("
_PYPERF = r"\bpyperf\.Runner\(|^from pyperf import .*\bRunner\b"
_SCRIPT = r"^if __name__ ==|^(print\(|for )(?s:.*)\b(timeit|perf_counter)\b"
_COMPARISON = re.compile(r"compar|compet|rival|alternativ|(?<![a-z])(vs|versus)(?![a-z])")
_HARNESS = {"pytest", "pytest_benchmark", "pytest_codspeed", "pyperf", "asv", "asv_runner"}
# Benchmarks use these to make their input and to show their results.
_HELPING = """click faker humanize matplotlib memory_profiler numpy pandas psutil pyinstrument requests rich
    scipy seaborn tabulate termcolor tqdm typer typing_extensions uvloop yaml"""
_HELPERS = set(_HELPING.split())


@dataclass(frozen=True)
class Found:
    """The first four leave out what times rival libraries."""

    functions: list[str]
    asv: dict[str, list[str]]  # the files of each folder or file that the entry names
    pyperf: list[str]
    scripts: list[str]
    uses_plugin: bool
    frozen: list[str]


def find(project: Project, modules: Modules, manifest: Manifest) -> Found:
    functions = modules.containing(_FUNCTION, "*", "!conftest.py")
    folders = list(_asv_folders(project))
    places = [f"{literal(folder)}/**" for folder in folders]
    asv = [path for path in modules.containing(_ASV, *places or _PLACES) if path not in functions]
    if not folders:  # a script may have such names too
        asv = [path for path in asv if not re.search(_SCRIPT, modules.texts[path], re.MULTILINE)]
    pyperf = [path for path in modules.containing(_PYPERF) if path not in functions]
    others = [*functions, *asv, *pyperf]
    scripts = [path for path in modules.containing(_SCRIPT, *_PLACES, "!__init__.py") if path not in others]
    workloads = _profiled_workloads(project, modules)

    apart = {*modules.containing("", *_PLACES, "/doc*/", "/example*/", "/scripts/"), *others, *workloads}
    ours = modules.used_by(modules.texts.keys() - apart) | _HARNESS | _HELPERS

    def fair(paths: list[str]) -> list[str]:
        return [path for path in paths if not _times_rivals(path, modules.used_by([path]) - ours, manifest)]

    whole = folders and fair(asv) == asv
    suites = {folder: [path for path in asv if path.startswith(f"{folder}/")] for folder in folders}
    return Found(
        functions=fair(functions),
        asv={name: paths for name, paths in suites.items() if paths}
        if whole
        else {p: [p] for p in fair(asv)},
        pyperf=fair(pyperf),
        scripts=fair(scripts) or fair(workloads),
        uses_plugin=bool(functions),
        frozen=[*places, *map(literal, others + scripts + workloads)],
    )


def targets(found: Found, modules: Modules, manifest: Manifest) -> Iterator[Target]:
    def target(name: str, entry: dict[str, str], paths: list[str]) -> Target:
        imports = sorted(modules.required_by(paths) - _HARNESS)
        wanted = [
            manifest.provider(each) or (each if each in _HELPERS - {"yaml"} else "") for each in imports
        ]
        wanted = [line for line in wanted if line and line not in manifest.dependencies]
        wanted = [line for line in wanted if name_of(line) != manifest.name]
        setup = f"{PIP} install -q {shlex.join(wanted)}" if wanted else None
        return Target(f"python:{name}", Kind.BENCHMARK, entry, setup)

    if found.functions:
        yield Target("python:bench", Kind.BENCHMARK, _entry(found.functions))
    if found.asv:
        yield target("asv", _entry([*found.asv]), [path for paths in found.asv.values() for path in paths])
    for path in found.pyperf:
        yield target(path, _entry([path]), [path])
    for path in found.scripts:
        relative = re.search(r"^from \.", modules.texts[path], re.MULTILINE)
        words = (
            ["-m", path.removeprefix("src/").removesuffix(".py").replace("/", ".")] if relative else [path]
        )
        yield target(path, {"run": shlex.join([PYTHON, *words])}, [path])


def _profiled_workloads(project: Project, modules: Modules) -> list[str]:
    """Scripts that are there to be run under a profiler. One inside a package may be the product."""
    return [
        path
        for path in modules.containing(r"^if __name__ ==|^for ", *_PROFILING)
        if not project.first(posixpath.join(posixpath.dirname(path), "__init__.py"))
        and not re.search(r"\b(cProfile|pyinstrument|line_profiler|argv|argparse)\b", modules.texts[path])
    ]


def _entry(paths: list[str]) -> dict[str, str]:
    return {"pytest": shlex.join(paths), "python": PYTHON}


def _asv_folders(project: Project) -> Iterator[str]:
    """asv's settings are JSON with comments."""
    for path, text in project.texts(*project.files("asv.conf.json", "asv.conf.jsonc")).items():
        named = re.search(r'^(?:(?!//).)*"benchmark_dir"\s*:\s*"([^"]+)"', text, re.MULTILINE)
        yield posixpath.normpath(posixpath.join(posixpath.dirname(path), named[1] if named else "benchmarks"))


def _times_rivals(path: str, foreign: set[str], manifest: Manifest) -> bool:
    """`foreign` are the libraries that it imports, and that neither the product nor its tests do."""
    foreign = {name for name in foreign if manifest.provider(name) not in manifest.dependencies}
    lists = (manifest.extras | manifest.groups).items()
    rivals = {line for name, lines in lists if _COMPARISON.search(name) for line in lines}
    if len(foreign) == 1:
        return bool(_COMPARISON.search(path.lower())) or manifest.provider(*foreign) in rivals
    return len(foreign) > 1
