"""pyproject.toml declares what the source imports, and nothing else."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
OURS = {"autoresearch_action", "autoresearch_app"}
NOT_IMPORTED = {
    "hishel",  # by githubkit
    "httptools",  # by uvicorn
    "psycopg",  # by SQLAlchemy
    "py-spy",  # a program
    "uvloop",  # by uvicorn
}


def name(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def imported(folders):
    """The guest runs with the packages of the project that is measured."""
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    trees = [ast.parse(file.read_bytes()) for file in files if "guest" not in file.relative_to(ROOT).parts]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules = {it.partition(".")[0] for it in names}
    owners = packages_distributions() | {"pydantic_core": ["pydantic"]}  # which pins it
    return {name(owners.get(it, [it])[0]) for it in modules - sys.stdlib_module_names - OURS}


@pytest.mark.parametrize(
    ("declared", "folders", "others"),
    [
        (PROJECT["project"]["dependencies"], ["app", "action"], NOT_IMPORTED),
        (PROJECT["dependency-groups"]["engine"], ["action"], set()),
    ],
    ids=["package", "engine"],
)
def test_exactly_what_is_imported_is_declared(declared, folders, others):
    assert set(map(name, declared)) == imported(folders) | others
