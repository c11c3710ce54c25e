"""A mistyped field is an error, when the code runs and when mypy reads it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from autoresearch_app.run.state import Branch, RunState
from autoresearch_app.run.step import Step

STEP = Step(
    RunState(anchor="a", baseline="a", baseline_tree="t", origin="a", branch=Branch(head="a", cursor="a"))
)


def test_a_field_is_changed_in_a_copy():
    changed = STEP.set(baseline="b").set_branch(head="c").state
    assert (changed.baseline, changed.branch.head, changed.anchor) == ("b", "c", "a")
    assert (STEP.state.baseline, STEP.state.branch.head) == ("a", "a")


@pytest.mark.parametrize("change", [STEP.state.but, STEP.set, STEP.set_branch])
@pytest.mark.parametrize("name", ["basline", "settled"])
def test_a_name_that_is_no_field_is_refused(change, name):
    with pytest.raises(TypeError, match=f"has no field named {name}"):
        change(**{name: "b"})


@pytest.mark.slow
def test_mypy_checks_the_names_and_the_types(tmp_path):
    right = ["step.state.but(baseline='b')", "step.set(segment=1)", "step.set_branch(head='c')"]
    wrong = ["step.state.but(basline='b')", "step.set(head='c')", "step.set_branch(head=1)"]
    lines = [f"from {Step.__module__} import Step", "step: Step", *right, *wrong]
    (source := tmp_path / "changes.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--no-pretty", source]
    said = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True).stdout
    assert [lines[int(n) - 1] for n in re.findall(r"changes\.py:(\d+): error", said)] == wrong, said
