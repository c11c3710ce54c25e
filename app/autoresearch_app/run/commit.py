"""A commit on a run's branch."""

import re

from pydantic import field_validator

from autoresearch_action.runner.markdown import clip
from autoresearch_app.run.value import Value

MESSAGE_BYTES = 64 * 1024


class Commit(Value):
    sha: str
    tree: str
    parents: tuple[str, ...]
    message: str  # the agent's text

    @field_validator("message")
    @classmethod
    def _bounded(cls, message: str) -> str:
        """Git has no limit, and a waiting commit is stored again with every step."""
        return clip(re.sub(r"\r++\n?", "\n", message[: 2 * MESSAGE_BYTES]), MESSAGE_BYTES)

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0][:200]

    @property
    def trailers(self) -> list[tuple[str, str]]:
        """Every `Key: value` line after the subject. Agents seldom keep them to the last paragraph."""
        lines = re.findall(r"^([A-Za-z][\w-]*):[ \t]+(\S.*(?:\n[ \t]+\S.*)*)", self.body, re.MULTILINE)
        return [(key.capitalize(), " ".join(value.split())) for key, value in lines]

    @property
    def body(self) -> str:
        return self.message.partition("\n")[2]
