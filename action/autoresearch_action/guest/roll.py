"""A pytest plugin that records which tests pass, and checks that a test can still fail.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .fixture import Call, Fixture, file_of

# Taken out of the environment, so that a pytest which the tests themselves start stays off the roll.
DESTINATION = os.environ.pop("AUTORESEARCH_ROLL", None)


class Roll:
    def __init__(self, destination: str) -> None:
        self.destination = destination
        self.passed: list[str] = []
        self.failed: list[str] = []
        self.rigged = False
        self.files: set[str] = set()
        self.doctests = False

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if isinstance(item, pytest.Function):
            self.files.add(file_of(item))
        self.doctests |= type(item).__name__ == "DoctestItem"

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Under xdist only the workers have the tests, so the check that one can fail is theirs."""
        node.workerinput["autoresearch_roll"] = self.destination

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed.append(report.nodeid)
        elif report.when == "call" and report.passed:
            self.passed.append(report.nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, None, None]:
        """Code under test can patch pytest into passing everything. Then this test passes too."""
        yield
        module = next(filter(None, (item.getparent(pytest.Module) for item in session.items)), None)
        if module and not self.failed:
            canary = pytest.Function.from_parent(module, name=f"test_{os.urandom(4).hex()}", callobj=fail)
            self.rigged = any(r.when == "call" and r.passed for r in runtestprotocol(canary, log=False))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        names = (
            {} if hasattr(session.config, "workerinput") else {"passed": self.passed, "failed": self.failed}
        )
        with open(self.destination, "a", encoding="utf-8") as file:
            found = {"files": sorted(self.files), "doctests": self.doctests, "rigged": self.rigged}
            file.write(json.dumps({**names, **found}) + "\n")


def fail() -> None:
    raise AssertionError


class SingleCall:
    @pytest.fixture
    def benchmark(self, request: pytest.FixtureRequest) -> Fixture:
        return Fixture(request.node.name, Call.once, enabled=False)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """Among the tests a benchmark runs once, with or without pytest-benchmark installed."""
    if hasattr(config.option, "benchmark_disable"):
        config.option.benchmark_disable = not config.option.benchmark_only
    else:
        config.addinivalue_line("markers", "benchmark: options of a benchmark")
        config.pluginmanager.register(SingleCall())
    if destination := getattr(config, "workerinput", {}).get("autoresearch_roll", DESTINATION):
        config.pluginmanager.register(Roll(destination))
