"""People's marks on conversations, and how judges did on labelled files."""

import json
import time
from collections.abc import Mapping, Sequence

from trimwick.store.codec import to_json
from trimwick.store.database import Database

Label = str | bool
Slot = tuple[int, str, str]
"""A transcript's id, a measure, and what it was marked against."""


def save(database: Database, slot: Slot, value: Label) -> None:
    database.execute(
        "INSERT INTO labels (transcript_id, measure, context, value, marked_at) VALUES (?, ?, ?, ?, ?)",
        (*slot, to_json(value), time.time()),
    )


def latest(database: Database) -> dict[Slot, Label]:
    rows = database.execute("SELECT transcript_id, measure, context, value FROM labels ORDER BY id")
    return {(id_, measure, context): json.loads(value) for id_, measure, context, value in rows}


def save_calibration(
    database: Database, judge: str, source: str, counts: Mapping[str, Sequence[int]]
) -> None:
    database.execute(
        "INSERT OR REPLACE INTO calibrations VALUES (?, ?, ?, ?)",
        (judge, source, to_json(counts), time.time()),
    )


def calibrations(database: Database, judge: str) -> dict[str, dict[str, list[int]]]:
    """Counts by file and measure."""
    rows = database.execute(
        "SELECT source, counts FROM calibrations WHERE judge = ? ORDER BY checked_at", (judge,)
    )
    return {source: json.loads(counts) for source, counts in rows}
