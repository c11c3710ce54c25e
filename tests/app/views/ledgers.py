"""Runs made up in memory, with the product's own totals."""

import hashlib
from datetime import UTC, datetime, timedelta

from autoresearch_action.recording.checks import FOR_BENCHMARKS
from autoresearch_action.verdict import Delta, Series, Status, Verdict
from autoresearch_app.rules.totals import add_caveats, compound, count, new_segment, with_levels
from autoresearch_app.run.entries import Entry, Event
from autoresearch_app.run.records import Audit, Commit, Finalization, Measurement, Part
from autoresearch_app.run.state import Branch, Cause, Phase, Policy, RunState
from tests.app.scripted import REASONS, checks_for

HOSTILE = (
    '=cmd|"x" @team fixes #1 <script>alert(1)</script> <!-- [a](b) ```json `\x1b[2J\t\u202e\x00 --> '
    + '😀\\"' * 400
)


def sha(name):
    return hashlib.sha1(str(name).encode()).hexdigest()


def delta(base, candidate, name="words", unit="s", direction="lower", p=0.001, **fields):
    ratio = candidate / base if base and candidate else 0.5
    return Delta(
        name=name,
        unit=unit,
        base=base,
        candidate=candidate,
        pct_change=100 * (candidate / base - 1) if base else None,
        p=p,
        significant=True,
        ratio=ratio if direction == "lower" or not candidate else 1 / ratio,
        direction=direction,
        **fields,
    )


class Made:
    def __init__(self, deltas=None, goal="Count words faster"):
        anchor = sha("anchor")
        self.entries, self.value = [], 0.08
        self.state = RunState(
            anchor=anchor,
            origin=anchor,
            baseline=anchor,
            baseline_tree=sha("tree"),
            branch=Branch(head=anchor, cursor=anchor),
            policy=Policy(goal=goal),
            calibrated=True,
            caveats=(),
        )
        self.record(Event(kind="started"))
        self._calibrate(deltas)

    def set(self, **changes):
        self.state = self.state.but(**changes)
        return self

    def record(self, event):
        number = len(self.entries) + 1
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
        self.entries.append(
            Entry(number=number, at=at, version="0.1.0", segment=self.state.segment, event=event)
        )

    def add(self, text, status="KEEP", score=None, **fields):
        state = self.state
        number = state.tally.experiments + 1
        commit = Commit(sha=sha(number), tree=sha(-number), parents=(), message=text)
        facts = {
            "reason": REASONS[status],
            "message": "Scripted.",
            "net_lines": 3,
            "checks": checks_for(status),
        }
        if score:
            base, candidate = self.value, self.value * score
            series = Series(name="words", unit="s", base=[base, base * 1.01], candidate=[candidate] * 2)
            facts |= {"interval": (score / 1.02, score * 1.02), "deltas": [delta(base, candidate)]}
            facts |= {"samples": [series]}
        verdict = Verdict(
            status=Status(status),
            score=score,
            experiment=number,
            commit=commit.sha,
            baseline=state.baseline,
            **facts | fields,
        )
        self.set(tally=count(state.tally, commit, verdict))
        if status == "KEEP":
            self.value *= score
            self.set(caveats=add_caveats(state.caveats, verdict))
            self.set(baseline=commit.sha, history=compound(state.history, verdict, state.baseline))
        self.record(Event(kind="verdict", commit=commit, verdict=verdict))
        return self

    def rebaseline(self, value):
        state, head = self.state, sha("rebaselined")
        self.set(segment=state.segment + 1, origin=head, baseline=head, tally=new_segment(state.tally))
        self.set(history=type(state.history)()).value = value
        self.record(Event(kind="rebaselined"))
        self._calibrate(None)
        return self

    def _calibrate(self, deltas):
        verdict = Verdict(
            status=Status.KEEP,
            reason="calibrated",
            message="Ready.",
            experiment=0,
            commit=sha("start"),
            baseline=self.state.baseline,
            deltas=deltas or [delta(self.value, self.value * 1.001)],
        )
        self.set(tally=with_levels(self.state.tally, verdict))
        self.record(Event(kind="verdict", verdict=verdict))


def measurement(commit, score=0.4, status="KEEP", reason="improved", message="Measured.", after=4):
    interval = (score - 0.01, score + 0.01) if score else None
    return Measurement(
        commit=commit,
        after=after,
        status=status,
        reason=reason,
        message=message,
        score=score,
        interval=interval,
    )


def usual():
    made = Made()
    made.add(
        "Use a Counter\n\nHypothesis: the loop is slow\nIdea: cache the regex\nIdea: mmap input", score=0.5
    )
    made.add("Unroll the loop\n\nHypothesis: fewer jumps", "DISCARD", 1.004)
    made.add("Skip punctuation", "FAIL", log="1 failed")
    return made.add("Caching the regex", score=0.8)


def hostile(experiments, text=HOSTILE):
    """The text is in every place that an agent or a model can reach, and every list is long."""
    names = [f"{index}{text}" for index in range(25)]
    made = Made([delta(1, 1, name, text) for name in names], goal=text)
    deltas = [delta(1, 0.999, name, text) for name in names]
    samples = [Series(name=name, unit=text, base=[1, 2], candidate=[1, 3]) for name in names]
    said = {"deltas": deltas, "samples": samples, "log": text, "message": text, "warnings": [text] * 3}
    said["checks"] = checks_for("KEEP", **dict.fromkeys(FOR_BENCHMARKS, ("waived", text)))
    for number in range(experiments):
        message = f"{text[:100]} n{number} {text}\n\nHypothesis: {text}\nIdea: i{number} j{number} {text[:9]}"
        status, score = [("KEEP", 0.999), ("DISCARD", 1.2), ("FAIL", None)][number % 3]
        made.add(message, status, score, **said)
    failed = measurement(sha(1), None, "FAIL", "tests_failed", text * 9)
    part = Part(branch=text, commit=sha(1), title=text, experiments=tuple(range(2000)), alone=failed)
    part = part.but(caveats=made.state.caveats, unjudged=(text,))
    texts = (text,) * 50
    return made.set(
        phase=Phase.PAUSED,
        cause=Cause(reason="runner_failed", message=f"{text}\n" * 50),
        fresh=failed,
        unjudged=frozenset({text}),
        audit=Audit(after=20, findings=texts, model_findings=texts, directions=texts),
        finalization=Finalization(baseline=sha(1), parts=(part,) * 200, problem=f"{text}\n" * 50, done=True),
    )
