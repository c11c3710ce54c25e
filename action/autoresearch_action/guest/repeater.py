"""A pytest plugin for `profile`: it gives the orders that the engine would, so that each benchmark repeats.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import time
from collections.abc import Generator
from typing import Any

import pytest

from . import benchmarks

pytest_load_initial_conftests = benchmarks.pytest_load_initial_conftests

LEAST_SECONDS = 0.2
Order = tuple[str, dict[str, Any]]


class RepeatingOrders(benchmarks.Conversation):
    seconds = 0.0

    def open(self) -> None:
        return None

    def say(self, reply: dict[str, Any]) -> Order:
        if "failed" in reply or reply.get("at", "") is None:  # pytest reports these by itself
            return "next", {}
        if "at" in reply:
            self.orders = self._orders()
            return next(self.orders)
        return self.orders.send(reply)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Each benchmark gets the same time, as each has the same weight in a score."""
        session.items[:] = [item for item in session.items if os.environ["AUTORESEARCH_ONLY"] in item.nodeid]
        self.seconds = max(
            LEAST_SECONDS, float(os.environ["AUTORESEARCH_SECONDS"]) / max(1, len(session.items))
        )

    def _orders(self) -> Generator[Order, dict[str, Any], None]:
        probe = yield "probe", {}
        deadline, calls = time.monotonic() + self.seconds, 1
        while (began := time.monotonic()) < deadline:
            yield "prepare", {}
            yield "run", {"calls": calls, "force": "iterator" in probe["deferred"]}
            if not probe["stepwise"] and time.monotonic() - began < self.seconds / 20:
                calls *= 2
        yield "next", {}


def pytest_configure(config: pytest.Config) -> None:
    benchmarks.install(config, RepeatingOrders())
