"""The server's settings."""

import socket

import pytest

from autoresearch_app.run.errors import UserError
from autoresearch_app.server.serve import serve
from autoresearch_app.server.settings import load_settings


@pytest.fixture(autouse=True)
def _settings(github, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "app.pem").write_text(github.app.private_key)
    settings = {"APP_ID": "7", "PRIVATE_KEY_FILE": "app.pem", "WEBHOOK_SECRET": "s3cret", "PORT": "0"}
    for name, value in (settings | {"GITHUB_API_URL": github.url}).items():
        monkeypatch.setenv(f"AUTORESEARCH_{name}", value)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("WEBHOOK_SECRET", "", "Set AUTORESEARCH_WEBHOOK_SECRET to"),
        ("APP_ID", "", "Set AUTORESEARCH_APP_ID to"),
        ("APP_ID", "Iv1.abc", "AUTORESEARCH_APP_ID: Input should be a valid integer"),
        ("PRIVATE_KEY_FILE", "", "Set exactly one of AUTORESEARCH_PRIVATE_KEY_FILE and"),
        ("PRIVATE_KEY", "s3cret", "Set exactly one of"),
        ("PRIVATE_KEY_FILE", "gone.pem", "cannot read gone.pem"),
        ("PRIVATE_KEY_FILE", __file__, "does not hold an unencrypted RSA private key"),
        ("SWEEP_SECONDS", "0", "AUTORESEARCH_SWEEP_SECONDS: Input should be greater than 0"),
        ("DATABASE_URL", "sqlite:///no/such/folder.db", "cannot be opened"),
        ("DATABASE_URL", "s3cret", "AUTORESEARCH_DATABASE_URL cannot be used"),
    ],
)
def test_the_server_refuses_to_start_and_says_why(monkeypatch, name, value, message):
    monkeypatch.setenv(f"AUTORESEARCH_{name}", value)
    with pytest.raises(UserError, match=message) as refusal:
        serve()
    assert "s3cret" not in str(refusal.value)


def test_a_port_in_use_is_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("AUTORESEARCH_PORT", str(taken.getsockname()[1]))
        with pytest.raises(UserError, match="AUTORESEARCH_PORT"):
            serve()


@pytest.mark.parametrize("form", ['"{key}"', "{escaped}"])
def test_a_dotenv_file_saved_on_windows_can_hold_the_key(github, tmp_path, monkeypatch, form):
    monkeypatch.delenv("AUTORESEARCH_PRIVATE_KEY_FILE")
    key = github.app.private_key
    value = form.format(key=key, escaped=key.replace("\n", "\\n"))
    (tmp_path / ".env").write_text(
        f"AUTORESEARCH_PRIVATE_KEY={value}\nOTHER=1\n", "utf-8-sig", newline="\r\n"
    )
    assert load_settings().private_key.get_secret_value() == key
