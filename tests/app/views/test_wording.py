"""What people and agents read in a terminal, whole. After a change, run `pytest --snapshot-update`."""

import pytest

from autoresearch_app.run.records import Audit
from autoresearch_app.run.state import Cause, Phase
from autoresearch_app.views import digest, export
from autoresearch_app.views.digest import CheckoutStatus
from autoresearch_app.views.status import report_text, status_text
from tests.app.views.ledgers import measurement, usual

VIEWS = {
    "status": lambda made: status_text("t", made.state),
    "report": lambda made: report_text("t", made.state),
    "digest": lambda made: digest.digest("t", made.state, made.entries, CheckoutStatus(), as_json=False),
    "tsv": lambda made: export.tsv(made.entries),
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_running_run(view, snapshot):
    assert VIEWS[view](usual()) == snapshot


@pytest.mark.parametrize("view", ["status", "report", "digest"])
def test_a_paused_run_that_was_audited(view, snapshot):
    made = usual()
    made.set(
        phase=Phase.PAUSED,
        cause=Cause(reason="runner_failed", message="The runner went away."),
        fresh=measurement(made.state.baseline),
        audit=Audit(after=4, findings=("Two ideas were tried twice.",), directions=("Read less.",)),
    )
    assert VIEWS[view](made) == snapshot
