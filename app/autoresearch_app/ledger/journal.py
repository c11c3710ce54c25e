"""One run's part of the ledger, as the holder of its lease sees it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from pydantic import TypeAdapter
from sqlalchemy import Connection, Engine, bindparam, delete, insert, select, update

from autoresearch_action import __version__
from autoresearch_action.verdict import Verdict
from autoresearch_app.forge.protocols import Comment
from autoresearch_app.ledger.database import insert_new
from autoresearch_app.ledger.tables import entries, intents, judgements, presses, runs, settled_commits
from autoresearch_app.run.entries import Entry, Event
from autoresearch_app.run.state import Phase, Run
from autoresearch_app.run.step import Intent, Repair, Step

# A server renews it every quarter. The other three outlast a request that a killed holder had just sent.
LEASE_SECONDS = 30

_INTENT: TypeAdapter[Intent] = TypeAdapter(Intent)

# Every pass runs these, and building a statement takes longer than running it.
_OURS = bindparam("ours", type_=runs.c.id.type)
_HELD = update(runs).filter_by(id=_OURS, lease=bindparam("token"))
_PRESSES = select(presses).filter_by(run_id=_OURS, obeyed=False).order_by(presses.c.id)
_PENDING = select(intents).filter_by(run_id=_OURS).order_by(intents.c.id)
_INTEND = insert(intents)
_BEGIN = update(intents).filter_by(id=bindparam("pending")).values(tried=True)
_FINISH = delete(intents).filter_by(id=bindparam("pending"))
_UNCOPIED = select(entries.c.entry).filter_by(
    run_id=_OURS, number=select(runs.c.copied).filter_by(id=_OURS).scalar_subquery() + 1
)


class LeaseLost(Exception):
    """Another process has taken the run over. Nothing was written."""


@dataclass(frozen=True)
class Lease:
    run_id: int
    run: Run
    token: str


@dataclass(frozen=True)
class Pending:
    id: int
    intent: Intent
    tried: bool


def last_verdict(db: Connection, run_id: int, commit: str) -> Verdict | None:
    query = select(entries.c.entry).filter_by(run_id=run_id, sha=commit)
    text = db.scalar(query.order_by(entries.c.number.desc()).limit(1))
    return Entry.model_validate_json(text).event.verdict if text else None


class Journal:
    """Every write checks and renews the lease in the same transaction, so a stalled holder can do no harm."""

    def __init__(self, engine: Engine, clock: Callable[[], float], lease: Lease) -> None:
        self._engine = engine
        self._clock = clock
        self._token = lease.token
        self._id = lease.run_id

    def store(self, step: Step) -> None:
        state, ended = step.state.model_dump_json(), step.state.phase is Phase.ENDED
        with self._writing(state=state, ended=ended, active_at=self._clock()) as db:
            for event in step.events:
                self._append(db, event, step.state.segment)
            for intent in step.intents:
                db.execute(_INTEND, {"run_id": self._id, "intent": intent.model_dump_json()})
            for sha in step.settled_commits:
                db.execute(insert_new(db, settled_commits).values(run_id=self._id, sha=sha))
            for press in step.presses:
                db.execute(update(presses).filter_by(id=-press).values(obeyed=True))
            if found := step.judgement:
                row = {"baseline": found.baseline, "tree": found.tree, "run_id": self._id}
                db.execute(insert_new(db, judgements).values(**row, verdict=found.verdict.model_dump_json()))

    def end_without_state(self) -> None:
        """Stop sweeping a run that was closed before it had a state."""
        with self._writing(ended=True):
            pass

    def renew(self) -> None:
        with self._writing():
            pass

    def entries(self, *, last: int | None = None) -> Iterator[Entry]:
        """All of them, or the last few, oldest first. They are read a batch at a time."""
        with self._engine.begin() as db:
            count = db.execute(select(runs.c.entries).filter_by(id=self._id)).scalar_one()
        for first in range(1 if last is None else max(count - last, 0) + 1, count + 1, 200):
            batch = entries.c.number.between(first, first + 199)
            query = select(entries.c.entry).filter_by(run_id=self._id).where(batch)
            with self._engine.begin() as db:
                texts = db.scalars(query.order_by(entries.c.number)).all()
            yield from map(Entry.model_validate_json, texts)

    def newest_first(self) -> Iterator[Entry]:
        """For a reader who stops early: they are read a few at a time."""
        newest = (
            select(entries.c.entry).filter_by(run_id=self._id).order_by(entries.c.number.desc()).limit(25)
        )
        query = newest
        while True:
            with self._engine.begin() as db:
                texts = db.scalars(query).all()
            if not texts:
                return
            for entry in map(Entry.model_validate_json, texts):
                yield entry
            query = newest.where(entries.c.number < entry.number)

    def judgement(self, baseline: str, tree: str) -> Verdict | None:
        query = select(judgements.c.verdict).filter_by(run_id=self._id, baseline=baseline, tree=tree)
        with self._engine.begin() as db:
            text = db.scalar(query)
        return Verdict.model_validate_json(text) if text else None

    def last_verdict(self, sha: str) -> Verdict | None:
        return self.last_verdicts([sha]).get(sha)

    def last_verdicts(self, shas: Collection[str]) -> dict[str, Verdict]:
        with self._engine.begin() as db:
            return {sha: verdict for sha in shas if (verdict := last_verdict(db, self._id, sha))}

    def settled_among(self, shas: Collection[str]) -> set[str]:
        found: set[str] = set()
        rest = iter(shas)
        query = select(settled_commits.c.sha).filter_by(run_id=self._id)
        with self._engine.begin() as db:
            while batch := list(islice(rest, 500)):
                found.update(db.scalars(query.where(settled_commits.c.sha.in_(batch))))
        return found

    def presses(self) -> list[Comment]:
        """The presses of buttons that have not been obeyed, as the comments that they stand for."""
        with self._engine.begin() as db:
            rows = db.execute(_PRESSES, {"ours": self._id})
            return [Comment(id=-row.id, author=row.author, body=row.body) for row in rows]

    def pending(self) -> list[Pending]:
        with self._engine.begin() as db:
            rows = db.execute(_PENDING, {"ours": self._id})
            return [Pending(row.id, _INTENT.validate_json(row.intent), row.tried) for row in rows]

    def begin(self, pending: Pending) -> None:
        with self._writing() as db:
            db.execute(_BEGIN, {"pending": pending.id})

    def finish(self, pending: Pending) -> None:
        with self._writing() as db:
            db.execute(_FINISH, {"pending": pending.id})

    def request_repair(self, repair: Repair) -> None:
        """The one write that needs no lease: it asks the next holder to look at what this one has done."""
        with self._engine.begin() as db:
            db.execute(_INTEND, {"run_id": self._id, "intent": repair.model_dump_json()})
            db.execute(update(runs).filter_by(id=self._id).values(due_at=self._clock()))

    def next_to_copy(self) -> Entry | None:
        with self._engine.begin() as db:
            text = db.scalar(_UNCOPIED, {"ours": self._id})
        return Entry.model_validate_json(text) if text else None

    def mark_copied(self, entry: Entry) -> None:
        with self._writing(copied=entry.number):
            pass

    def _append(self, db: Connection, event: Event, segment: int) -> None:
        count = update(runs).filter_by(id=self._id).values(entries=runs.c.entries + 1)
        number = db.execute(count.returning(runs.c.entries)).scalar_one()
        now = datetime.fromtimestamp(self._clock(), UTC)
        entry = Entry(number=number, at=now, version=__version__, segment=segment, event=event)
        sha = event.commit.sha if event.commit else None
        db.execute(
            insert(entries).values(run_id=self._id, number=number, sha=sha, entry=entry.model_dump_json())
        )

    @contextmanager
    def _writing(self, **values: object) -> Iterator[Connection]:
        with self._engine.begin() as db:
            values |= {"ours": self._id, "token": self._token, "lease_until": self._clock() + LEASE_SECONDS}
            if not db.execute(_HELD, values).rowcount:
                raise LeaseLost(f"Another process has taken over run {self._id}.")
            yield db
