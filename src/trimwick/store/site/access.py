"""Writes and reads the access log, which has who requested which page and never what they typed."""

import time
from typing import NamedTuple

from trimwick.store.site.database import SiteDatabase


class AccessEntry(NamedTuple):
    """One logged request. `at` is Unix time, and `name` is None for an unknown visitor."""

    id: int
    at: float
    name: str | None
    request: str
    status: int
    address: str


def log_access(database: SiteDatabase, name: str | None, request: str, status: int, address: str) -> None:
    database.run(
        "INSERT INTO access VALUES (NULL, ?, ?, ?, ?, ?)", time.time(), name, request, status, address
    )


def accesses(database: SiteDatabase, engagement: str, before: int | None, most: int) -> list[AccessEntry]:
    """Returns the requests of an engagement's members and of unknown visitors, newest first."""
    query = """
        SELECT * FROM access WHERE (?2 IS NULL OR id < ?2)
        AND (name IS NULL OR name IN (SELECT name FROM people WHERE engagement = ?1)) ORDER BY id DESC LIMIT ?3
    """
    return [AccessEntry(*row) for row in database.run(query, engagement, before, most)]
