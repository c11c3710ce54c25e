"""What is being waited for, on standard error."""

import re
import shutil
import sys
import time
from typing import Self

from autoresearch_app.run.text import one_line

QUIET_SECONDS = 15


class Progress:
    """One line that rewrites itself on a terminal; elsewhere, a line a stage.

    It has no thread and no animation, since anything that ran here would disturb the measurement.
    """

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._began = self._shown_at = time.monotonic()
        self._stage = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live and self._stage:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def __call__(self, text: str) -> None:
        now = time.monotonic()
        line = f"[{now - self._began:3.0f}s] {one_line(text)}"
        stage = re.sub(r"\d+", "", text)
        if self._live:
            print(
                f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}",
                end="",
                file=sys.stderr,
                flush=True,
            )
        elif stage != self._stage or now - self._shown_at > QUIET_SECONDS:
            print(line, file=sys.stderr, flush=True)
            self._shown_at = now
        self._stage = stage
