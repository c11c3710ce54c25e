import json
import logging

from autoresearch_app.server import logs


def test_a_line_is_json_with_its_context_and_without_secrets(github, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-operator")
    caplog.handler.setFormatter(logs.formatter(['pass"word']))
    secrets = ['pass"word', "sk-of-the-operator", github.app.jwt(), github.user("agent").token]
    with logs.logging_errors(run="acme/widgets#1"):
        logging.getLogger("library").warning("Two\nlines, %s", github.app.private_key)
        raise ValueError(" ".join(secrets))

    warning, error = map(json.loads, caplog.text.splitlines())
    assert (warning["event"], warning["level"], warning["run"]) == (
        "Two\nlines, ***\n",
        "warning",
        "acme/widgets#1",
    )
    assert error["exception"].endswith("ValueError: *** *** *** ***")
