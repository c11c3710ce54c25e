"""The symbolic links on the way to a file."""

import os
from collections.abc import Iterable
from pathlib import Path

MOST_LINKS = 40  # the kernel's limit


def links_to(path: Path) -> dict[Path, str]:
    """Each link that is followed to reach an absolute path: where it really is, and its relative target."""
    links: dict[Path, str] = {}
    here, ahead, followed = Path("/"), list(path.parts), 0
    while ahead and followed < MOST_LINKS:
        step = Path(os.path.normpath(here / ahead.pop(0)))
        if os.path.islink(step):
            target = step.readlink()
            links[step] = os.path.relpath(target, here) if target.is_absolute() else str(target)
            ahead[:0] = target.parts
            followed += 1
        else:
            here = step
    return links


def real_roots(paths: Iterable[Path]) -> list[Path]:
    """Where the paths lead, without those that are missing or lie inside another."""
    real = {Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}
    return sorted(path for path in real if real.isdisjoint(path.parents))
