"""A project's Python files, and what they import from outside it."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from autoresearch_action.config.file_roles import matcher
from autoresearch_app.onboarding.project import Project

_IMPORT = r"(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)? *(?:$|[,;#\r]))"


@dataclass(frozen=True)
class Modules:
    texts: dict[str, str]

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls(project.texts(*project.files("*.py")))

    @cached_property
    def _known(self) -> set[str]:
        own = {part for path in self.texts for part in path.removesuffix(".py").split("/")}
        return own | sys.stdlib_module_names

    def containing(self, expression: str, *patterns: str) -> list[str]:
        paths = filter(matcher(patterns or ["*"]), self.texts)
        return [path for path in paths if re.search(expression, self.texts[path], re.MULTILINE)]

    def required_by(self, paths: Iterable[str]) -> set[str]:
        """What the files cannot be loaded without."""
        return self._imports(paths, f"^{_IMPORT}")

    def used_by(self, paths: Iterable[str]) -> set[str]:
        return self._imports(paths, rf"^[ \t]*{_IMPORT}")

    def _imports(self, paths: Iterable[str], expression: str) -> set[str]:
        found = (pair for path in paths for pair in re.findall(expression, self.texts[path], re.MULTILINE))
        return set(map("".join, found)) - self._known
