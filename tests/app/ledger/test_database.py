from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, inspect

from autoresearch_app.ledger import Ledger, database, urls
from autoresearch_app.ledger.database import connect
from autoresearch_app.ledger.tables import metadata
from autoresearch_app.run.errors import UserError
from tests.app.ledger.conftest import RUN
from tests.serving import wait_for


def test_the_migrations_make_the_current_schema(database_url):
    engine = connect(database_url)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    engine.dispose()


def test_a_newer_ledger_is_refused_untouched(database_url, tmp_path):
    engine = create_engine(urls.parse(database_url), poolclass=NullPool)
    with engine.begin() as db:
        db.exec_driver_sql("CREATE TABLE alembic_version (version_num TEXT)")
        db.exec_driver_sql("INSERT INTO alembic_version VALUES ('999')")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}

    with pytest.raises(UserError, match="newer autoresearch"):
        Ledger.open(database_url)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
    assert inspect(engine).get_table_names() == ["alembic_version"]


def start_and_register(url, barrier):
    barrier.wait(60)
    with closing(Ledger.open(url)) as ledger:
        return ledger.register(RUN)


@pytest.mark.slow
def test_replicas_can_start_together_on_an_empty_database(database_url):
    context = get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(4, context) as pool:
        assert len(set(pool.map(start_and_register, [database_url] * 4, [manager.Barrier(4)] * 4))) == 1


@pytest.mark.needs_postgres
@pytest.mark.parametrize("scheme", ["postgresql", "postgresql+psycopg"])
def test_each_way_of_naming_postgresql_works(postgres_server, scheme):
    with closing(Ledger.open(postgres_server.new_database().replace("postgres", scheme, 1))) as ledger:
        assert ledger.run(ledger.register(RUN)) == RUN


@pytest.mark.needs_postgres
def test_a_replica_that_freezes_in_a_transaction_does_not_keep_its_locks(postgres_server, monkeypatch):
    url = postgres_server.new_database()
    with closing(Ledger.open(url)) as ledger:
        ledger.register(RUN)
        monkeypatch.setattr(database, "FROZEN_SECONDS", 1)
        frozen = connect(url)
        with frozen.connect() as connection:
            connection.exec_driver_sql("UPDATE runs SET heard_at = 1")
            try:
                wait_for(lambda: ledger.take_due(1), 10)
            finally:
                connection.invalidate()
        frozen.dispose()


def test_a_sqlite_url_that_lacks_a_slash_is_explained():
    with pytest.raises(UserError, match="sqlite:///PATH"):
        Ledger.open("sqlite://autoresearch.db")


@pytest.mark.needs_postgres
def test_a_database_that_cannot_hold_all_text_is_refused(postgres_server):
    with pytest.raises(UserError, match=r"LATIN1.*UTF8"):
        Ledger.open(postgres_server.new_database("ENCODING LATIN1 TEMPLATE template0"))


@pytest.mark.needs_postgres
@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgres://referee:s3cret@/postgres?host={}", "password authentication failed"),
        ("postgres://referee@/postgres?host={}&password=s3cret", "password authentication failed"),
        ("postgres://referee:s3cret@/postgres?host={}/gone", "cannot be opened"),
        ("postgres://referee:s3cret@/postgres?host={}&colour=red", "colour"),
        ("postgres://referee:a@s3cret@/postgres?host={}", "%40"),
        ("postgres://referee:s3cret/postgres?host={}", "cannot be used"),
        ("mysql://referee:s3cret@/postgres?host={}", "cannot be used"),
    ],
)
def test_no_refusal_shows_the_password(postgres_server, url, message):
    with pytest.raises(UserError, match=message) as refusal:
        Ledger.open(url.format(postgres_server.folder))
    assert "s3cret" not in str(refusal.value)
