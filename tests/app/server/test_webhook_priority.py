import time

from autoresearch_app.server import webhook_priority


def test_passes_pause_once_for_the_deliveries_since_the_last_pause(monkeypatch):
    webhook_priority.wait_for_deliveries()
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    webhook_priority.wait_for_deliveries()
    assert pauses == []

    webhook_priority.note_delivery()
    webhook_priority.note_delivery()
    webhook_priority.wait_for_deliveries()
    webhook_priority.wait_for_deliveries()
    assert pauses == [webhook_priority.PAUSE_SECONDS]
