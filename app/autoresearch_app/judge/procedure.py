"""Which text is scored next, and when the scores are enough.

A procedure yields each subject, is sent the model's opinion of it, and returns the verdict's fields. It
depends on its arguments and those opinions alone, so stored opinions bring it back to where it was.
"""

import itertools
import random
from collections.abc import Generator, Sequence
from dataclasses import replace

from autoresearch_action.verdict import Brief, Outputs
from autoresearch_app.judge import decision
from autoresearch_app.judge.decision import Confirmation, Fields, Opinions, assess, total
from autoresearch_app.judge.prompt import Subject
from autoresearch_app.run.records import Opinion, is_unsteady

Procedure = Generator[Subject, Opinion, Fields]

LEAST_ROUNDS = 3  # in a check of the judge: fewer scores say nothing of its steadiness
MOST_ROUNDS = 8  # so that one stray score does not refuse a good judge


def calibration(outputs: Outputs) -> Procedure:
    brief = outputs.brief
    subjects = [Subject("baseline", outputs.base), *_exemplars(brief)]
    opinions: Opinions = {}
    for rounds in range(1, MOST_ROUNDS + 1):
        yield from _round(subjects, opinions)
        assessment = assess(brief, opinions)
        clear = decision.misgraded(brief, assessment) or not is_unsteady(assessment)
        if clear and rounds >= max(brief.runs, LEAST_ROUNDS):
            break
    return decision.calibrate(brief, assessment)


def comparison(outputs: Outputs, seed: str) -> Procedure:
    """Only what would otherwise be kept costs more than `runs` scorings a side."""
    brief = outputs.brief
    sides = [Subject("baseline", outputs.base), Subject("candidate", outputs.candidate)]
    opinions: Opinions = {}
    for _ in range(brief.runs):
        yield from _round(sides, opinions)
    if not decision.is_promising(brief, assessment := assess(brief, opinions)):
        return decision.compare(brief, assessment, None)

    confirmation, coin = Confirmation(), random.Random(seed)
    # Where the output varies, each pair is a new draw of it, so that the bound covers lucky outputs too.
    for texts in outputs.further or itertools.repeat((outputs.base, outputs.candidate)):
        if confirmation.ended:
            break
        for index in (0, 1) if coin.random() < 0.5 else (1, 0):
            opinions[sides[index]].append((yield replace(sides[index], text=texts[index])))
        confirmation = confirmation.after(*(total(brief, opinions[side][-1]) for side in sides))
    if not decision.would_keep(brief, assessment := assess(brief, opinions), confirmation):
        return decision.compare(brief, assessment, confirmation)

    # `eval` has no experiment 0, and a run's model may have been changed since.
    for rounds in range(1, MOST_ROUNDS + 1):
        yield from _round(_exemplars(brief), opinions)
        assessment = assess(brief, opinions)
        doubtful = decision.misgraded(brief, assessment) or is_unsteady(assessment)
        if not doubtful and rounds >= LEAST_ROUNDS:
            break
    return decision.compare(brief, assessment, confirmation)


def _round(subjects: Sequence[Subject], opinions: Opinions) -> Generator[Subject, Opinion, None]:
    for subject in subjects:
        opinions.setdefault(subject, []).append((yield subject))


def _exemplars(brief: Brief) -> list[Subject]:
    return [Subject(it.path, it.text.rstrip(), it) for it in brief.exemplars]
