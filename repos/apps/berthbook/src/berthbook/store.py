"""The berths, in PostgreSQL."""

import psycopg

from berthbook import settings


def connect() -> psycopg.Connection[tuple[int, str | None]]:
    return psycopg.connect(settings.read()["database"]["url"])


def migrate() -> None:
    with connect() as database:
        database.execute("CREATE TABLE IF NOT EXISTS berth (number integer PRIMARY KEY, boat text)")


def seed(count: int) -> None:
    with connect() as database:
        database.execute("INSERT INTO berth SELECT generate_series(1, %s::integer) ON CONFLICT DO NOTHING", [count])


def berths() -> list[tuple[int, str | None]]:
    with connect() as database:
        return database.execute("SELECT number, boat FROM berth ORDER BY number").fetchall()
