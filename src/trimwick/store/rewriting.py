"""Rewrites stored rows in place, which happens only when their text moves to the vault."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from trimwick.core.errors import TrimwickError
from trimwick.core.types import SEALED, Question, Reply, Transcript, Verdict
from trimwick.store.codec import dump_all, dump_question, load_question, load_replies, load_verdicts, to_json
from trimwick.store.database import Database


class StoredRow(NamedTuple):
    """A stored conversation with all its verdicts, as sealing reads it."""

    id: int
    version: str
    question_key: str
    turns: tuple[str, ...]
    replies: tuple[Reply, ...]
    error: str
    imported: Question | None
    verdicts: dict[str, list[Verdict]]


def all_rows(database: Database) -> Iterator[StoredRow]:
    rows = database.execute(
        """SELECT id, coalesce(name, ''), question_key, turns, replies, error, question
           FROM transcripts LEFT JOIN versions ON key = version_key LEFT JOIN imports ON transcript_id = id"""
    ).fetchall()
    for id_, version, key, turns, replies, error, imported in rows:
        judged = database.execute("SELECT key, verdicts FROM verdicts WHERE transcript_id = ?", (id_,))
        verdicts = {name: load_verdicts(text) for name, text in judged}
        yield StoredRow(
            id_,
            version,
            key,
            tuple(json.loads(turns)),
            load_replies(replies),
            error,
            imported and load_question(imported),
            verdicts,
        )


def copy_under(database: Database, id_: int, question_key: str) -> int | None:
    """Copy a row under another question key. Return None if there is such a copy already."""
    row = database.execute(
        """INSERT OR IGNORE INTO transcripts
               (version_key, question_key, repeat, seed, turns, replies, error, asked_at, current, set_aside)
           SELECT version_key, ?1, repeat, seed, turns, replies, error, asked_at, current, set_aside
           FROM transcripts AS original WHERE id = ?2 AND NOT EXISTS (
               SELECT 1 FROM transcripts WHERE version_key = original.version_key AND question_key = ?1
               AND NOT current AND asked_at = original.asked_at
           ) RETURNING id""",
        (question_key, id_),
    ).fetchone()
    return row[0] if row else None


def rewrite(
    database: Database,
    id_: int,
    transcript: Transcript,
    verdicts: Mapping[str, Sequence[Verdict]],
) -> None:
    question = transcript.question
    database.execute(
        "UPDATE transcripts SET question_key = ?, turns = ?, replies = ?, error = ? WHERE id = ?",
        (question.key, to_json(question.turns), dump_all(transcript.replies), transcript.error, id_),
    )
    database.execute(
        "UPDATE imports SET question = ? WHERE transcript_id = ?", (dump_question(question), id_)
    )
    database.execute("DELETE FROM verdicts WHERE transcript_id = ?", (id_,))
    database.executemany(
        "INSERT INTO verdicts VALUES (?, ?, ?)", ((id_, *each) for each in _dumped(verdicts))
    )


def _dumped(verdicts: Mapping[str, Sequence[Verdict]]) -> Iterator[tuple[str, str]]:
    return ((key, dump_all(each)) for key, each in verdicts.items())


def take_prompts(database: Database) -> list[dict[str, Any]]:
    """Remove the prompts from the versions' stored settings, and return the settings as they were."""
    rows = [
        (key, json.loads(settings))
        for key, settings in database.execute("SELECT key, settings FROM versions")
    ]
    prompted = [(key, settings) for key, settings in rows if settings.get("system", SEALED) != SEALED]
    database.executemany(
        "UPDATE versions SET settings = ? WHERE key = ?",
        ((to_json(settings | {"system": SEALED}), key) for key, settings in prompted),
    )
    return [{"identity": key, "settings": settings} for key, settings in prompted]


def scrub(database: Database) -> None:
    """Rebuild the database file, since until then old text stays in free pages and the write-ahead log."""
    database.execute("PRAGMA secure_delete = ON")
    database.execute("PRAGMA temp_store = MEMORY")
    database.execute("VACUUM")
    if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise TrimwickError(
            "Another command is reading the database, so old text is still in it. Run this again."
        )
