"""A pytest plugin that supplies the `benchmark` fixture and hands each use of it to the engine.

Orders arrive pickled. Replies leave as JSON, because the engine trusts nothing from this process.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import importlib
import json
import os
import pickle
import re
import sys
from collections.abc import Generator
from functools import partial
from typing import Any

import pytest

from . import frames, other_suites, seeding, values
from .fixture import Call, Fixture, file_of, offer_options, without_benchmark_options
from .subject import Subject

CHANGING_ID = re.compile(r" at 0x[0-9a-f]+|0x[0-9a-f]{8,}|, line \d+|(?<=\.py):\d+")
MARKERS = ("benchmark", "codspeed_benchmark")


class Conversation:
    def __init__(self) -> None:
        self.failures: list[str] = []
        self.declared = False
        self.root = ""
        self.collected: list[pytest.Item] = []
        self.left_out: dict[str, str] = {}  # benchmarks that have not been measured, and why
        self.names: dict[str, str] = {}  # by pytest's id
        self.uses: dict[str, int] = {}  # of each name
        self.endless: list[str] = []  # the benchmarks that return an iterator with no end
        self.timed_whole: set[str] = set()
        self.only = self.open()

    def open(self) -> list[str] | None:
        """The tests that are wanted, or None for all the benchmarks."""
        for fd in (frames.ORDERS_FD, frames.REPLIES_FD):
            os.set_inheritable(fd, False)
        self.token, _, opening = pickle.loads(frames.receive(frames.ORDERS_FD))
        self.endless = opening["endless"]
        return opening["only"]  # type: ignore[no-any-return]

    def say(self, reply: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        frames.send(frames.REPLIES_FD, json.dumps({**reply, "token": self.token}).encode())
        self.token, order, arguments = pickle.loads(frames.receive(frames.ORDERS_FD))
        return order, arguments

    def serve(self, item: Any, call: Call) -> Any:
        self.left_out.pop(item.nodeid, None)
        name = self.name(item.nodeid)
        values.limit_iterators(endless=name in self.endless)
        subject, restore_generators = Subject(call, item.function.__code__.co_filename), seeding.remember()
        order, arguments = self.say({"at": name, "file": file_of(item)})
        while order != "next":
            order, arguments = self.say(getattr(subject, order)(**arguments))
        subject.restore()
        result = call.once()
        restore_generators()
        return result

    @pytest.fixture
    def benchmark(self, request: pytest.FixtureRequest) -> Fixture:
        return self._fixture(request)

    @pytest.fixture
    def codspeed_benchmark(self, benchmark: Fixture) -> Fixture:
        return benchmark

    @pytest.fixture
    def benchmark_weave(self, benchmark: Fixture) -> Any:
        return benchmark.weave

    def _fixture(self, request: pytest.FixtureRequest) -> Fixture:
        self.timed_whole.discard(request.node.nodeid)
        return Fixture(request.node.name, partial(self.serve, request.node), enabled=True)

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> Fixture | None:
        """A conftest's stand-in for the fixture would take ours out of use. One that wraps ours is fine."""
        if fixturedef.argname != "benchmark" or "benchmark" in fixturedef.argnames:
            return None
        fixture = self._fixture(request)
        fixturedef.cached_result = (fixture, fixturedef.cache_key(request), None)
        return fixture

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool | None:
        """A test with the marker alone is timed whole, as CodSpeed does."""
        if pyfuncitem.nodeid not in self.timed_whole:
            return None
        arguments = {name: pyfuncitem.funcargs[name] for name in _parameters(pyfuncitem)}
        self.serve(pyfuncitem, Call(pyfuncitem.obj, kwargs=arguments))
        return True

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """An address or a line number in a parameter's id would give the sides different benchmarks."""
        name = CHANGING_ID.sub("", item.nodeid)
        self.uses[name] = self.uses.get(name, 0) + 1
        self.names[item.nodeid] = name if self.uses[name] == 1 else f"{name}#{self.uses[name]}"
        self.collected.append(item)

    def name(self, node_id: str) -> str:
        return self.names.get(node_id, node_id)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        """Both sides must meet the benchmarks in one order, whatever a plugin has shuffled."""
        unsure = {i for i in items if "request" in getattr(i, "fixturenames", ()) and not _has_fixture(i)}
        unsure = unsure if unsure and _is_fetched_by_name() else set()
        if not (config.option.keyword or config.option.markexpr or config.option.deselect):
            dropped = set(self.collected) - set(items)
            self.left_out |= {i.nodeid: "is deselected" for i in dropped if _has_fixture(i) or _is_marked(i)}
        sure = {item for item in items if _has_fixture(item) or _is_marked(item)}
        self.left_out |= {item.nodeid: "never calls the `benchmark` fixture" for item in sure}
        self.timed_whole = {item.nodeid for item in sure if not _has_fixture(item)}
        self.timed_whole -= {item.nodeid for item in unsure if "request" in _parameters(item)}
        wanted = [item for item in sure | unsure if self.only is None or self.name(item.nodeid) in self.only]
        items[:] = sorted(wanted, key=lambda i: (i.location[0], i.location[1] or 0, self.name(i.nodeid)))

    def pytest_plugin_registered(self, plugin: object, manager: pytest.PytestPluginManager) -> None:
        """pytest refuses a conftest with hooks that nothing declares. These ones are never called."""
        if getattr(plugin, "__name__", "").endswith("conftest") and not self.declared:
            self.declared = any(name.startswith("pytest_benchmark_") for name in dir(plugin))
            if self.declared:
                manager.add_hookspecs(importlib.import_module("pytest_benchmark.hookspec"))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.failures.append(report.longreprtext)
        elif report.skipped and b"benchmark" in _text(os.path.join(self.root, report.fspath)):
            self.left_out[report.nodeid] = "is skipped"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.say({"failed": report.longreprtext, "at": self.name(report.nodeid)})
        elif report.skipped and report.nodeid in self.left_out:
            self.left_out[report.nodeid] = "is skipped"
            if other_suites.NOT_APPLICABLE in str(report.longrepr):
                del self.left_out[report.nodeid]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> Generator[None, None, None]:
        yield
        left_out = {self.name(node_id): why for node_id, why in self.left_out.items()}
        self.say(
            {"failed": "\n".join(self.failures)} if self.failures else {"at": None, "left_out": left_out}
        )


def _has_fixture(item: pytest.Item) -> bool:
    return "benchmark" in getattr(item, "fixturenames", ())


def _parameters(item: Any) -> tuple[str, ...]:
    return tuple(item._fixtureinfo.argnames)


def _is_marked(item: pytest.Item) -> bool:
    return any(item.get_closest_marker(name) for name in MARKERS)


def _is_fetched_by_name() -> bool:
    """Whether some code of the project's may ask for the fixture as a test runs."""
    tree = os.environ["AUTORESEARCH_TREE"]
    files = [
        vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys)
    ]
    texts = (_text(file) for file in files if file and file.startswith(tree) and "site-packages" not in file)
    return any(b"getfixturevalue" in text and b"benchmark" in text for text in texts)


def _text(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, args: list[str]
) -> Generator[None, None, None]:
    """Undo what the project's `addopts` may ask for and a measurement cannot bear."""
    seeding.install()
    args[:] = without_benchmark_options(args)
    options = early_config.known_args_namespace
    if getattr(options, "cov_source", None):
        options.cov_source = []
    if hasattr(options, "numprocesses"):
        args += ["-n", "0"]
    yield


def pytest_configure(config: pytest.Config) -> None:
    install(config, Conversation())


def install(config: pytest.Config, conversation: Conversation) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", f"{marker}: options of a benchmark")
    offer_options(config, only=True, enable=True)
    conversation.root = str(config.rootpath)
    config.pluginmanager.register(conversation)
    if int(pytest.__version__.partition(".")[0]) >= 7:  # older ones give these hooks other arguments
        config.pluginmanager.register(other_suites)
