"""A pytest plugin that presents asv suites and pyperf scripts as tests with the `benchmark` fixture.

Neither tool need be installed. Their own timing is not used.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import argparse
import fnmatch
import inspect
import itertools
import os
import platform
import re
import runpy
import subprocess
import sys
import textwrap
import time
import types
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

ASV_NAME = re.compile(r"time_\w+|time[A-Z]\w*")
ASV_SOURCE = re.compile(rb"def time[_A-Z]")
PYPERF_SOURCE = re.compile(rb"(?ms)^\s*(?:import|from) pyperf\b.*\bRunner\(")
PYTEST_SOURCE = re.compile(rb"def test\w*\([^)]*\bbenchmark\b|mark\.benchmark")
NOT_APPLICABLE = "asv: not applicable"  # the reason of a skip that the suite itself asks for


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    """pytest passes over a file in a folder that is not named like a test."""
    names = [*parent.config.getini("python_files"), "conftest.py", "__init__.py"]
    taken = parent.session.isinitpath(file_path) or any(fnmatch.fnmatch(file_path.name, n) for n in names)
    if file_path.suffix != ".py" or taken:
        return None
    module = pytest_pycollect_makemodule(file_path, parent)
    if not module and PYTEST_SOURCE.search(file_path.read_bytes()):
        return pytest.Module.from_parent(parent, path=file_path)
    return module


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    source = module_path.read_bytes()
    if PYTEST_SOURCE.search(source) or module_path.name == "__init__.py":
        return None
    if PYPERF_SOURCE.search(source):
        return PyperfScript.from_parent(parent, path=module_path)
    if ASV_SOURCE.search(source) and _is_among_benchmarks(module_path):
        return AsvModule.from_parent(parent, path=module_path)
    return None


def _is_among_benchmarks(path: Path) -> bool:
    inside = Path(os.path.relpath(path, os.environ["AUTORESEARCH_TREE"]))
    return bool(re.search(r"bench|asv|perf", str(inside), re.IGNORECASE))


def _item(parent: pytest.Module, name: str, run: Callable[[Any], None]) -> pytest.Function:
    def test(benchmark: Any) -> None:
        run(benchmark)

    return pytest.Function.from_parent(parent, name=name, callobj=test)


class AsvModule(pytest.Module):
    def collect(self) -> Iterator[pytest.Function]:
        self.caches: dict[Any, tuple[Any, ...]] = {}
        for name, member in list(vars(self.obj).items()):
            if name.startswith("_") or getattr(member, "__module__", None) != self.obj.__name__:
                continue
            if inspect.isclass(member) and not inspect.isabstract(member):
                for method in filter(ASV_NAME.fullmatch, dir(member)):
                    if callable(getattr(member, method)):
                        yield from self._cases(f"{name}.{method}", member, method)
            elif inspect.isfunction(member) and ASV_NAME.fullmatch(name):
                yield from self._cases(name, None, name)

    def _cases(self, name: str, kind: type | None, method: str) -> Iterator[pytest.Function]:
        function = getattr(kind or self.obj, method)
        params = list(_first("params", [function, kind]) or ())
        if params and not isinstance(params[0], (list, tuple)):
            params = [params]
        for values in itertools.product(*params):
            skipped = getattr(function, "skip_params", ())
            if not (getattr(function, "skip_benchmark", False) or values in skipped):
                label = f"[{'-'.join(map(_label, values))}]" if values else ""
                yield _item(self, name + label, partial(self._run, kind, method, values))

    def _run(self, kind: type | None, method: str, values: tuple[Any, ...], benchmark: Any) -> None:
        instance = kind and kind()
        function = getattr(self.obj if kind is None else instance, method)
        owners = [function, instance, self.obj]
        if fill := _first("setup_cache", owners):
            key = getattr(fill, "__func__", fill)
            if key not in self.caches:
                cached = fill()
                self.caches[key] = () if cached is None else (cached,)
            values = (*self.caches[key], *values)
        try:
            for setup in _all("setup", owners[::-1]):
                setup(*values)
        except NotImplementedError:
            pytest.skip(NOT_APPLICABLE)
        benchmark(function, *values)
        for teardown in _all("teardown", owners):
            teardown(*values)


def _all(name: str, owners: list[Any]) -> list[Any]:
    return [found for owner in owners if (found := getattr(owner, name, None)) is not None]


def _first(name: str, owners: list[Any]) -> Any:
    return next(iter(_all(name, owners)), None)


def _label(value: object) -> str:
    return re.sub(r"\s+", " ", str(getattr(value, "__name__", value)))[:40]


class PyperfScript(pytest.Module):
    """The script runs to its end while a stand-in for pyperf notes what it asks to have timed."""

    def _getobj(self) -> types.ModuleType:
        return types.ModuleType(self.path.stem)

    def collect(self) -> Iterator[pytest.Function]:
        found: list[tuple[str, Callable[[Any], None]]] = []
        stand_in = types.ModuleType("pyperf")
        vars(stand_in).update(
            Runner=lambda *_, **__: Runner(found),
            perf_counter=time.perf_counter,
            python_implementation=lambda: platform.python_implementation().lower(),
            python_has_jit=lambda: False,
        )
        sys.modules["pyperf"] = stand_in
        sys.path.insert(0, str(self.path.parent))
        arguments, sys.argv = sys.argv, [str(self.path)]
        try:
            runpy.run_path(str(self.path), run_name="__main__")
        except SystemExit as end:
            if end.code:
                raise RuntimeError(f"The script exited with {end.code!r}.") from None
        finally:
            sys.argv = arguments
        return (_item(self, name, run) for name, run in found)


class Runner:
    def __init__(self, found: list[tuple[str, Callable[[Any], None]]]) -> None:
        self.found = found
        self.metadata: dict[str, Any] = {}
        self.argparser = argparse.ArgumentParser()
        self.argparser.set_defaults(
            worker=True, verbose=False, quiet=True, fast=False, rigorous=False, loops=0
        )

    def parse_args(self, args: list[str] | None = None) -> argparse.Namespace:
        return self.argparser.parse_args(args or [])

    args = property(parse_args)

    def bench_func(self, name: str, function: Callable[..., Any], *args: Any, **_: Any) -> None:
        self.found.append((name, lambda benchmark: benchmark(function, *args)))

    bench_async_func = bench_func

    def bench_time_func(self, name: str, function: Callable[..., Any], *args: Any, **_: Any) -> None:
        """One loop at a time. What it returns is a time, and no result."""

        def loop(*args: Any) -> None:
            function(1, *args)

        self.bench_func(name, loop, *args)

    def bench_command(self, name: str, command: list[str]) -> None:
        self.bench_func(name, partial(subprocess.check_output, command))

    def timeit(self, name: str, stmt: Any = None, setup: Any = "", globals: Any = None, **_: Any) -> None:
        def run(benchmark: Any) -> None:
            scope = dict(globals or {})
            exec(_statements(setup), scope)
            text = _statements(stmt or name)
            try:
                code = compile(text, name, "eval")  # so that there is a result to compare
            except SyntaxError:
                code = compile(text, name, "exec")
            benchmark(partial(eval, code, scope))

        self.found.append((name, run))


def _statements(source: str | list[str]) -> str:
    return textwrap.dedent(source if isinstance(source, str) else "\n".join(source)).strip()
