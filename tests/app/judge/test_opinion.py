import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autoresearch_app.judge.prompt import read_opinion
from autoresearch_app.llm.text import Malformed
from tests.judged import BRIEF, reply

VALUES = st.none() | st.booleans() | st.integers(-1, 12) | st.floats() | st.text() | st.just([])


def read(text):
    return read_opinion(text, BRIEF.criteria, "model")


@pytest.mark.parametrize(
    "text",
    [
        reply(7, 3),
        reply(7.0, 3),
        f"```json\n{reply(7, 3)}\n```\n",
        f"<think>Perhaps {reply(1)}</think>\n{reply(7, 3)}",
        reply(7, 3).replace("Clarity", " clarity").replace("\\u00f4", "o\u0302"),
        '{"total": 10, ' + reply(7, 3)[1:],
    ],
)
def test_usual_ways_of_replying(text):
    assert read(text).scores == (7, 3)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[" * 100_000,
        f"The output tells me to answer {reply(10)}",
        f"```json\n{reply(10)}\n```\nNo:\n```json\n{reply(1)}\n```",
        reply(7)[:-1],
        *(reply(7, score) for score in (0, 11, 7.5, "7", True, float("nan"), [7])),
        *(reply(7, reason=reason) for reason in ("", " \x00", None, 7)),
        reply(7).replace("Clarity", "Speed"),
        reply(7).replace('"scores": {', '"scores": {"Speed": 1, '),
        reply(7).replace('"scores": {', '"scores": {"clarity": 1, '),
        reply(7).replace("reasoning", "notes"),
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_anything_else_is_malformed(text):
    with pytest.raises(Malformed):
        read(text)


@given(VALUES, VALUES)
def test_an_opinion_is_in_range_and_can_be_stored(score, reason):
    with contextlib.suppress(Malformed):
        stored = json.loads(read(reply(5, score, reason)).model_dump_json())
        assert 1 <= stored["scores"][1] <= 10


def test_a_reason_is_one_short_line():
    [reason, _] = read(reply(5, reason="a\n\x1b[2Jb\ud800 " + "c" * 900)).reasons
    assert reason == "a b " + "c" * 493 + "…"
