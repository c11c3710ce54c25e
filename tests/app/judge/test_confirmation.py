"""The bound on false KEEPs: exactly, and in a seeded simulation of whole hearings."""

import functools
from fractions import Fraction

import pytest

from autoresearch_action.verdict import Outputs
from autoresearch_app.judge import procedure
from autoresearch_app.judge.decision import Confirmation
from autoresearch_app.run.records import Opinion
from tests.bench.judge import BOUND, NOISES, figures
from tests.judged import BRIEF


@pytest.mark.parametrize("ties", [Fraction(tenths, 10) for tenths in range(10)])
def test_the_exact_chance_of_confirming_no_gain(ties):
    @functools.cache
    def chance(so_far):
        if so_far.ended:
            return so_far.passed
        win, tie, loss = (chance(so_far.after(5, score)) for score in (6, 5, 4))
        return ties * tie + (1 - ties) * (win + loss) / 2

    assert 0 < chance(Confirmation()) <= Fraction(5, 1024) < BOUND


@pytest.mark.parametrize("shape", NOISES)
def test_noise_is_not_kept_even_with_one_run(shape):
    kept, _ = figures(shape, runs=1, gain=0, jobs=300)
    assert kept <= BOUND


@pytest.mark.parametrize("runs", range(1, 6))
def test_a_clear_win_from_a_steady_judge_is_kept(runs):
    kept, _ = figures("Normal, deviation 0.5", runs, gain=3, jobs=40)
    assert kept >= 0.95


@pytest.mark.parametrize(("others", "status"), [(("5", "9"), "KEEP"), (("5", "5"), "DISCARD")])
def test_a_gain_must_hold_on_the_outputs_of_other_seeds(others, status):
    brief = BRIEF.model_copy(update={"exemplars": []})
    steps = procedure.comparison(Outputs(brief=brief, base="5", candidate="9", further=[others] * 16), "seed")
    subject = next(steps)
    try:
        while True:
            subject = steps.send(Opinion(model="m", scores=[int(subject.text)] * 2, reasons=["", ""]))
    except StopIteration as end:
        fields = end.value
    assert fields["status"] == status
