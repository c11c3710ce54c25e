"""A database's URL, as people write it and as it may be shown."""

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from autoresearch_app.run.errors import UserError
from autoresearch_app.run.reasons import Reason

DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "postgresql+psycopg": "postgresql+psycopg",
}


def parse(given: str | URL) -> URL:
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.drivername not in DRIVERS or _is_mistyped(url):
        raise UserError(
            "AUTORESEARCH_DATABASE_URL cannot be used. Write it as sqlite:///PATH or "
            "postgresql://USER:PASSWORD@HOST:PORT/NAME, with %40 for an @ in the password.",
            Reason.NO_LEDGER,
        )
    return url.set(drivername=DRIVERS[url.drivername])


def _is_mistyped(url: URL) -> bool:
    if url.drivername == "sqlite":
        return bool(url.host)  # two slashes for three
    # After an unescaped @, the rest of the password would be shown as the host or the database.
    return bool(url.password) and "@" in f"{url.host}{url.database}"


def shown(url: URL) -> str:
    """Without the query, which can hold a password too."""
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)


def passwords(url: URL) -> list[str]:
    in_query = (
        value for key, values in url.normalized_query.items() if "password" in key for value in values
    )
    return [password for password in (url.password, *in_query) if password]


def without_password(text: str, url: URL) -> str:
    for password in passwords(url):
        text = text.replace(password, "***")
    return text
