"""Stores what was run: the versions' identities, each run, and what it set out to ask."""

import time
from typing import Any, NamedTuple

from trimwick.store.codec import to_json
from trimwick.store.database import Database


class Scope(NamedTuple):
    """How much of a list a run set out to ask: the repeats, and the size and seed of any sample."""

    repeats: int = 1
    sample: int | None = None
    seed: int = 0


class Freshness(NamedTuple):
    """Whether the latest run of a version on a list reused old replies, and whether it finished."""

    stale: bool = False
    """It reused replies that an earlier run had finished with."""
    since: float | None = None
    """When the work that is still unfinished began. None once a run has finished it."""
    missing: int | None = None
    """How many conversations the last run left without a result. None if it was stopped."""


def save_version(
    database: Database, key: str, settings_key: str, name: str, settings: dict[str, Any]
) -> None:
    database.execute(
        "INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?)",
        (key, settings_key, name, to_json(settings), time.time()),
    )


def latest_key(database: Database, settings_key: str) -> str | None:
    """The identity that these settings had when they were last run."""
    row = database.execute(
        "SELECT key FROM versions WHERE settings_key = ? ORDER BY last_used DESC", (settings_key,)
    ).fetchone()
    return row[0] if row else None


def save_scope(database: Database, version_key: str, list_name: str, scope: Scope) -> None:
    database.execute("INSERT OR REPLACE INTO scopes VALUES (?, ?, ?, ?, ?)", (version_key, list_name, *scope))


def scope(database: Database, version_key: str, list_name: str) -> Scope:
    row = database.execute(
        "SELECT repeats, sample, seed FROM scopes WHERE version_key = ? AND list = ?",
        (version_key, list_name),
    ).fetchone()
    return Scope(*row or ())


def save_freshness(database: Database, version_key: str, list_name: str, state: Freshness) -> None:
    database.execute(
        "INSERT OR REPLACE INTO freshness VALUES (?, ?, ?, ?, ?)", (version_key, list_name, *state)
    )


def freshness(database: Database, version_key: str, list_name: str) -> Freshness:
    row = database.execute(
        "SELECT stale, since, missing FROM freshness WHERE version_key = ? AND list = ?",
        (version_key, list_name),
    ).fetchone()
    return Freshness(*row or ())


def stale_by_list(database: Database, version_key: str) -> dict[str, bool]:
    rows = database.execute("SELECT list, stale FROM freshness WHERE version_key = ?", (version_key,))
    return {name: bool(stale) for name, stale in rows}


def make_stale(database: Database, version_key: str) -> None:
    database.execute("UPDATE freshness SET stale = 1, since = NULL WHERE version_key = ?", (version_key,))


def save_identity(database: Database, identity: str, key: str, former: str) -> None:
    database.execute("INSERT OR IGNORE INTO identities VALUES (?, ?, ?)", (identity, key, former))


def key_of_identity(database: Database, identity: str) -> str | None:
    row = database.execute("SELECT key FROM identities WHERE identity = ?", (identity,)).fetchone()
    return row[0] if row else None


def has_version(database: Database, key: str) -> bool:
    return database.execute("SELECT 1 FROM versions WHERE key = ?", (key,)).fetchone() is not None


def is_claimed(database: Database, former: str) -> bool:
    """Whether a run has settled whose the replies under this key of format 6 are."""
    return database.execute("SELECT 1 FROM identities WHERE former = ?", (former,)).fetchone() is not None


def start_run(database: Database, request: str) -> int:
    row = database.execute(
        "INSERT INTO runs (request, started) VALUES (?, ?) RETURNING id", (request, time.time())
    ).fetchone()
    return int(row[0])


def end_run(database: Database, run_id: int) -> None:
    database.execute("UPDATE runs SET ended = ? WHERE id = ?", (time.time(), run_id))


def was_stopped(database: Database, request: str) -> bool:
    """Whether the latest run made this same request and did not reach its end."""
    row = database.execute("SELECT request, ended FROM runs ORDER BY id DESC LIMIT 1").fetchone()
    return bool(row == (request, None))
