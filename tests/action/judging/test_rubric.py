import contextlib
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_action.judging.brief import legible
from autoresearch_action.judging.rubric import RubricError, folded, parse_rubric

NAMES = st.text(
    st.characters(categories=["Lu", "Ll", "Lo", "Nd"], include_characters="()#:"), min_size=1, max_size=20
)
PIECES = [
    "### ",
    "## ",
    "A",
    "B",
    "(weight: ",
    "0.5",
    "1",
    "1e0",
    "nan",
    "٣",
    ")",
    "\n",
    "```",
    "~~~",
    " ",
    "#",
]


def read(text):
    return [(criterion.name, criterion.weight) for criterion in parse_rubric(legible(text))]


@settings(deadline=None)
@given(
    names=st.lists(NAMES.map(legible), min_size=12, max_size=12, unique_by=folded),
    cuts=st.sets(st.integers(1, 99), max_size=11),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_what_is_written_is_read_however_it_is_saved(names, cuts, newline, mark):
    edges = [0, *sorted(cuts), 100]
    written = [(name, (high - low) / 100) for name, low, high in zip(names, edges, edges[1:], strict=False)]
    text = "".join(f"### {name} (weight: {weight}){newline}10 is good.{newline}" for name, weight in written)
    assert read(mark + text) == written


@settings(deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "### A (weight: 1)\nx\n"]) | st.text(max_size=3)).map("".join))
def test_any_text_gives_weights_that_sum_to_one_or_an_explanation(text):
    with contextlib.suppress(RubricError):
        assert math.isclose(sum(weight for _, weight in read(text)), 1)


def test_other_headings_and_fenced_examples_are_description():
    text = "# R\n### A (b) (Weight:.5) ###\n#### 10\n````\n```\n### No\n````\n###C (weight: 0.5)\nx"
    assert read(text) == [("A (b)", 0.5), ("C", 0.5)]


def test_tags_rules_and_indented_code_are_description():
    text = "### A (weight: 0.5)\nGood\n---\n\n    ### No\n<div>\n### B (weight: 0.5)\nx"
    assert read(text) == [("A", 0.5), ("B", 0.5)]


def test_thirds_are_thirds():
    assert read("".join(f"### {name} (weight: 0.333)\nx\n" for name in "abc"))[0] == ("a", 1 / 3)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("Be good.", None, "it has no criteria"),
        ("### A (weight: 0.5)\nx\n### B (weight: 0.49)\nx", None, "the weights sum to 0.99"),
        ("### A (weight: 1)\nx\n### B\nx", 3, "`B` is not a name and a weight"),
        ("### (weight: 1)\nx", 1, "is not a name and a weight"),
        ("\n## A (weight: 1)\nx", 2, "starts with three `#`"),
        ("### A (weight: 40%)\nx", 1, "the weight `40%` must be a number"),
        ("### A (weight: 0,4)\nx", 1, "the weight `0,4` must be a number"),
        ("### A (weight: 0)\nx", 1, "above 0"),
        ("### A (weight: 1)\n\n## Notes\nx", 1, "`A` has no description"),
        ("### É (weight: 0.5)\nx\n### e\u0301 (weight: 0.5)\nx", 3, "two criteria are called `é`"),
        (f"### {'a' * 81} (weight: 1)\nx", 1, "longer than 80"),
        ("".join(f"### {n} (weight: 0.05)\nx\n" for n in range(20)), 25, "more than 12 criteria"),
    ],
)
def test_a_mistake_is_located_and_explained(text, line, message):
    with pytest.raises(RubricError, match=re.escape(message)) as raised:
        read(text)
    assert raised.value.line == line
