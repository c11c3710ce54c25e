"""What a reviewer must know about kept work, beyond its scores."""

from typing import Literal

from autoresearch_app.run.value import Value

CaveatKind = Literal[
    "unjudged",  # a `rebaseline` took in files that no experiment judged; the detail names them
    "unexamined",  # an earlier release's `rebaseline` took the head as it was, and nothing has looked since
    "failed",  # a check that a decision overruled
    "waived",
    "not_possible",
    "unlisted",  # the verdict is an earlier release's, and lists no checks
    "warning",
]


class Caveat(Value):
    """One line for all the experiments that it applies to."""

    kind: CaveatKind
    check: str = ""
    detail: str = ""  # may quote the agent's text
    varies: bool = False  # the detail is the first of several, or is left out for lack of room
    experiments: tuple[int, ...] = ()  # the first of them
    count: int = 0  # all of them
    latest: int | None = None
    alone: bool = False  # it applies to a part's own measurement
