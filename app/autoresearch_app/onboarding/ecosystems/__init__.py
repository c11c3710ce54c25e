"""One module for each ecosystem. Its `discover` reads committed files and runs nothing."""

from autoresearch_app.onboarding.ecosystems import (
    cmake,
    dotnet,
    go,
    javascript,
    jvm,
    python,
    ruby,
    rust,
    tasks,
)
from autoresearch_app.onboarding.project import Project
from autoresearch_app.onboarding.tooling import Tooling

LANGUAGES = (python, javascript, go, rust, dotnet, jvm, ruby)


def discover(project: Project) -> list[Tooling]:
    languages = [tooling for module in LANGUAGES if (tooling := module.discover(project))]
    # A Makefile beside CMake is another way to build, and needs nothing of it.
    return [*languages, *filter(None, [cmake.discover(project)]), *tasks.discover(project, languages)]
