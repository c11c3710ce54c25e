"""A workflow file, as far as it decides which jobs start and what they check out."""

from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

FOLDER = ".github/workflows"
MAX_BYTES = 2**20

Names = Annotated[list[str], BeforeValidator(lambda it: it if not isinstance(it, str) else it.splitlines())]


class Unreadable(Exception):
    """The message says why."""


class Trigger(BaseModel):
    branches: Names = []
    branches_ignore: Names = Field(default=[], alias="branches-ignore")
    tags: Names = []
    tags_ignore: Names = Field(default=[], alias="tags-ignore")
    workflows: Names = []


def _triggers(on: object) -> object:
    if isinstance(on, dict):
        return {event: it if isinstance(it, dict) else {} for event, it in on.items()}
    events = on if isinstance(on, list) else [on]
    return {event: {} for event in events} if all(isinstance(it, str) for it in events) else on


Settings = Annotated[dict[str, str], BeforeValidator(lambda it: {"": it} if isinstance(it, str) else it)]


class WorkflowStep(BaseModel):
    uses: str = ""
    run: str = ""
    inputs: Settings = Field(default={}, alias="with")
    env: Settings = {}


class WorkflowJob(BaseModel):
    condition: str = Field(default="", alias="if")
    needs: Names = []
    uses: str = ""
    env: Settings = {}
    steps: list[WorkflowStep] = []


class Workflow(BaseModel):
    name: str = ""
    on: Annotated[dict[str, Trigger], BeforeValidator(_triggers)] = {}
    env: Settings = {}
    jobs: dict[str, WorkflowJob] = {}


class _Loader(yaml.BaseLoader):
    """Every scalar stays text, so `on` is not read as true."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value) or "<<" in mapping:
            raise Unreadable(f"the mapping at line {node.start_mark.line + 1} repeats a key or uses `<<`")
        return mapping


def is_workflow(name: str) -> bool:
    return name.lower().endswith((".yml", ".yaml"))


def load(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Unreadable(f"line {line} is not valid YAML") from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise Unreadable("it is not valid YAML") from None


def parse(content: bytes) -> Workflow:
    if len(content) > MAX_BYTES:
        raise Unreadable("it is larger than 1 MiB")
    try:
        return Workflow.model_validate(load(content.decode()) or {})
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8") from None
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
        raise Unreadable(f"{place} is not what a workflow has there") from None
