import json

import pytest

from tests.app.onboarding.projects import MAKE


@pytest.mark.needs_bwrap
def test_plan_measures_a_copy_and_goes_on_after_a_failure(owner_of, state_home):
    owner = owner_of(MAKE | {"Makefile": "bench:\n\ttouch made\ntest:\n\techo broken >&2; false\n"})
    assert owner("plan", "--json") == 0
    bench, test = json.loads(owner.out)["targets"]
    assert bench["today"][0]["value"] > 0
    assert (test["today"], test["no_cache"]) == ([], ["-B"])
    assert "exited with status 2" in test["not_measured"]
    assert "broken" in test["log"]
    assert not owner.changes
    assert not list(state_home.iterdir())


def test_plan_says_what_it_did_not_measure_or_see(owner_of, monkeypatch):
    owner = owner_of(MAKE)
    owner.repo.write({"go.mod": ""})
    monkeypatch.setattr("shutil.which", lambda _: None)
    assert owner("plan", "--target", "make:all") == 0
    assert owner.out.splitlines() == [
        "Tooling: make",
        "",
        "make:all (build time)",
        "  command:    make -B all",
        "  caches off: -B",
        "  today:      not measured. make is not on PATH.",
        "",
        "Warning: There are uncommitted changes. Only what is committed was looked at.",
        "",
        "Next: `autoresearch init`, which will try make:bench.",
    ]


@pytest.mark.slow
@pytest.mark.needs_bwrap
@pytest.mark.needs_go
def test_plan_prints_a_failure_of_the_set_up_once(owner_of):
    owner = owner_of(MAKE | {"go.mod": "nonsense", "core.go": ""})
    assert owner("plan") == 0
    assert owner.out.count("`setup` exited") == 1
    assert owner.out.count("not measured, as for go:build") == 3
