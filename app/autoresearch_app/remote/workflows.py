"""Pushing nothing that would start the repository's own workflows."""

from autoresearch_action.source.git import read_blobs
from autoresearch_app.checkout import Checkout
from autoresearch_app.errors import UserError
from autoresearch_app.workflows import refusal
from autoresearch_app.workflows.events import RunPull
from autoresearch_app.workflows.syntax import FOLDER, is_workflow


def require_safe(checkout: Checkout, pull: RunPull, *commits: str, then: str) -> None:
    if why := refusal.objection(pull, *(_files(checkout, commit) for commit in commits), then=then):
        raise UserError(f"Nothing was pushed. {why}", refusal.REASON)


def _files(checkout: Checkout, commit: str) -> dict[str, bytes]:
    rows = (
        row.split("\t", 1) for row in checkout.git("ls-tree", "-z", commit, f"{FOLDER}/").split("\0")[:-1]
    )
    shas = {path: facts.split()[2] for facts, path in rows if " blob " in facts and is_workflow(path)}
    blobs = read_blobs(checkout.root, shas.values())
    return {path: blobs[sha] for path, sha in shas.items()}
