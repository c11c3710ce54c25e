import collections
import copy
import io

import numpy as np
import pytest

from autoresearch_action.guest.inputs import SavedInputs


class Box:
    def __init__(self, content):
        self._content = content


class Slotted:
    __slots__ = ("_content", "cache")

    def __init__(self, content):
        self._content = content


@pytest.mark.parametrize("holder", [Box, Slotted])
@pytest.mark.parametrize(
    ("content", "call", "change"),
    [
        ([3, 1, 2], list.sort, "data"),
        ([3, 1, 2], sorted, ""),
        ([1], lambda items: items.append(2), "state"),
        (collections.deque([1, 2]), collections.deque.popleft, "data"),
        ({"a": [2, 1]}, lambda mapping: mapping["a"].sort(), "data"),
        ({"a": 1}, dict.popitem, "data"),
        ({1, 2}, set.pop, "data"),
        (bytearray(b"ab"), bytearray.reverse, "data"),
        (np.array([3, 1, 2]), np.ndarray.sort, "data"),
    ],
)
def test_what_a_call_changes_is_put_back(holder, content, call, change):
    own = copy.deepcopy(content)
    saved = SavedInputs([holder(own)])
    call(own)
    assert saved.change() == change
    saved.restore()
    assert repr(own) == repr(content)


@pytest.mark.parametrize("holder", [Box, Slotted])
def test_a_result_kept_on_the_object_is_forgotten(holder):
    box = holder([])
    saved = SavedInputs([lambda: box])
    box.cache = 1
    assert saved.change() == "state"
    saved.restore()
    assert not hasattr(box, "cache")


def test_a_stream_is_rewound():
    stream = io.StringIO("text")
    saved = SavedInputs([stream])
    stream.read()
    saved.restore()
    assert stream.read() == "text"


@pytest.mark.parametrize("make", [lambda: (n for n in range(3)), lambda: map(abs, [1, 2])])
def test_an_iterator_cannot_be_put_back(make):
    items = make()
    saved = SavedInputs([items])
    list(items)
    assert saved.change() == "spent"
