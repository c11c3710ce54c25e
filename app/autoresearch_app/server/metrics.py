"""The routes for an operator's monitoring. Counters are this replica's; gauges cover the whole ledger."""

from collections.abc import Callable
from dataclasses import asdict

import httpx
from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from autoresearch_app.ledger import Ledger
from autoresearch_app.ledger.store import Counts

WEBHOOKS = Counter("autoresearch_webhooks", "Deliveries, by the answer's status.", ["status"])
WEBHOOK_SECONDS = Histogram("autoresearch_webhook_seconds", "The time to answer a delivery.")
RECONCILES = Counter("autoresearch_reconciles", "Passes over a run, by how they ended.", ["outcome"])
RECONCILE_SECONDS = Histogram("autoresearch_reconcile_seconds", "The time of one pass over a run.")
GITHUB_REQUESTS = Counter(
    "autoresearch_github_requests", "Requests that were answered.", ["method", "status"]
)

_GAUGES = {
    "open_runs": Gauge("autoresearch_runs_open", "Runs that have not ended and are within reach."),
    "shelved_runs": Gauge("autoresearch_runs_shelved", "Runs whose repository is out of reach."),
    "due_runs": Gauge("autoresearch_runs_due", "Runs that wait for a pass."),
    "longest_wait": Gauge("autoresearch_longest_wait_seconds", "How long the first of them has waited."),
    "jobs_in_flight": Gauge("autoresearch_jobs_in_flight", "Jobs that hold a slot."),
    "jobs_waiting": Gauge("autoresearch_jobs_waiting", "Jobs that wait for a slot."),
}


def count_request(response: httpx.Response) -> None:
    GITHUB_REQUESTS.labels(response.request.method, response.status_code).inc()


def render(counts: Counts | None) -> bytes:
    """Without the ledger's counts the gauges read NaN, and the counters can still be seen."""
    values = asdict(counts) if counts else {}
    for name, gauge in _GAUGES.items():
        gauge.set(values.get(name, float("nan")))
    return generate_latest()


def router(ledger: Ledger, is_working: Callable[[], bool]) -> APIRouter:
    routes = APIRouter()

    def counts() -> Counts | None:
        try:
            return ledger.counts()
        except SQLAlchemyError:
            return None

    @routes.get("/healthz")
    async def health() -> str:
        if not is_working():
            raise HTTPException(503, "The scheduler has stopped. Restart the server.")
        return "ok"

    @routes.get("/readyz")
    def readiness() -> str:
        """GitHub is not asked: while it is down, webhooks are still worth taking."""
        if counts() is None:
            raise HTTPException(503, "The database does not answer.")
        return "ok"

    @routes.get("/metrics")
    def figures() -> Response:
        return Response(render(counts()), media_type=CONTENT_TYPE_LATEST)

    return routes
