"""What is remembered about a run. Its size does not grow with the number of experiments."""

from autoresearch_app.run.caveat import Caveat
from autoresearch_app.run.commit import Commit
from autoresearch_app.run.parts import Draft, Finalization, Group, Part
from autoresearch_app.run.reviews import Allowance, Audit, Measurement
from autoresearch_app.run.state import Branch, Cause, Flight, Phase, Policy, Request, Run, RunState
from autoresearch_app.run.tally import Level, Result, Tally
from autoresearch_app.run.value import Value

__all__ = [
    "Allowance",
    "Audit",
    "Branch",
    "Cause",
    "Caveat",
    "Commit",
    "Draft",
    "Finalization",
    "Flight",
    "Group",
    "Level",
    "Measurement",
    "Part",
    "Phase",
    "Policy",
    "Request",
    "Result",
    "Run",
    "RunState",
    "Tally",
    "Value",
]
