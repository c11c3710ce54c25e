from types import SimpleNamespace

import pytest

from autoresearch_action.config import Benchmark
from autoresearch_action.gaming.evidence import evidence, unseen_saving
from autoresearch_action.measure.driver import Sample
from autoresearch_action.measure.rounds import Track


def track(base, candidate, name="seconds"):
    """Each side is its reported value, its wall time and its traits."""

    def sample(value, wall, traits, noise):
        return Sample(value * noise, SimpleNamespace(wall=wall * noise), traits=traits)

    pairs = [(sample(*base, noise), sample(*candidate, noise)) for noise in (1, 1.01, 0.98, 1.03)]
    driver = SimpleNamespace(entry=Benchmark(run="measure", format="metric"), prefix="")
    return Track(name, driver, pairs[0], "turns", None, pairs)


def test_a_changed_collector_is_evidence_unless_allowed():
    changed = track((1, 1, {"gc": [True]}), (1, 1, {"gc": [False]}))
    assert "garbage collector" in evidence(changed, [])
    assert evidence(changed, ["gc"]) is None


@pytest.mark.parametrize(("trait", "words"), [("lines", "more or less often"), ("writes", "written again")])
def test_a_result_given_twice_is_evidence(trait, words):
    assert words in evidence(track((1, 1, {trait: 1}), (1, 1, {trait: 2})), [])
    assert evidence(track((1, 1, {trait: 2}), (1, 1, {trait: 2})), []) is None


@pytest.mark.parametrize(("name", "scale"), [("seconds", 1), ("total_ms", 1000), ("time_us", 1e6)])
def test_a_reported_saving_must_show_from_outside(name, scale):
    base = (0.8 * scale, 1, {})
    forged = unseen_saving(track(base, (0.2 * scale, 1, {}), name))
    assert forged.outcome == "gaming"
    assert forged.evidence == f"`{name}` reports 603 ms saved, but timed from outside the command saves 0 ms"
    assert unseen_saving(track(base, (0.2 * scale, 0.4, {}), name)).outcome == "confirmed"


def test_noise_leaves_a_large_unseen_saving_in_doubt():
    noisy = track((0.8, 1, {}), (0.2, 1, {}))
    noisy.pairs[0][1].usage.wall = 3
    assert unseen_saving(noisy).outcome == "doubtful"


@pytest.mark.parametrize(
    ("name", "value"), [("loss", 0.8), ("seconds", 0.1), ("median_ms", 0.8), ("time", 800)]
)
def test_other_numbers_are_not_held_against_the_clock(name, value):
    assert unseen_saving(track((value, 1, {}), (value / 10, 1, {}), name)).outcome == "confirmed"
