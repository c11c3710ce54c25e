"""The action's inputs, and the job that they stand for."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from autoresearch_action.job import Job
from autoresearch_action.source.git import GitError, git, resolve


class InputError(Exception):
    """The inputs name no job."""


@dataclass(frozen=True)
class Inputs:
    base: str
    head: str
    job: Job | None

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> Self:
        base, head, job = (environ.get(f"INPUT_{name}", "").strip() for name in ("BASE", "HEAD", "JOB"))
        if job and (base or head):
            raise InputError("Give the action either `job`, or `base` and `head`, but not both.")
        if not job and not (base and head):
            missing = "head" if base else "base"
            raise InputError(f"The input `{missing}` is empty. Give the action `base` and `head`, or `job`.")
        return cls(base, head, _parse_job(job) if job else None)

    @property
    def revisions(self) -> list[str]:
        if self.job:
            return [self.job.anchor, self.job.baseline, self.job.candidate]
        return [self.base, self.head]

    def to_job(self, repository: Path) -> Job:
        try:
            commits = [resolve(repository, revision) for revision in self.revisions]
        except GitError as error:
            raise InputError(f"{error}\nThe action needs actions/checkout with `fetch-depth: 0`.") from None
        if self.job:
            return self.job
        # What the base branch has gained since is not the pull request's doing.
        try:
            fork_point = git(repository, "merge-base", *commits).decode().strip()
        except GitError:
            raise InputError("`base` and `head` have no history in common in this checkout.") from None
        return Job(anchor=fork_point, baseline=fork_point, candidate=commits[1])


def _parse_job(text: str) -> Job:
    try:
        return Job.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, ("job", *problem["loc"])))
        raise InputError(
            f"The input `{where}` is not valid: {problem['msg']}. "
            "The App writes `job`; to compare two commits yourself, give `base` and `head`."
        ) from None
