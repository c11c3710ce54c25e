"""Connecting to the database and bringing its schema up to date."""

import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, Insert, QueuePool, Table, create_engine, event, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import DBAPIError

from autoresearch_app.ledger import urls
from autoresearch_app.run.errors import UserError
from autoresearch_app.run.reasons import Reason

# Without these, a server that has vanished would hold a thread for a quarter of an hour.
POSTGRESQL_DEFAULTS = {"connect_timeout": "10", "tcp_user_timeout": "30000", "keepalives_idle": "30"}
FROZEN_SECONDS = 20  # of silence in a transaction; less than a lease


def connect(given: str | URL) -> Engine:
    url = urls.parse(given)
    engine = _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)
    try:
        _prepare(engine)
    except (DBAPIError, sqlite3.Error, UserError) as error:
        engine.dispose()
        cause = urls.without_password(str(error.orig if isinstance(error, DBAPIError) else error), url)
        raise UserError(
            f"The ledger at {urls.shown(url)} cannot be opened: {cause}", Reason.NO_LEDGER
        ) from None
    return engine


def insert_new(connection: Connection, table: Table) -> Insert:
    """An insert that leaves a row alone if it is there already."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    return postgresql.insert(table).on_conflict_do_nothing()


def lock(connection: Connection, name: str) -> None:
    """Wait for other transactions that have named it. In SQLite, every transaction is alone anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(f"autoresearch {name}".encode()))))


def _sqlite(url: URL) -> Engine:
    # One connection, because threads that wait for it are woken, while SQLite's own waiting is a sleep.
    engine = create_engine(
        url,
        poolclass=QueuePool,
        pool_size=1,
        max_overflow=0,
        connect_args={"check_same_thread": False},
        hide_parameters=True,
    )
    event.listen(engine, "connect", _configure_sqlite)
    # A transaction that reads and then writes would otherwise fail at once when another is writing.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout = 30000", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _postgresql(url: URL) -> Engine:
    query = POSTGRESQL_DEFAULTS | dict(url.query) | {"client_encoding": "utf8"}
    engine = create_engine(url.set(query=query), pool_pre_ping=True, pool_size=10, hide_parameters=True)
    event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_postgresql(connection: DBAPIConnection, _: object) -> None:
    """A replica that freezes or vanishes in a transaction would keep its locks, and the others would wait."""
    with closing(connection.cursor()) as cursor:
        cursor.execute(f"SET idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s'")
    connection.commit()


def _prepare(engine: Engine) -> None:
    with engine.begin() as connection:
        lock(connection, "migrations")
        if engine.dialect.name == "postgresql":
            _check_encoding(connection)
        _migrate(connection)
    if engine.dialect.name == "sqlite":  # only now, since it changes the file
        with closing(engine.raw_connection()) as raw:
            raw.cursor().execute("PRAGMA journal_mode = WAL").fetchall()


def _check_encoding(connection: Connection) -> None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding not in ("UTF8", "SQL_ASCII"):  # the latter stores any bytes
        raise UserError(f"its encoding, {encoding}, cannot hold all text. Create the database as UTF8.")


def migrations(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _migrate(connection: Connection) -> None:
    config = migrations(connection)
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if not known.issuperset(MigrationContext.configure(connection).get_current_heads()):
        raise UserError(
            "it was written by a newer autoresearch, and has been left as it is. Upgrade to use it."
        )
    command.upgrade(config, "head")
