"""The tour in docs/architecture.md names functions that really run, in its order."""

import re
import sys
import threading
from pathlib import Path

import autoresearch_app

PACKAGE = Path(autoresearch_app.__file__).parent
MANUAL = Path(__file__).parents[3] / "docs/architecture.md"


def test_a_discard_goes_the_way_that_the_manual_says(story):
    tour = re.findall(r"^\d+\. `([\w/]+\.py)`: `(\w+)`", MANUAL.read_text("utf-8"), re.MULTILINE)
    ahead = [(str(PACKAGE / path), function) for path, function in tour]

    def note(frame, *_):
        if ahead and ahead[0] == (frame.f_code.co_filename, frame.f_code.co_name):
            del ahead[0]

    before = sys.gettrace(), threading.gettrace()
    try:
        sys.settrace(note)
        threading.settrace(note)
        story.push()
        story.finish("DISCARD")
    finally:
        sys.settrace(before[0])
        threading.settrace(before[1])
    assert (ahead, story.settled) == ([], True)
    assert 10 <= len({path for path, _ in tour}) <= 20
