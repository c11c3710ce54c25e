"""Judge mode's false KEEPs, power and cost: simulated scores, put through the real procedure."""

import random

from autoresearch_action.verdict import Status
from autoresearch_app.judge.procedure import comparison
from autoresearch_app.judge.prompt import HIGHEST, LOWEST
from autoresearch_app.run.records import Opinion
from tests.bench import report
from tests.judged import unscored

RUNS = range(1, 6)
DEFAULT_RUNS = 3
BASE, GAINS = 5, (1, 2, 3)
EXEMPLARS = {"gold": 9, "trash": 2}
BOUND = 0.01

# What is added to a text's worth, given the dice and the number of the call.
NOISES = {
    "Normal, deviation 0.5": lambda dice, call: dice.gauss(0, 0.5),
    "Normal, deviation 1": lambda dice, call: dice.gauss(0, 1),
    "Uniform, 4 either way": lambda dice, call: dice.uniform(-4, 4),
    "Skewed: exponential, mean 1": lambda dice, call: 1 - dice.expovariate(1),
    "Heavy tails: Cauchy, scale 0.3": lambda dice, call: 0.3 * dice.gauss(0, 1) / dice.gauss(0, 1),
    "Constant, but 1 off in a tenth of calls": lambda dice, call: dice.choice([-1, 1, *[0] * 18]),
    "Every second call 1 higher": lambda dice, call: call % 2,
    "Rising by 0.1 a call": lambda dice, call: 0.1 * call + dice.gauss(0, 0.3),
}


def session_of(outputs, noise, gain, dice):
    """Whether the candidate was kept, and after how many calls."""
    steps = comparison(outputs, str(dice.random()))
    subject, call = next(steps), 0
    while True:
        worth = EXEMPLARS[subject.exemplar.grade] if subject.exemplar else BASE
        worth += gain * (subject.name == "candidate")
        scores = [min(max(round(worth + noise(dice, call)), LOWEST), HIGHEST) for _ in outputs.brief.criteria]
        call += 1
        try:
            subject = steps.send(Opinion(model="simulated", scores=scores, reasons=[""] * len(scores)))
        except StopIteration as end:
            return end.value["status"] is Status.KEEP, call


def figures(shape, runs, gain, jobs):
    """The share of hearings that end in KEEP, and their mean number of calls."""
    dice, outputs = random.Random(f"{shape} {runs} {gain}"), unscored(runs=runs).outputs
    kept, calls = zip(*(session_of(outputs, NOISES[shape], gain, dice) for _ in range(jobs)), strict=True)
    return sum(kept) / jobs, sum(calls) / jobs


def measure(_, options):
    jobs = 5 * options.jobs  # a rate under 1% takes many
    duds = {shape: [figures(shape, runs, 0, jobs) for runs in RUNS] for shape in NOISES}
    report.say(f"No gain: the share kept and the mean number of calls, in {jobs:,} hearings each.")
    _table([f"`runs: {runs}`" for runs in RUNS], duds, digits=2)
    worst = max(kept for row in duds.values() for kept, _ in row)
    report.target(f"At most {worst:.2%} false KEEPs", f"at most {BOUND:.0%}", worst <= BOUND)
    wins = {shape: [figures(shape, DEFAULT_RUNS, gain, options.jobs) for gain in GAINS] for shape in NOISES}
    report.say(f"A real gain, with `runs: {DEFAULT_RUNS}`: the same, in {options.jobs:,} hearings each.")
    _table([f"Gain of {gain}" for gain in GAINS], wins, digits=0)


def _table(columns, rows, digits):
    report.table(
        ["Noise", *columns],
        [[shape, *(f"{kept:.{digits}%}, {calls:.1f}" for kept, calls in row)] for shape, row in rows.items()],
    )
