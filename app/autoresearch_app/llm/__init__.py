"""The operator's language model. No repository can name it, and no job gets its key."""

import os
from pathlib import Path
from typing import Any, Protocol

Schema = dict[str, Any]  # in JSON Schema


class ModelFailed(Exception):
    """There was no reply. The message is fit to show to anyone: it never holds the key."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds, where known; 0 if waiting would not help


class Model(Protocol):
    name: str

    def ask(self, system: str, user: str, schema: Schema | None = None) -> str:
        """The text of the reply to one request, which is never repeated.

        It is as untrusted as `user`, and need not follow the schema.
        """


def configured_model(env_file: Path | None = None) -> Model | None:
    """The model that the environment names, if any. Incomplete or bad settings are a `UserError`.

    Only the server passes an `env_file`: a command's working folder is one that the agent can write to.
    """
    if env_file is None and not any(name.upper().startswith("AUTORESEARCH_MODEL") for name in os.environ):
        return None  # without the cost of these imports
    from autoresearch_app.llm.endpoint import Endpoint, load_settings

    settings = load_settings(env_file)
    return Endpoint(settings) if settings else None
