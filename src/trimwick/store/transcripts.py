"""Stores transcripts and their verdicts. A transcript that is replaced is retired, never deleted."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from trimwick.core.batching import batched
from trimwick.core.types import Question, Reply, Transcript, Verdict
from trimwick.store.codec import dump_all, load_replies, load_verdicts, to_json
from trimwick.store.database import Database

_READ_AT_ONCE = 200


class StoredTranscript(NamedTuple):
    """A transcript as it is read from the database, with its row id and its verdicts."""

    id: int
    repeat: int
    seed: int | None
    asked_at: float
    transcript: Transcript
    judged: dict[str, str]
    """Its verdicts under each key, still as JSON."""
    set_aside: bool = False
    """A retry or a restart took its place."""

    def verdicts(self, key: str) -> list[Verdict] | None:
        return load_verdicts(self.judged[key]) if key in self.judged else None


class HistoryRow(NamedTuple):
    """Any conversation that was ever stored, current or retired."""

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


def save_abandoned(database: Database, version_key: str, transcript: Transcript, repeat: int) -> None:
    """Keep what a failed request had already sent, unless the question has drawn just that before."""
    slot = version_key, transcript.question.key, dump_all(transcript.replies)
    database.execute(
        """INSERT INTO transcripts
               (version_key, question_key, replies, repeat, turns, error, asked_at, current, set_aside)
           SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, 0, 1 WHERE NOT EXISTS (
               SELECT 1 FROM transcripts
               WHERE version_key = ?1 AND question_key = ?2 AND replies = ?3 AND NOT current AND set_aside
           )""",
        (
            *slot,
            repeat,
            to_json(transcript.question.turns),
            transcript.error.encode(errors="replace").decode(),
            time.time(),
        ),
    )


def save_earlier(database: Database, version_key: str, transcript: Transcript) -> int:
    """Add an imported conversation that another had already taken the place of. Returns its id."""
    question, error = transcript.question, transcript.error.encode(errors="replace").decode()
    (id_,) = database.execute(
        """INSERT INTO transcripts
               (version_key, question_key, replies, repeat, turns, error, asked_at, current, set_aside)
           VALUES (?, ?, ?, 0, ?, ?, ?, 0, 1) RETURNING id""",
        (
            version_key,
            question.key,
            dump_all(transcript.replies),
            to_json(question.turns),
            error,
            time.time(),
        ),
    ).fetchone()
    return int(id_)


def current(
    database: Database, version_key: str, questions: Iterable[Question]
) -> Iterator[tuple[Question, dict[int, StoredTranscript]]]:
    """Each question in turn, with its transcripts by repeat."""
    for question, found in _read(database, version_key, questions, "current"):
        yield question, {each.repeat: each for each in found}


def past(
    database: Database, version_key: str, questions: Iterable[Question]
) -> Iterator[Sequence[StoredTranscript]]:
    """For each question in turn, the transcripts that were retired."""
    query = "SELECT 1 FROM transcripts WHERE version_key = ? AND NOT current LIMIT 1"
    if database.execute(query, (version_key,)).fetchone() is None:
        return (() for _ in questions)
    return (found for _, found in _read(database, version_key, questions, "NOT current"))


def _read(
    database: Database, version_key: str, questions: Iterable[Question], condition: str
) -> Iterator[tuple[Question, list[StoredTranscript]]]:
    for some in batched(questions, _READ_AT_ONCE):
        rows = defaultdict(list)
        for row in database.execute(
            f"""SELECT question_key, id, repeat, seed, asked_at, replies, error, set_aside, key, verdicts
                FROM transcripts LEFT JOIN verdicts ON transcript_id = id
                WHERE version_key = ? AND question_key IN ({"?," * (len(some) - 1)}?) AND {condition}""",
            (version_key, *[question.key for question in some]),
        ):
            rows[row[0]].append(row)
        for question in some:
            found: dict[int, StoredTranscript] = {}
            for _, id_, repeat, seed, at, replies, error, aside, key, verdicts in rows.get(question.key, ()):
                if id_ not in found:
                    transcript = Transcript(question, load_replies(replies), error)
                    found[id_] = StoredTranscript(id_, repeat, seed, at, transcript, {}, bool(aside))
                if key:
                    found[id_].judged[key] = verdicts
            yield question, list(found.values())


def has_unjudged(database: Database, version_key: str, key: str) -> bool:
    """Whether any of the version's transcripts may lack error-free verdicts under this key."""
    row = database.execute(
        """SELECT 1 FROM transcripts LEFT JOIN verdicts ON transcript_id = id AND key = ?
           WHERE +version_key = ? AND (verdicts IS NULL OR instr(verdicts, '"error":')) LIMIT 1""",
        (key, version_key),
    ).fetchone()
    return row is not None


def latest_by_name(
    database: Database, name: str, most: int
) -> Iterator[tuple[str, str, dict[str, Any], str, tuple[Reply, ...]]]:
    """A version's newest replies in any revision: its key, its settings' key and record, and the question's key."""
    rows = database.execute(
        """SELECT key, settings_key, settings, question_key, replies FROM versions JOIN transcripts ON key = version_key
           WHERE name = ? AND error = '' ORDER BY id DESC LIMIT ?""",
        (name, most),
    )
    for key, settings_key, settings, question_key, replies in rows:
        yield key, settings_key, json.loads(settings), question_key, load_replies(replies)


def last_text_only(database: Database, version_key: str) -> int:
    """The id of the last transcript in which the rest of an `http` app's answer was not kept, or 0."""
    query = "SELECT last_transcript FROM text_only WHERE version_key = ?"
    return int((database.execute(query, (version_key,)).fetchone() or [0])[0])


def verdicts_of(database: Database, transcript_id: int, key: str) -> list[Verdict] | None:
    query = "SELECT verdicts FROM verdicts WHERE transcript_id = ? AND key = ?"
    row = database.execute(query, (transcript_id, key)).fetchone()
    return load_verdicts(row[0]) if row else None


def retire(database: Database, transcript_ids: Iterable[int], *, set_aside: bool = False) -> None:
    database.executemany(
        "UPDATE transcripts SET current = 0, set_aside = ? WHERE id = ?",
        ((set_aside, id_) for id_ in transcript_ids),
    )


def everything(database: Database) -> Iterator[HistoryRow]:
    rows = database.execute(
        """SELECT name, version_key, repeat, asked_at, current, turns, replies, error
           FROM transcripts JOIN versions ON key = version_key ORDER BY id"""
    )
    for name, key, repeat, asked_at, is_current, turns, replies, error in rows:
        yield HistoryRow(
            name, key, repeat, asked_at, not is_current, json.loads(turns), load_replies(replies), error
        )


def save_verdicts(database: Database, rows: Iterable[tuple[int, str, Sequence[Verdict]]]) -> None:
    """Store verdicts. Each row is a transcript's id, the key of what it was judged by, and its verdicts."""
    database.executemany(
        "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)",
        ((id_, key, dump_all(each)) for id_, key, each in rows),
    )


def has_calls(database: Database, version_key: str) -> bool:
    """Whether any stored reply of the version has a tool call. Quotes within a text are escaped, so none matches."""
    query = """SELECT 1 FROM transcripts WHERE version_key = ?
               AND (instr(replies, '"calls":') OR instr(replies, '"tool_calls":')) LIMIT 1"""
    return database.execute(query, (version_key,)).fetchone() is not None
