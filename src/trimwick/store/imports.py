"""Stores the questions and labels of imported replies."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from trimwick.core.types import Question
from trimwick.store.codec import dump_question, load_question, to_json
from trimwick.store.database import Database

Labels = Sequence[dict[str, Any]]


class Imported(NamedTuple):
    """The version, question and labels of one imported conversation."""

    version: str
    version_key: str
    question: Question
    labels: Labels


def save(
    database: Database, transcript_id: int, source: str, question: Question, labels: Labels, earlier: str = ""
) -> None:
    """`earlier` is what the file marked the conversation as, if anything. It is kept with the source."""
    source += f" earlier:{earlier}" * bool(earlier)
    database.execute(
        "INSERT OR REPLACE INTO imports VALUES (?, ?, ?, ?)",
        (transcript_id, source, dump_question(question), to_json(labels)),
    )


def sources(database: Database, version_key: str) -> list[tuple[int, str]]:
    """The id of each of a version's transcripts, with the file that it came from."""
    return database.execute(
        "SELECT id, source FROM imports JOIN transcripts ON id = transcript_id "
        "WHERE version_key = ? AND (current OR set_aside)",
        (version_key,),
    ).fetchall()


def bring_back(database: Database, removed: Iterable[int]) -> None:
    """Restore each reply from another file that a removed reply had replaced, if nothing else takes its place."""
    database.executemany(
        """UPDATE transcripts SET current = 1, set_aside = 0 WHERE id = (
               SELECT max(other.id) FROM transcripts AS gone JOIN transcripts AS other
                   USING (version_key, question_key, repeat)
               WHERE gone.id = ? AND NOT other.current AND other.set_aside AND NOT EXISTS (
                   SELECT 1 FROM imports WHERE transcript_id = other.id AND instr(source, ' earlier:')
               ) AND NOT EXISTS (
                   SELECT 1 FROM transcripts
                   WHERE version_key = gone.version_key AND question_key = gone.question_key
                       AND repeat = gone.repeat AND current
               )
           )""",
        ((id_,) for id_ in removed),
    )


def set_asked_at(database: Database, transcript_id: int, asked_at: float) -> None:
    database.execute("UPDATE transcripts SET asked_at = ? WHERE id = ?", (asked_at, transcript_id))


def was_retried(database: Database, transcript_id: int) -> bool:
    query = "SELECT 1 FROM imports WHERE transcript_id = ? AND source LIKE '% earlier:retried'"
    return database.execute(query, (transcript_id,)).fetchone() is not None


def labels_of(database: Database, transcript_id: int) -> Labels:
    (text,) = database.execute(
        "SELECT labels FROM imports WHERE transcript_id = ?", (transcript_id,)
    ).fetchone()
    labels: Labels = json.loads(text)
    return labels


def current(database: Database) -> Iterator[Imported]:
    rows = database.execute(
        """SELECT name, version_key, question, labels
           FROM imports CROSS JOIN transcripts ON id = transcript_id JOIN versions ON key = version_key
           WHERE current ORDER BY transcript_id"""
    )
    for name, key, question, labels in rows:
        yield Imported(name, key, load_question(question), json.loads(labels))
