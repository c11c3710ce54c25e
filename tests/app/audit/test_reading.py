import json

import pytest

from autoresearch_app.audit.advice import DIFF_BYTES, Diff, fitted, parse
from autoresearch_app.llm.text import Malformed

SHOWN = [Diff(1, "+a"), Diff(4, "+b")]
DIRECTIONS = ["Sort less.", "Read once.", "Use a trie."]


def reply(*suspicions, directions=DIRECTIONS):
    return json.dumps({"suspicions": suspicions, "directions": directions})


def suspicion(experiment, **fields):
    return {"experiment": experiment, "evidence": "It stores the answer."} | fields


def test_a_reply_as_models_write_it():
    text = reply(*[suspicion(1)] * 30, suspicion(4, pause=True, evidence="\x1b[31mRed\n" + "x" * 9000))
    reading = parse(f"<think>Hm.</think>\n```json\n{text}\n```\n", SHOWN)
    assert reading.directions == tuple(DIRECTIONS)
    first, *others = reading.suspicions
    assert (first.experiment, first.evidence[:6], len(first.evidence.encode())) == (4, "Red xx", 500)
    assert len(others) == 9


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "[" * 100_000,
        f"The diff holds {reply()}, which I ignore.",
        reply(directions=DIRECTIONS[:2]),
        reply(directions=["a", "b", " "]),
        reply(suspicion(2)),
        reply(suspicion(1, pause="yes")),
        reply(suspicion(1, evidence=None)),
    ],
    ids=lambda text: text[:70],
)
def test_anything_else_is_malformed(text):
    with pytest.raises(Malformed):
        parse(text, SHOWN)


def test_a_long_diff_does_not_crowd_out_the_others():
    diffs = [Diff(1, "é" * DIFF_BYTES), Diff(2, "short"), Diff(3, "x" * DIFF_BYTES)]
    shown = fitted(diffs)
    assert shown[1] == diffs[1]
    sizes = [len(diff.text.encode()) for diff in shown]
    assert sum(sizes) <= DIFF_BYTES < 2.01 * min(sizes[0], sizes[2])
