"""The config as YAML, laid out as Prettier would."""

import re
from typing import Any

import yaml

from autoresearch_app.onboarding.project import Project

PRETTIER = ("/.prettierrc*", "/prettier.config.*", "/package.json")


class _Dumper(yaml.SafeDumper):
    quote = '"'

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        """Prettier has rules of its own for quotation marks inside others. A block needs none."""
        if not super().choose_scalar_style():
            return ""
        text = getattr(self.event, "value", "")
        awkward = re.search(r"""['"\\\n]""", text) and not self.simple_key_context
        if awkward and self.analysis and self.analysis.allow_block:
            return "|"
        return self.quote if text.isprintable() else '"'


class _SingleQuoting(_Dumper):
    quote = "'"


def as_yaml(project: Project, keys: dict[str, Any]) -> str:
    whole = Project.at_head(project.checkout) if project.folder else project
    single = whole.containing(r"""singleQuote["']?\s*[:=]\s*true""", *PRETTIER)
    given = {key: value for key, value in keys.items() if value}
    dumper = _SingleQuoting if single else _Dumper
    return yaml.dump(given, Dumper=dumper, sort_keys=False, allow_unicode=True, width=1_000_000)
