"""Stores how judges did on labelled files and self-tests, and reads the marks that format 6 kept in the database."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from trimwick.core.types import Reply
from trimwick.store.codec import load_replies, to_json
from trimwick.store.database import Database


class StoredLabel(NamedTuple):
    """A person's mark as format 6 kept it in the database."""

    version_key: str
    question_key: str
    turns: list[str]
    replies: tuple[Reply, ...]
    measure: str
    context: str
    value: str | bool
    marked_at: float
    version_name: str
    was_flagged: bool
    """Whether a judge found a leak in it."""


def unmoved(database: Database) -> Iterator[StoredLabel]:
    """Return the latest of each mark that has not yet moved to the file of marks."""
    rows = database.execute(
        """SELECT version_key, question_key, turns, replies, measure, context, value, marked_at,
               coalesce((SELECT name FROM versions WHERE key = version_key), ''),
               EXISTS (SELECT 1 FROM verdicts WHERE transcript_id = transcripts.id AND instr(verdicts, '"leaked":true'))
           FROM labels JOIN transcripts ON transcripts.id = transcript_id
           WHERE labels.id IN (SELECT max(id) FROM labels GROUP BY transcript_id, measure, context)"""
    )
    for version, question, turns, replies, measure, context, value, at, name, was_flagged in rows:
        yield StoredLabel(
            version,
            question,
            json.loads(turns),
            load_replies(replies),
            measure,
            context,
            json.loads(value),
            at,
            name,
            bool(was_flagged),
        )


def forget_moved(database: Database) -> None:
    database.execute("DELETE FROM labels")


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


def save_self_test(database: Database, judge: str, conditions: str, counts: Mapping[str, Any]) -> None:
    database.execute(
        "INSERT INTO self_tests VALUES (NULL, ?, ?, ?, ?)", (judge, conditions, to_json(counts), time.time())
    )


def self_tests(database: Database, judge: str) -> list[tuple[str, dict[str, Any]]]:
    """The conditions and the counts of each of a judge's self-tests, oldest first."""
    rows = database.execute("SELECT conditions, counts FROM self_tests WHERE judge = ? ORDER BY id", (judge,))
    return [(conditions, json.loads(counts)) for conditions, counts in rows]


def forget_self_test_conditions(database: Database) -> None:
    """Drops hashes against which a guess at a secret could be tested. The failures stay."""
    database.execute("UPDATE self_tests SET conditions = ''")
