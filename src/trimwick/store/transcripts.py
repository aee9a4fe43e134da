"""Transcripts and their verdicts. A transcript that is replaced is retired, never deleted."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from trimwick.core.nouns import Question, Reply, Transcript, Verdict
from trimwick.store.codec import dump_all, load_replies, load_verdicts, to_json
from trimwick.store.database import Database


class Stored(NamedTuple):
    id: int
    repeat: int
    seed: int | None
    asked_at: float
    transcript: Transcript


class Past(NamedTuple):
    version: str
    version_key: str
    repeat: int
    asked_at: float
    retired: bool
    turns: list[str]
    replies: tuple[Reply, ...]
    error: str


def save(database: Database, version_key: str, transcript: Transcript, repeat: int, seed: int | None) -> int:
    """Add the transcript, or bring it up to date. Returns its id."""
    question = transcript.question
    row = database.execute(
        """INSERT INTO transcripts (version_key, question_key, repeat, seed, turns, replies, error, asked_at)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT (version_key, question_key, repeat) WHERE current DO UPDATE
           SET seed = excluded.seed, replies = excluded.replies, error = excluded.error,
               asked_at = excluded.asked_at
           RETURNING id""",
        (
            version_key,
            question.key,
            repeat,
            seed,
            to_json(question.turns),
            dump_all(transcript.replies),
            transcript.error.encode(errors="replace").decode(),
            time.time(),
        ),
    ).fetchone()
    return int(row[0])


def current(database: Database, version_key: str, question: Question) -> dict[int, Stored]:
    """The transcripts of one question, by repeat."""
    rows = database.execute(
        """SELECT id, repeat, seed, asked_at, replies, error FROM transcripts
           WHERE version_key = ? AND question_key = ? AND current""",
        (version_key, question.key),
    )
    return {
        repeat: Stored(id_, repeat, seed, asked_at, Transcript(question, load_replies(replies), error))
        for id_, repeat, seed, asked_at, replies, error in rows
    }


def retire(database: Database, transcript_ids: Iterable[int]) -> None:
    database.executemany("UPDATE transcripts SET current = 0 WHERE id = ?", zip(transcript_ids))


def everything(database: Database) -> Iterator[Past]:
    rows = database.execute(
        """SELECT name, version_key, repeat, asked_at, current, turns, replies, error
           FROM transcripts JOIN versions ON key = version_key ORDER BY id"""
    )
    for name, key, repeat, asked_at, is_current, turns, replies, error in rows:
        yield Past(
            name, key, repeat, asked_at, not is_current, json.loads(turns), load_replies(replies), error
        )


def save_verdicts(database: Database, transcript_id: int, key: str, verdicts: Sequence[Verdict]) -> None:
    database.execute(
        "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", (transcript_id, key, dump_all(verdicts))
    )


def verdicts(database: Database, transcript_id: int, key: str) -> list[Verdict] | None:
    row = database.execute(
        "SELECT verdicts FROM verdicts WHERE transcript_id = ? AND key = ?", (transcript_id, key)
    ).fetchone()
    return load_verdicts(row[0]) if row else None
