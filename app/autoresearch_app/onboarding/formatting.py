"""Makes the files that `init` writes pass the project's own format checks."""

import shlex
from pathlib import Path

import yaml

from autoresearch_action.workspace.launch import Launch
from autoresearch_action.workspace.sides import Workspace
from autoresearch_app.onboarding.project import Project

FORMATTERS = ("prettier", "oxfmt")
FORMAT_SECONDS = 30.0
# These only complain, mostly of long lines. By a file's ending: their settings, and the line that exempts it.
LINTERS = {
    ".yaml": ("/.yamllint*", "# yamllint disable-file\n"),
    ".yml": ("/.yamllint*", "# yamllint disable-file\n"),
    ".md": ("/.markdownlint*", "<!-- markdownlint-disable -->\n\n"),
}


def exempted(project: Project, files: dict[str, str]) -> dict[str, str]:
    whole = Project.at_head(project.checkout) if project.folder else project

    def heading(path: str) -> str:
        settings, line = LINTERS[Path(path).suffix]
        return line if whole.files(settings) else ""

    return {path: heading(path) + text for path, text in files.items()}


def has_formatter(project: Project) -> bool:
    return bool(project.containing(rf'"({"|".join(FORMATTERS)})"\s*:', "/package.json"))


def formatted(project: Project, workspace: Workspace, files: dict[str, str]) -> dict[str, str]:
    """As the formatter that `setup` installed lays them out. The workspace's tree holds the files."""
    programs = (Path(project.folder, "node_modules/.bin", name) for name in FORMATTERS)
    program = next((path for path in programs if (workspace.tree / path).exists()), None)
    if not program:
        return files
    paths = shlex.join(files)
    command = (
        f"{shlex.quote(str(program))} --write {paths} >&2; for f in {paths}; do cat $f; printf '\\0'; done"
    )
    with workspace.snapshot.borrowed() as draft, Launch(workspace.launcher, draft, command) as launch:
        launch.run(FORMAT_SECONDS)
        results = dict(zip(files, launch.stdout().decode(errors="replace").split("\0"), strict=False))
    return files | {path: text for path, text in results.items() if _says_the_same(path, files[path], text)}


def _says_the_same(path: str, before: str, after: str) -> bool:
    """The formatter is the project's code, and may change no more than the layout."""
    if path.endswith(".md"):
        return before.split() == after.split()
    try:
        return bool(yaml.safe_load(before) == yaml.safe_load(after))
    except yaml.YAMLError:
        return False
