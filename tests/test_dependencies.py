"""pyproject.toml declares what the source imports, and nothing else."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
IMPORT = re.compile(
    r"^ *(?:import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$|from (\w+)[\w.]* import )", re.MULTILINE
)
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
    """The guest and the demo's project run with the packages of the project that is measured."""
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    texts = [
        file.read_text("utf-8")
        for file in files
        if not {"guest", "project.py"} & {*file.relative_to(ROOT).parts}
    ]
    modules = {"".join(match) for text in texts for match in IMPORT.findall(text)}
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
