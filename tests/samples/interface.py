"""The names that users' programs rely on: commands, flags, config keys, settings and JSON keys.

Run `python -m tests.samples.interface` at a release's commit to pin them. Released lists never change.
"""

import io
import json
import os
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import typer
import yaml

from autoresearch_action import __version__, engine
from autoresearch_action.config import Config
from autoresearch_action.job import Job
from autoresearch_action.verdict import Status, Verdict
from autoresearch_app import cli
from autoresearch_app.cli.commands import app
from autoresearch_app.forge.comments import Command
from autoresearch_app.llm.endpoint import ModelSettings
from autoresearch_app.server.settings import Settings
from tests.app.scripted import project, verdict_for
from tests.app.views.ledgers import delta

FOLDER = Path(__file__).parent


def names(scratch):
    root = typer.main.get_command(app)
    for name, command in {"": root, **root.commands}.items():
        yield f"command {name}".strip()
        for option in (it for it in command.params if it.param_type_name == "option"):
            yield from (f"flag {name} {flag}" for flag in (*option.opts, *option.secondary_opts))
    yield from (f"comment {command}" for command in Command)
    yield from (f"exit {status} {status.exit_code}" for status in Status)
    yield from (f"setting {name}" for name in (*Settings.model_fields, *ModelSettings.model_fields))
    action = yaml.safe_load((FOLDER.parents[1] / "action.yml").read_text("utf-8"))
    yield from (f"action {part} {name}" for part in ("inputs", "outputs") for name in action[part])
    for name, model in {"config": Config, "job": Job, "verdict": Verdict}.items():
        schema = model.model_json_schema()
        yield from declared(schema, schema.get("$defs", {}), f"{name} ")
    for name, printed in printed_json(scratch):
        yield from keys(printed, f"json {name} ")


def declared(schema, definitions, path):
    """Every key of a JSON schema, and every value of a choice."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        rest = {key: value for key, value in definitions.items() if key != name}
        yield from declared(definitions.get(name, {}), rest, path)
    yield from (f"{path}={value}" for value in schema.get("enum", ()))
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from declared(inner, definitions, f"{path}.{key}")
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from declared(inner, definitions, path)


def keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from keys(inner, f"{path}.{key}")


def printed_json(scratch):
    """What the commands print during a short local run, in which each commit names its own verdict."""
    repo, printed = project(scratch / "repository"), []

    def ask(*arguments):
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as out:
            cli.run(["-C", str(repo.path), *arguments])
        printed.extend((arguments[0], json.loads(line)) for line in out.buffer.getvalue().splitlines())

    def evaluate(_, job, **options):
        status = repo.git("show", f"{job.candidate}:code.txt").replace("anchor", "KEEP")
        if status == "DISCARD":
            ask("status", "--json")
        return verdict_for(job, status, score=0.5, interval=(0.49, 0.51), deltas=[delta(2, 1)])

    with patch.object(engine, "evaluate", evaluate):
        ask("start", "t", "--local", "--json")
        for status in ("KEEP", "DISCARD"):
            repo.commit({"code.txt": status}, "Try it\n\nHypothesis: it helps\nIdea: try more")
            ask("submit", "--json")
        for command in ("report", "finalize", "stop", "status", "digest"):
            ask(command, "--json")
        ask("export", "--format", "jsonl")
        ask("plan", "--no-run", "--json")
    return printed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AUTORESEARCH_STATE_HOME"] = f"{folder}/state"
        lines = sorted(set(names(Path(folder))))
    (FOLDER / f"interface-{__version__}.txt").write_text("\n".join([*lines, ""]), "utf-8")
