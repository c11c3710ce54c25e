"""The App's settings, from `AUTORESEARCH_*` variables or a `.env` file."""

from pathlib import Path
from typing import Literal, Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import Field, HttpUrl, SecretStr, ValidationError, model_validator
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, SettingsConfigDict

from autoresearch_app.run.errors import UserError
from autoresearch_app.server.workers import JOBS_PER_INSTALLATION

PREFIX = "AUTORESEARCH_"
WHERE_TO_FIND = {
    "app_id": "the App ID on the GitHub App's settings page",
    "webhook_secret": "the webhook secret that you gave the GitHub App",
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    app_id: int = Field(gt=0)
    private_key: SecretStr = SecretStr("")
    private_key_file: Path | None = None
    webhook_secret: SecretStr = Field(min_length=1)
    github_api_url: HttpUrl = HttpUrl("https://api.github.com")
    database_url: SecretStr = SecretStr("sqlite:///autoresearch.db")
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    sweep_seconds: float = Field(default=60, gt=0, allow_inf_nan=False)
    poll_seconds: float = Field(default=5, gt=0, allow_inf_nan=False)
    jobs_per_installation: int = Field(default=JOBS_PER_INSTALLATION, ge=1, le=100_000)
    log_level: Literal["info", "warning", "error"] = "info"

    @model_validator(mode="after")
    def _read_key(self) -> Self:
        pem = self.private_key.get_secret_value().replace("\\n", "\n")
        if bool(pem) == bool(self.private_key_file):
            raise ValueError(
                f"Set exactly one of {PREFIX}PRIVATE_KEY_FILE and {PREFIX}PRIVATE_KEY, to the path or the "
                "text of the .pem file from the GitHub App's settings page."
            )
        if self.private_key_file:
            pem = _read(self.private_key_file.expanduser())
        if not _is_rsa_key(pem):
            source = self.private_key_file or f"{PREFIX}PRIVATE_KEY"
            raise ValueError(
                f"{source} does not hold an unencrypted RSA private key in PEM form. "
                "Generate one on the GitHub App's settings page."
            )
        self.private_key = SecretStr(pem)
        return self


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = "\n".join(f"- {_explain(problem)}" for problem in error.errors())
        raise UserError(
            f"The App cannot start. In the environment or in .env:\n{problems}{_advice(error)}"
        ) from None
    except OSError as error:
        raise UserError(f"The App cannot start: .env cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError("The App cannot start: .env is not UTF-8 text. Save it as UTF-8.") from None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise ValueError(f"{PREFIX}PRIVATE_KEY_FILE: cannot read {path}: {error.strerror}.") from None


def _is_rsa_key(pem: str) -> bool:
    try:
        return isinstance(load_pem_private_key(pem.encode(), password=None), RSAPrivateKey)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return False


def _explain(problem: ErrorDetails) -> str:
    """Never with the offending value, which may be a secret."""
    if not problem["loc"]:
        return str(problem["ctx"]["error"])
    name = str(problem["loc"][0])
    if problem["type"] == "missing":
        return f"Set {PREFIX}{name.upper()} to {WHERE_TO_FIND[name]}."
    return f"{PREFIX}{name.upper()}: {problem['msg']}."


def _advice(error: ValidationError) -> str:
    has_no_app = any((it["type"], it["loc"]) == ("missing", ("app_id",)) for it in error.errors())
    return (
        "\nIf there is no App yet, `autoresearch register` creates one and writes .env." if has_no_app else ""
    )
