"""Gives both sides the same input where a benchmark draws it at random without a seed.

`random` and NumPy take their seeds from the round's. Nothing is imported for that: a command's start-up is
on the clock.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

VARIABLE = "AUTORESEARCH_SEEDING"
# For a `.pth` file, which works where a command sets its own PYTHONPATH.
HOOK = f"import os; {VARIABLE!r} in os.environ and __import__('autoresearch_guest.seeding').seeding.install()"

_system_bytes = os.urandom
_source: Any = None  # a generator, from the time that `random` is imported
_forks = 0


def install() -> None:
    if os.urandom is not _system_bytes:
        return
    os.urandom = _urandom
    if "random" in sys.modules:
        _seed(sys.modules["random"])
    else:
        sys.meta_path.insert(0, _OnImport())


def remember() -> Callable[[], None]:
    """A function that puts the generators back. What the measured code draws must not move later inputs."""
    saved = [(each.setstate, each.getstate()) for each in (_source, sys.modules.get("random")) if each]
    if numpy := sys.modules.get("numpy.random"):
        saved.append((numpy.set_state, numpy.get_state()))

    def restore() -> None:
        for put, state in saved:
            put(state)

    return restore


class _OnImport:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "random":
            return None
        sys.meta_path.remove(self)
        spec: Any = next(filter(None, (finder.find_spec(name, path) for finder in sys.meta_path)))
        load = spec.loader.exec_module

        def load_and_seed(module: Any) -> None:
            load(module)
            if hasattr(module, "_inst"):  # and not a module of the project's with this name
                _seed(module)

        spec.loader.exec_module = load_and_seed
        return spec


def _seed(random: Any) -> None:
    global _source
    _source = random.Random(int(os.environ["AUTORESEARCH_SEED"]))
    plain = random.Random.seed

    def seed(self: Any, a: Any = None, version: int = 2) -> None:
        # The names of temporary files stay random: they are no input, and must not collide.
        if a is None and _caller("random") != "tempfile":
            a = _source.getrandbits(64)
        plain(self, a, version)

    def count_fork() -> None:
        global _forks
        _forks += 1

    def seed_child() -> None:
        _source.seed(_source.getrandbits(64) + _forks)
        random.seed()

    random.Random.seed = seed
    random.seed = random._inst.seed
    random._urandom = _source.randbytes  # for `SystemRandom`, `secrets` and NumPy
    random.seed()
    os.register_at_fork(before=count_fork, after_in_child=seed_child)


def _urandom(size: int, /) -> bytes:
    """Only the benchmark's own script gets the same bytes: a library may need them to be unique."""
    caller = _caller("uuid")
    if caller != "__main__" and not any(word in caller for word in ("bench", "test_", "_test", "conftest")):
        return _system_bytes(size)
    __import__("random")
    return bytes(_source.randbytes(size))


def _caller(passing: str) -> str:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == passing:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))
