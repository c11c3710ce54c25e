import pytest

from autoresearch_app.local.checkout import Checkout
from autoresearch_app.onboarding import trimming
from autoresearch_app.onboarding.packages import missing_packages
from autoresearch_app.onboarding.project import Project


@pytest.mark.parametrize(
    ("log", "packages"),
    [
        ("E   ModuleNotFoundError: No module named 'yaml'", ["pyyaml"]),
        ("No module named 'left_pad'", ["left-pad>=2"]),
        ("No module named 'unheard_of'", []),
        ("No module named 'words'", []),
        ("error: unrecognized arguments: --cov=words -n", ["pytest-cov", "pytest-xdist"]),
        ("E       fixture 'mocker' not found", ["pytest-mock"]),
    ],
)
def test_only_a_package_that_is_well_known_or_declared_is_installed(owner_of, log, packages):
    repo = owner_of({"docs/requirements.txt": "left-pad>=2\nwords\n", "words.py": ""}).repo
    assert missing_packages(Project.at_head(Checkout(repo.path)), log) == packages


def test_a_trimmed_suite_covers_each_file_and_function_before_it_repeats_one():
    names = ["a::f[1]", "a::f[2]", "a::g", "b::h[10]", "b::h[9]"]
    assert trimming.spread(names)[:3] == ["a::f[1]", "b::h[9]", "a::g"]
    assert trimming.affordable({"slow": 9, "a": 1, "b": 2}, 4) == ["a", "b"]
    assert trimming.affordable({"slow": 9, "slower": 10}, 4) == ["slow"]


def test_what_is_left_out_whole_is_named_once():
    names = ["a::f[1]", "a::f[2]", "a::g", "b::h", "b::i"]
    assert trimming.deselecting(".", names, ["a::g"]) == ". --deselect 'a::f[' --deselect b::"
    names = ["x > 1", "x > 2", "y > 1", "y > 2"]
    assert trimming.groups_to_leave_out(names, ["y > 1"]) == ["x", "y > 2"]
