"""What a run on GitHub needs, as far as the user's token can see. Nothing here writes."""

import base64
import os
from typing import Any

from pydantic import Field

from autoresearch_action.config import CONFIG_PATH
from autoresearch_action.config.loading import parse_config
from autoresearch_app.github import payloads
from autoresearch_app.github.api import Api, new_client
from autoresearch_app.github.repository import Repository
from autoresearch_app.github.user import PUBLIC_API, find_token, repository_name
from autoresearch_app.local.checkout import Checkout
from autoresearch_app.onboarding.files import PLACEHOLDER, WORKFLOW_PATH
from autoresearch_app.onboarding.finding import Result, Unknowable, advise
from autoresearch_app.workflows import refusal
from autoresearch_app.workflows.events import RunPull


class Details(payloads.Payload):
    default_branch: str
    permissions: dict[str, bool] | None = None


class File(payloads.Payload):
    content: str


class Rule(payloads.Payload):
    type: str
    parameters: dict[str, Any] = Field(default_factory=dict)


class Preconditions:
    def __init__(self, checkout: Checkout) -> None:
        origin = checkout.try_git("config", "remote.origin.url")
        if origin is None:
            raise Unknowable("There is no remote `origin`. A run with --local needs none.")
        name, url = repository_name(origin), os.environ.get("GITHUB_API_URL") or PUBLIC_API
        self._api = Api(new_client(url), find_token(url))
        self._repository = Repository(self._api, name, app_id=0)
        self._details = self._api.get(Details, self._repository.path(""))
        self._branch = self._details.default_branch

    def token(self) -> Result:
        rights = self._details.permissions
        if not rights:
            raise Unknowable("GitHub does not say what this kind of token may do.")
        if rights.get("admin"):
            return "It is an admin's.", "An agent with it could change the referee. Give the agent its own."
        fact = f"It can {'write to' if rights.get('push') else 'only read'} {self._repository.name}."
        return advise(fact, not rights.get("push"), "`start` and `submit` need write access.")

    def workflow(self) -> Result:
        fact, advice = self._own_workflow()
        head = self._repository.head(self._branch)
        files = self._repository.workflow_files(head) if head else ()
        why = refusal.objection(RunPull(self._branch), *files, then=refusal.BEFORE_START)
        if why is None:
            return fact if advice else f"{fact} A run starts no other job there.", advice
        return fact, f"{advice or ''}\nA run cannot start. {why}"

    def _own_workflow(self) -> Result:
        text = self._file(WORKFLOW_PATH)
        if text is None:
            return f"{WORKFLOW_PATH} is not on {self._branch}.", "Run `autoresearch init`, and push."
        advice = f"It still says {PLACEHOLDER}. Name your copy of autoresearch there."
        return advise(f"It is on {self._branch}.", PLACEHOLDER.encode() in text, advice)

    def app_id(self) -> Result:
        text = self._file(CONFIG_PATH)
        if text is None:
            return f"{CONFIG_PATH} is not on {self._branch}.", "Run `autoresearch init`, and push."
        app_id = parse_config(text).app_id
        return advise(
            f"`app_id` is {app_id or 'not set'} on {self._branch}.", not app_id, "Set it, and push."
        )

    def approval(self) -> Result:
        rules = self._api.each(Rule, self._repository.path(f"rules/branches/{self._branch}"))
        if any(
            r.type == "pull_request" and r.parameters.get("required_approving_review_count") for r in rules
        ):
            return f"A ruleset requires one to merge into {self._branch}.", None
        return (
            f"No ruleset requires one to merge into {self._branch}.",
            "Add one, or the agent can merge its own work. Classic branch protection was not looked at.",
        )

    def installation(self) -> Result:
        raise Unknowable(
            "Only the App can ask whether it is installed. `start` will show whether it answers."
        )

    def _file(self, path: str) -> bytes | None:
        file = self._api.find(File, self._repository.path(f"contents/{path}"))
        return base64.b64decode(file.content) if file else None
