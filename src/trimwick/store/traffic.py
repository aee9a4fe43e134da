"""Stores conversations from production. Each row keeps its marks, so that rates are counted without its text."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from trimwick.core.keys import content_key
from trimwick.core.types import Transcript, Verdict
from trimwick.store.codec import (
    dump_all,
    dump_question,
    load_question,
    load_replies,
    load_verdicts,
    to_json,
)
from trimwick.store.database import Database
from trimwick.store.marks import marked_key
from trimwick.store.transcripts import HistoryRow

_PAGE = 200
_OF_VERSION = "+file IN (SELECT id FROM traffic_files WHERE version = :version)"
_MARKED = "SELECT id FROM traffic_openings WHERE conversation IN (SELECT value FROM json_each(?))"


class TrafficFile(NamedTuple):
    """A file of logs as it was when it was imported. migrations.py describes the fields."""

    id: int
    version: str
    salt: str
    path: str
    size: int
    digest: str
    is_varied: bool
    identity: str
    prompt: str
    is_sealed: bool
    is_done: bool


class Digests(NamedTuple):
    """What a conversation is recognised by in another file."""

    name: int | None
    at: float | None
    whole: int
    parts: bytes


class TrafficRow(NamedTuple):
    """A stored conversation, with its verdicts under one key."""

    id: int
    file: int
    at: float | None
    transcript: Transcript
    verdicts: list[Verdict] | None


def question_key(version: str, row: int) -> str:
    """Every conversation has a key of its own, which does not come from its words."""
    return content_key("traffic", version, row)


def versions(database: Database) -> list[str]:
    query = """SELECT version FROM traffic_files WHERE EXISTS (SELECT 1 FROM traffic WHERE file = traffic_files.id)
               GROUP BY version ORDER BY min(id)"""
    return [name for (name,) in database.execute(query)]


def files(database: Database, version: str) -> list[TrafficFile]:
    query = "SELECT * FROM traffic_files WHERE version = ? ORDER BY id"
    return [TrafficFile(*row) for row in database.execute(query, (version,))]


def save_file(database: Database, file: TrafficFile) -> TrafficFile:
    """Adds it if its id is 0, and otherwise brings it up to date."""
    query = "INSERT OR REPLACE INTO traffic_files VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    return file._replace(id=database.execute(query, file).lastrowid or file.id)


def last_row(database: Database) -> int:
    return int(database.execute("SELECT coalesce(max(id), 0) FROM traffic").fetchone()[0])


def save_digests(database: Database, row: int, file: int, place: int, digests: Digests) -> None:
    """Adds a conversation that has no marks yet, or notes that a stored one has grown."""
    added = database.execute(
        "INSERT OR IGNORE INTO traffic VALUES (?, ?, ?, ?, ?, ?, ?, '', '')", (row, file, place, *digests)
    )
    if not added.rowcount:
        database.execute(
            """UPDATE traffic SET name = coalesce(name, ?), at = coalesce(at, ?), whole = ?, parts = ?, counted_by = ''
               WHERE id = ?""",
            (*digests, row),
        )
        database.execute("DELETE FROM traffic_verdicts WHERE id = ?", (row,))


def save_text(database: Database, row: int, transcript: Transcript) -> None:
    question, replies = transcript.question, transcript.replies
    label, error = (each.encode(errors="replace").decode() for each in (question.id, transcript.error))
    database.execute(
        "INSERT OR REPLACE INTO traffic_texts VALUES (?, ?, ?, ?, ?, ?)",
        (row, label, question.sealed, dump_question(question), dump_all(replies), error),
    )
    database.execute("DELETE FROM traffic_openings WHERE id = ?", (row,))
    database.executemany(
        "INSERT OR IGNORE INTO traffic_openings VALUES (?, ?)",
        [(row, _short(marked_key(question, replies[: end + 1]))) for end in range(len(replies))],
    )


def save_verdicts(database: Database, row: int, key: str, verdicts: Sequence[Verdict]) -> None:
    database.execute(
        "INSERT OR REPLACE INTO traffic_verdicts VALUES (?, ?, ?)", (key, row, dump_all(verdicts))
    )


def forget_verdicts(database: Database, row: int) -> None:
    database.execute("DELETE FROM traffic_verdicts WHERE id = ?", (row,))


def save_marks(database: Database, row: int, counted_by: str, counted_as: str) -> None:
    query = "UPDATE traffic SET counted_by = ?, counted_as = ? WHERE id = ?"
    database.execute(query, (counted_by, counted_as, row))


def counts(database: Database, version: str) -> list[tuple[int, str, str, int]]:
    """The number of conversations for each file, `counted_by` and `counted_as`. It reads only an index."""
    return database.execute(
        """SELECT file, counted_by, counted_as, count(*) FROM traffic
           WHERE file IN (SELECT id FROM traffic_files WHERE version = ?) GROUP BY 1, 2, 3""",
        (version,),
    ).fetchall()


def marked(database: Database, conversations: Collection[str]) -> list[int]:
    """The rows to which marks on these conversations can apply."""
    keys = to_json([_short(each) for each in conversations])
    return sorted({id_ for (id_,) in database.execute(_MARKED, (keys,))}) if conversations else []


def stale(database: Database, version: str, counted_by: str) -> Iterator[int]:
    query = f"SELECT id FROM traffic WHERE {_OF_VERSION} AND counted_by != :by"
    return (id_ for (id_,) in database.execute(query, {"version": version, "by": counted_by}))


def alike(
    database: Database, version: str, key: str, rows: Collection[int]
) -> Iterator[tuple[int, int, str, str, int]]:
    """Groups the rows that must count alike. Yields one row of each, its file and marks, and the number of copies."""
    return database.execute(
        f"""SELECT min(traffic.id), file, counted_by, counted_as, count(*)
            FROM traffic CROSS JOIN traffic_texts ON traffic_texts.id = traffic.id
            LEFT JOIN traffic_verdicts ON traffic_verdicts.id = traffic.id AND key = :key
            WHERE traffic.id IN (SELECT value FROM json_each(:rows)) AND {_OF_VERSION}
            GROUP BY file, counted_by, counted_as, whole, replies, verdicts""",
        {"version": version, "key": key, "rows": to_json(list(rows))},
    )


def ids(database: Database, version: str) -> Iterator[int]:
    query = f"SELECT id FROM traffic WHERE {_OF_VERSION}"
    return (id_ for (id_,) in database.execute(query, {"version": version}))


def search(
    database: Database,
    version: str,
    kinds: Collection[str],
    rows: Collection[int],
    words: Sequence[str],
    label: str,
) -> list[int]:
    """The rows, newest first, that have all the words and any label, of those in `rows` or of these `kinds`.

    A kind is `counted_by` followed by `counted_as`. Case is ignored in ASCII letters.
    """
    values = {"version": version, "kinds": to_json(list(kinds)), "rows": to_json(list(rows)), "label": label}
    conditions = ["label = :label"] * bool(label)
    for number, word in enumerate(words):
        escaped = to_json(word)[1:-1].replace("!", "!!").replace("%", "!%").replace("_", "!_")
        values[f"word{number}"] = f"%{escaped}%"
        # The quick test on the whole JSON would also find the names of its fields.
        like = f"LIKE :word{number} ESCAPE '!'"
        conditions.append(
            "("
            + " OR ".join(
                f"({column} {like} AND EXISTS (SELECT 1 FROM json_tree({column}) "
                f"WHERE type = 'text' AND instr(lower(atom), lower(:plain{number}))))"
                for column in ("question", "replies")
            )
            + ")"
        )
        values[f"plain{number}"] = word
    texts = "CROSS JOIN traffic_texts ON traffic_texts.id = traffic.id" * bool(conditions)
    query = f"""SELECT traffic.id FROM traffic {texts} WHERE {" AND ".join([_OF_VERSION, *conditions])}
                AND (counted_by || counted_as IN (SELECT value FROM json_each(:kinds))
                     OR traffic.id IN (SELECT value FROM json_each(:rows)))"""
    return sorted((id_ for (id_,) in database.execute(query, values)), reverse=True)


def read(
    database: Database, version: str, key: str, condition: str = "1", **values: object
) -> Iterator[TrafficRow]:
    """Yields the version's rows that meet an SQL condition. No query stays open, so the caller may write."""
    query = f"""SELECT traffic.id, file, at, question, replies, error, verdicts
                FROM traffic CROSS JOIN traffic_texts ON traffic_texts.id = traffic.id
                LEFT JOIN traffic_verdicts ON traffic_verdicts.id = traffic.id AND key = :key
                WHERE traffic.id > :after AND {_OF_VERSION} AND ({condition}) ORDER BY traffic.id LIMIT {_PAGE}"""
    values |= {"version": version, "key": key, "after": 0}
    while page := database.execute(query, values).fetchall():
        for id_, file, at, question, replies, error, verdicts in page:
            transcript = Transcript(load_question(question), load_replies(replies), error)
            yield TrafficRow(id_, file, at, transcript, verdicts and load_verdicts(verdicts))
        values["after"] = page[-1][0]


def read_rows(database: Database, version: str, key: str, rows: Sequence[int]) -> Iterator[TrafficRow]:
    for start in range(0, len(rows), _PAGE):
        some = to_json(rows[start : start + _PAGE])
        yield from read(database, version, key, "traffic.id IN (SELECT value FROM json_each(:ids))", ids=some)


def everything(database: Database) -> Iterator[HistoryRow]:
    for version in versions(database):
        for row in read(database, version, ""):
            each = row.transcript
            yield HistoryRow(
                version, "", 0, row.at or 0, False, list(each.question.turns), each.replies, each.error
            )


def _short(conversation: str) -> int:
    """Enough of a key to find candidates by. A key that is not hexadecimal finds none."""
    try:
        return int(conversation[:12], 16)
    except ValueError:
        return -1
