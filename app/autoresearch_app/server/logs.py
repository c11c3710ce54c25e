"""The server's log: one JSON object a line on standard error, with secrets blanked out."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import structlog
from structlog.typing import EventDict

from autoresearch_app.run.errors import ForgeError

SECRET_VARIABLE = re.compile(r"(KEY|SECRET|TOKEN|PASSWORD)$")
SECRET_SHAPES = (
    r"-----BEGIN [A-Z ]*KEY-----.*?(?:-----END [A-Z ]*KEY-----|$)",
    r"\bgh[opsur]_[\w.-]{20,}",
    r"\beyJ[\w-]+\.[\w-]+\.[\w-]+",  # a JWT
)

log = logging.getLogger(__name__)


def configure(level: str, secrets: Iterable[str]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(secrets))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("autoresearch_app").setLevel(level.upper())  # libraries only warn


def formatter(secrets: Iterable[str]) -> logging.Formatter:
    """No message is meant to hold a secret, but a library's error may quote one."""
    in_environment = [value for name, value in os.environ.items() if SECRET_VARIABLE.search(name)]
    known = {*filter(None, secrets), *(value for value in in_environment if len(value) >= 8)}
    literals = map(re.escape, sorted(known, key=len, reverse=True))
    secret = re.compile("|".join([*SECRET_SHAPES, *literals]), re.DOTALL)

    def blank_out(_logger: object, _method: str, fields: EventDict) -> EventDict:
        texts = {name: secret.sub("***", fields[name]) for name in ("event", "exception") if name in fields}
        return {**fields, **texts}

    return structlog.stdlib.ProcessorFormatter(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.processors.add_log_level,
            structlog.processors.format_exc_info,
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            blank_out,
            structlog.processors.JSONRenderer(),
        ]
    )


@contextmanager
def logging_errors(**about: object) -> Iterator[None]:
    """Logs the trouble of one run, repository or installation, and keeps it from reaching the others."""
    with structlog.contextvars.bound_contextvars(**about):
        try:
            yield
        except ForgeError as error:
            log.warning("%s", error)
        except Exception:
            log.exception("An unexpected error. It will be tried again.")
