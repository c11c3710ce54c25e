"""Options that several commands share."""

from typing import Annotated

import typer


def duration(text: str) -> float:
    from autoresearch_action.config.values import parse_duration

    try:
        return parse_duration(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a time like 90s, 10m or 2h.") from None


Json = Annotated[bool, typer.Option("--json", help="Print exactly one JSON object.")]
NoSandbox = Annotated[
    bool,
    typer.Option("--no-sandbox", help="Where bubblewrap does not work, run the code with your own rights."),
]
Tag = Annotated[
    str | None, typer.Option("--tag", metavar="TAG", help="The run, if not the current branch's.")
]
Timeout = Annotated[
    float | None,
    typer.Option(parser=duration, metavar="TIME", help="Give up waiting after this long, like 10m."),
]
