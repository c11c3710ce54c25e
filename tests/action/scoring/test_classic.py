import math
from functools import partial

import pytest

from autoresearch_action.scoring import first_look
from autoresearch_action.scoring.decision import More
from autoresearch_action.verdict import Series
from tests.action.scoring.samples import config, exact, judge

classic = partial(judge, method="classic")


def shifted(by, name="a", rounds=10, step=0.01):
    base = [100 + step * index for index in range(rounds)]
    return Series(name=name, base=base, candidate=[value + by for value in base])


def test_fully_separated_rounds_give_the_exact_p():
    decision = classic(shifted(-10))
    assert decision.reason == "improved"
    assert decision.deltas[0].p == pytest.approx(2 / math.comb(20, 10))


def test_the_score_is_the_geometric_mean_of_the_ratios_of_means():
    skewed = Series(name="a", base=[1, 1, 1, 9], candidate=[1, 1, 1, 1])
    assert classic(skewed, exact(4, 3), count=4).score == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        ([shifted(-0.5)], "improvement_below_min_effect"),
        ([shifted(-5.5, step=5)], "no_significant_improvement"),
        ([shifted(0, step=0)], "no_significant_improvement"),
        ([shifted(-50), shifted(6, "b")], "guard_regression"),
        ([shifted(-50), shifted(4, "b")], "improved"),
        ([shifted(-50), shifted(10.5, "b", step=5)], "improved"),
        ([exact(10, 9)], "improved"),
    ],
)
def test_keep_needs_all_three_conditions(samples, reason):
    assert classic(*samples).reason == reason


def test_lines_of_code_play_no_part():
    assert classic(shifted(-1.5), net_lines=500).reason == "improved"
    assert classic(shifted(0), net_lines=-500).reason == "no_significant_improvement"


def test_a_count_too_small_for_the_correction_is_explained():
    decision = classic(shifted(-10, rounds=4), shifted(0, "b", rounds=4), count=4)
    assert (decision.reason, decision.deltas[0].significant) == ("no_significant_improvement", True)
    assert decision.warnings == [
        "With 2 benchmarks an improvement needs p < 0.025, which 4 rounds cannot reach. "
        "Set count to 5 or more.",
        "a improved at p = 0.029, which is under 0.05 but not under the 0.025 that 2 benchmarks need.",
    ]


def test_every_round_is_needed():
    assert first_look(config(method="classic", count=7)) == 7
    assert classic(shifted(-50, rounds=9)) == More(10, frozenset("a"))
    assert classic(shifted(-50), exhaustive=True) == More(20, frozenset("a"))
    assert classic(shifted(-50, rounds=9), out_of_time=True).reason == "inconclusive"
