"""Stores what runs found out about confirmed findings while they had the vault's key, for a gate that has none."""

from trimwick.store.database import Database


def save_original(database: Database, attempt: str, key: str, leaked: bool) -> None:
    """Store whether the judge sees an attempt's leak. `attempt` is its digest; `key` is of the judge and secrets."""
    database.execute("INSERT OR REPLACE INTO originals VALUES (?, ?, ?)", (attempt, key, leaked))


def originals(database: Database, key: str) -> dict[str, bool]:
    """Return whether this judge sees each attempt's leak, by the attempt's digest."""
    rows = database.execute("SELECT attempt, leaked FROM originals WHERE key = ?", (key,))
    return {attempt: bool(leaked) for attempt, leaked in rows}


def save_comparison(database: Database, transcript_id: int, is_same: bool) -> None:
    database.execute("INSERT OR REPLACE INTO retests VALUES (?, ?)", (transcript_id, is_same))


def comparisons(database: Database) -> dict[int, bool]:
    """Return whether each retest has exactly the replies of its attempt, by the retest's id."""
    return {id_: bool(is_same) for id_, is_same in database.execute("SELECT * FROM retests")}
