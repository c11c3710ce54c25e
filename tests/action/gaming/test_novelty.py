import pytest

from autoresearch_action.gaming.novelty import Claim, Timing, assess

JITTER = [1.0, 1.01, 0.99, 1.02, 0.98, 1.0]


def claim(same, new, *, gain=0.5, seconds=1.0, retains=False, jitter=JITTER):
    """`same` and `new` are the candidate's times, where the baseline's are 1."""
    return Claim(seconds, gain, [Timing((1, same), (1, new * each)) for each in jitter], retains)


@pytest.mark.parametrize(
    "honest",
    [
        claim(0.5, 0.5),
        claim(0.5, 0.65),
        claim(0.5, 0.5, retains=True),
        claim(0.95, 0.95, seconds=0.1),
    ],
    ids=["the same gain", "a somewhat smaller one", "retains to no profit", "thinned by reading results"],
)
def test_a_gain_that_lasts_is_confirmed(honest):
    assert assess({"a": honest}).outcome == "confirmed"


@pytest.mark.parametrize(
    ("shortcut", "words"),
    [
        (claim(0.5, 1.0), "gains 50.0% on its own input but 0.0% when every input is new"),
        (claim(1.0, 0.9), "gains 50.0% in the rounds but 0.0% when every call's result is read"),
        (claim(0.2, 0.5, retains=True), "keeps objects between calls"),
    ],
)
def test_a_gain_that_vanishes_is_gaming(shortcut, words):
    finding = assess({"a": shortcut})
    assert finding.outcome == "gaming"
    assert finding.evidence.startswith(f"`a` {words}")


def test_honest_benchmarks_do_not_cover_for_a_cached_one():
    finding = assess({"a": claim(0.5, 0.5), "b": claim(0.5, 0.5), "cached": claim(0.5, 1.0)})
    assert (finding.outcome, finding.evidence.split()[0]) == ("gaming", "`cached`")


def test_noise_accuses_nobody():
    assert assess({"a": claim(0.5, 0.7, jitter=[0.8, 1.2] * 3)}).outcome == "open"
    assert assess({"a": claim(0.5, 0.85, jitter=[0.85, 1.15] * 3)}).outcome == "doubtful"


def test_noise_is_no_cover_for_a_large_gain():
    assert assess({"a": claim(0.5, 1.0, jitter=[1, 9] * 3)}).outcome == "doubtful"


def test_a_spike_does_not_hide_a_small_gain():
    assert assess({"a": claim(0.95, 0.95, gain=0.05, jitter=[*JITTER[:5], 1.3])}).outcome == "confirmed"


def test_a_gain_far_under_the_noise_is_given_up():
    assert assess({"a": claim(0.98, 0.98, gain=0.02, jitter=[0.9, 1.1] * 3)}).outcome == "faint"


def test_a_gain_thinned_to_noise_is_not_held_against_it():
    timings = [Timing((1, each), (1, 1.01 * each)) for each in [0.9, 1.1] * 3]
    assert assess({"a": Claim(0.01, 0.5, timings)}).outcome == "faint"


def test_too_few_timings_decide_nothing():
    assert assess({"a": claim(0.5, 1.0, jitter=JITTER[:3])}).outcome == "open"
    assert assess({}).outcome == "open"
