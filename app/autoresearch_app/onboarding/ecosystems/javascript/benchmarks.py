"""The project's benchmarks: those of a library, which are timed warm, or else the scripts named for it."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from autoresearch_action.measure.node_launch import CALLS_BENCH, USES_LIBRARY, uses_vitest
from autoresearch_app.onboarding.ecosystems.javascript.imports import CODE, loads_built_files, resolve
from autoresearch_app.onboarding.ecosystems.javascript.package import BIN, Package, dependencies_of
from autoresearch_app.onboarding.ecosystems.javascript.rivals import rival_names
from autoresearch_app.onboarding.project import Project, folder_of
from autoresearch_app.onboarding.tooling import Kind, Target, reported

VITEST = re.compile(r"""\bimport\s*\{[^}]*\bbench\b[^}]*\}\s*from\s*["']vitest["']""")
VITEST_FILES = ("*.bench.*", "*.benchmark.*")
PATH = re.compile(r"""["']([\w./-]+)["']""")
# A script that runs git or the package manager compares branches, or builds.
REBUILDS = re.compile(r"""["']simple-git["']|\b(?:exec|spawn)\w*\(\s*["'`](?:git|npm|pnpm|yarn)\b""")
LOADERS = {
    "tsx": "--import tsx",
    "jiti": "--import jiti/register",
    "esbuild-register": "--require esbuild-register",
    "ts-node": "--require ts-node/register",
}
# Vitest 5 has another option for the report. package.json may give its version as `latest` or `catalog:`.
VITEST_REPORT = (
    """$(node -p 'parseInt(require("vitest/package.json").version) < 5 """
    """? "--outputJson" : "--reporter=json --outputFile"') results.json"""
)

Script = list[str]  # the file that is started, and then those with its benchmarks that it loads


def library_scripts(project: Project) -> list[Script]:
    """The scripts that run benchmarks of tinybench, mitata or benchmark.js, wherever they lie."""
    texts = project.texts(*project.files(*CODE, "!*.d.ts", "!*.test.*", "!*.spec.*"))
    users = {path for path, text in texts.items() if USES_LIBRARY.search(text)}
    folders = tuple({posixpath.dirname(path).partition("/")[0] for path in users})
    loads = {
        path: sorted(users & {resolve(project, path, each) for each in PATH.findall(text)} - {path})
        for path, text in texts.items()
        if path in users or (path.startswith(folders) and re.search("bench|perf", path, re.IGNORECASE))
        if not REBUILDS.search(text)
    }
    loaded = {path for paths in loads.values() for path in paths}
    return [
        [path, *paths] for path, paths in loads.items() if path not in loaded and (paths or path in users)
    ]


def warm_targets(package: Package, scripts: list[Script], build: str | None) -> Iterator[Target]:
    project = package.project
    found = [(script[0], _node_arguments(package, script[0]), script) for script in scripts]
    if files := vitest_files(project):
        found.insert(0, ("vitest", shlex.join(files), files))
    for name, arguments, paths in found:
        manifest = _nearest_manifest(project, paths[0])
        entry: dict[str, Any] = {"node": arguments}
        if rivals := _rivals(package, manifest, paths):
            entry["leave_out"] = rivals
        built = build if loads_built_files(project, paths) else None
        label = f"js:{name if len(found) > 1 else 'bench'}"
        yield Target(label, Kind.BENCHMARK, entry, _own_setup(project, manifest), built)


def command_targets(package: Package, shared_task: str | None) -> Iterator[Target]:
    """Commands that are timed whole, or report their own times."""
    if "vitest" in package.dependencies and package.project.files(*VITEST_FILES):
        command = f"{BIN}vitest bench --run --no-cache {VITEST_REPORT}"
        yield reported("js:bench", command, "vitest", "results.json")
        return
    commands = {"bench": shared_task} if shared_task else {}
    for name in package.scripts:
        if re.fullmatch(r"(bench|benchmarks?|perf)(:[\w-]+)?", name):
            steps = package.steps(name)
            work = [step for step in steps if not package.is_build(step)]
            files = [posixpath.normpath(word) for step in work for word in step.split()]
            if work and not REBUILDS.search(package.project.text(*files)):
                commands.setdefault(name, package.task(name) if work == steps else package.command(work))
    for name, command in commands.items():
        yield Target(f"js:{name}", Kind.BENCHMARK, {"run": command})


def vitest_files(project: Project) -> list[str]:
    texts = project.texts(*project.files(*CODE))
    named = set(project.files(*VITEST_FILES))
    return [
        path
        for path, text in texts.items()
        if VITEST.search(text)
        or (
            path in named and uses_vitest(text) and CALLS_BENCH.search(text) and not USES_LIBRARY.search(text)
        )
    ]


def _node_arguments(package: Package, path: str) -> str:
    """With the options that the project's own script gives Node.js, and a loader for TypeScript."""
    steps = (step for name in package.scripts for step in package.steps(name))
    pattern = (
        rf"node((?: (?:(?:-r|--require|--import|--loader) \S+|--[\w-]+(?:=\S+)?))*) (?:\./)?{re.escape(path)}"
    )
    options = next((found[1].split() for step in steps if (found := re.fullmatch(pattern, step))), [])
    if path.endswith(("ts", "tsx")) and not any(
        re.search("^-r$|require|import|loader|types", o) for o in options
    ):
        options += next((text.split() for tool, text in LOADERS.items() if tool in package.dependencies), [])
    return shlex.join([*options, path])


def _nearest_manifest(project: Project, path: str) -> str:
    parts = path.split("/")
    return project.first(*("/".join([*parts[:n], "package.json"]) for n in reversed(range(len(parts))))) or ""


def _own_setup(project: Project, manifest: str) -> str | None:
    """A folder of benchmarks may be a package of its own, outside any workspace."""
    shared = project.first("pnpm-workspace.yaml") or "workspaces" in project.json("package.json")
    if manifest == "package.json" or shared or not dependencies_of(project.json(manifest)):
        return None
    return f"npm install --prefix {shlex.quote(folder_of(manifest))}"


def _rivals(package: Package, manifest: str, paths: list[str]) -> list[str]:
    project = package.project
    own = {str(project.json("package.json").get("name"))}
    own |= set(re.findall(r'"name"\s*:\s*"([^"]+)"', project.text(*project.files("package.json"))))
    others = (package.dependencies | dependencies_of(project.json(manifest))) - own
    names = (name for text in project.texts(*paths).values() for name in rival_names(text, own, others))
    return list(dict.fromkeys(names))
