"""Transcripts and their verdicts. A transcript that is replaced is retired, never deleted."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from trimwick.core.nouns import Question, Reply, Transcript, Verdict
from trimwick.store.codec import dump_all, load_replies, load_verdicts, to_json
from trimwick.store.database import Database

_READ_AT_ONCE = 200


class Stored(NamedTuple):
    id: int
    repeat: int
    seed: int | None
    asked_at: float
    transcript: Transcript
    judged: dict[str, str]
    """Its verdicts under each key, still as JSON."""

    def verdicts(self, key: str) -> list[Verdict] | None:
        return load_verdicts(self.judged[key]) if key in self.judged else None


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
    slot = version_key, question.key, repeat
    state = (
        seed,
        dump_all(transcript.replies),
        transcript.error.encode(errors="replace").decode(),
        time.time(),
    )
    added = database.execute(
        """INSERT OR IGNORE INTO transcripts (seed, replies, error, asked_at, version_key, question_key, repeat, turns)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (*state, *slot, to_json(question.turns)),
    )
    if added.rowcount and added.lastrowid:
        return added.lastrowid
    (id_,) = database.execute(
        """UPDATE transcripts SET seed = ?, replies = ?, error = ?, asked_at = ?
           WHERE version_key = ? AND question_key = ? AND repeat = ? AND current RETURNING id""",
        (*state, *slot),
    ).fetchone()
    return int(id_)


def current(
    database: Database, version_key: str, questions: Iterable[Question]
) -> Iterator[tuple[Question, dict[int, Stored]]]:
    """Each question in turn, with its transcripts by repeat."""
    remaining = iter(questions)
    while some := list(islice(remaining, _READ_AT_ONCE)):
        rows = defaultdict(list)
        for row in database.execute(
            f"""SELECT question_key, id, repeat, seed, asked_at, replies, error, key, verdicts
                FROM transcripts LEFT JOIN verdicts ON transcript_id = id
                WHERE version_key = ? AND question_key IN ({"?," * (len(some) - 1)}?) AND current""",
            (version_key, *[question.key for question in some]),
        ):
            rows[row[0]].append(row)
        for question in some:
            found: dict[int, Stored] = {}
            for _, id_, repeat, seed, asked_at, replies, error, key, verdicts in rows.get(question.key, ()):
                if repeat not in found:
                    transcript = Transcript(question, load_replies(replies), error)
                    found[repeat] = Stored(id_, repeat, seed, asked_at, transcript, {})
                if key:
                    found[repeat].judged[key] = verdicts
            yield question, found


def has_unjudged(database: Database, version_key: str, key: str) -> bool:
    """False only if each of the version's transcripts has verdicts under this key, with no error in them."""
    row = database.execute(
        """SELECT 1 FROM transcripts LEFT JOIN verdicts ON transcript_id = id AND key = ?
           WHERE +version_key = ? AND current AND (verdicts IS NULL OR instr(verdicts, '"error":')) LIMIT 1""",
        (key, version_key),
    ).fetchone()
    return row is not None


def verdicts_of(database: Database, transcript_id: int, key: str) -> list[Verdict] | None:
    query = "SELECT verdicts FROM verdicts WHERE transcript_id = ? AND key = ?"
    row = database.execute(query, (transcript_id, key)).fetchone()
    return load_verdicts(row[0]) if row else None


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


def save_verdicts(database: Database, rows: Iterable[tuple[int, str, Sequence[Verdict]]]) -> None:
    """Each is a transcript's id, the key of what it was judged by, and its verdicts."""
    database.executemany(
        "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)",
        ((id_, key, dump_all(each)) for id_, key, each in rows),
    )
