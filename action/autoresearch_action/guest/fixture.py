"""The `benchmark` fixture's forms of call, and the options of the plugins that it stands in for."""

from __future__ import annotations

import os
import time
from collections.abc import Awaitable, Callable
from types import CoroutineType
from typing import Any

SWITCHES = ("disable", "enable", "skip", "only", "autosave", "disable-gc", "save-data", "verbose", "quiet")


class Call:
    """What a test asks to have timed."""

    def __init__(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
    ) -> None:
        self.target = target
        self.function = self._first_call  # the target, or what awaits it
        self.args = tuple(args)
        self.kwargs = dict(kwargs or {})
        self.setup = setup
        self.teardown = teardown
        self.prepared = False
        self.seconds = 0.0  # of CPU time in `once`. The test may look at it; the referee never does.
        self._loop: Any = None

    def prepare(self) -> None:
        self.finish()
        if self.setup and (given := self.setup()):
            self.args, self.kwargs = tuple(given[0]), dict(given[1])
        self.prepared = True

    def finish(self) -> None:
        if self.prepared and self.teardown:
            self.teardown(*self.args, **self.kwargs)
        self.prepared = False

    def once(self) -> Any:
        self.prepare()
        begin = time.thread_time()
        result = self.function(*self.args, **self.kwargs)
        self.seconds = max(1e-9, time.thread_time() - begin)
        self.finish()
        if self._loop:
            self._loop.close()
        return result

    def _first_call(self, /, *args: Any, **kwargs: Any) -> Any:
        """An async function does its work only when it is awaited."""
        result = self.target(*args, **kwargs)
        if not isinstance(result, CoroutineType):
            self.function = self.target
            return result
        self.function = lambda *args, **kwargs: self._await(self.target(*args, **kwargs))
        return self._await(result)

    def _await(self, result: Awaitable[Any]) -> Any:
        self._loop = self._loop or __import__("asyncio").new_event_loop()
        return self._loop.run_until_complete(result)


class Stats:
    """pytest-benchmark's statistics, for the one call whose result the test gets."""

    def __init__(self, seconds: float) -> None:
        self.min = self.max = self.mean = self.median = self.total = self.q1 = self.q3 = seconds
        self.stddev = self.iqr = 0.0
        self.rounds = self.iterations = 1
        self.ops = 1 / seconds
        self.data = self.sorted_data = [seconds]
        self.stats = self

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def get(self, name: str, default: Any = None) -> Any:
        return vars(self).get(name, default)


class Fixture:
    """The call, decorator and `pedantic` forms of pytest-benchmark and pytest-codspeed."""

    def __init__(self, name: str, run: Callable[[Call], Any], *, enabled: bool) -> None:
        self.name = name
        self.enabled, self.disabled = enabled, not enabled
        self.stats: Stats | None = None
        self.group: str | None = None
        self.extra_info: dict[str, Any] = {}
        self._serve = run

    def __call__(self, target: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._run(Call(target, args, kwargs))

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        **_counts: int,
    ) -> Any:
        return self._run(Call(target, args, kwargs, setup, teardown))

    def weave(self, target: Any, **_options: Any) -> None:
        """Time the next call of a function or method, given itself or by its dotted name."""
        import pkgutil

        path = target if isinstance(target, str) else f"{target.__module__}.{target.__qualname__}"
        place, _, name = path.rpartition(".")
        owner = pkgutil.resolve_name(place)
        original, function = vars(owner)[name], getattr(owner, name)

        def woven(*args: Any, **kwargs: Any) -> Any:
            setattr(owner, name, original)
            return self(function, *args, **kwargs)

        unbound = isinstance(original, (staticmethod, classmethod))
        setattr(owner, name, staticmethod(woven) if unbound else woven)

    patch = weave

    def _run(self, call: Call) -> Any:
        result = self._serve(call)
        self.stats = Stats(call.seconds)
        return result


def file_of(item: Any) -> str:
    """The path of a test's file, from the root of the tree."""
    return os.path.relpath(str(getattr(item, "path", None) or item.fspath), os.environ["AUTORESEARCH_TREE"])


def offer_options(config: Any, **options: bool) -> None:
    """Let a conftest read the options of pytest-benchmark, by either name, where that is not loaded."""
    for name, value in {"skip": False, "only": False, "disable": False, "enable": False, **options}.items():
        for spelling in (f"benchmark_{name}", f"--benchmark-{name}"):
            setattr(config.option, spelling, value)


def without_benchmark_options(args: list[str]) -> list[str]:
    kept, value_next = [], False
    for arg in args:
        if arg.startswith(("--benchmark-", "--codspeed")):
            name = arg[2:].partition("-")[2]
            value_next = bool(name) and "=" not in name and name not in SWITCHES
            continue
        if not value_next or arg.startswith("-"):
            kept.append(arg)
        value_next = False
    return kept
