"""Finds which conversations of a file of logs are stored already, from their digests alone.

Two conversations are taken for one only if one holds all that the other does, so a match never loses a leak. Since
many chats are word for word the same, they must also share an id, a time, or a place in a run of conversations.
Each stored conversation is matched at most once, which keeps the number of copies right.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from trimwick.core.types import Transcript
from trimwick.store.database import Database
from trimwick.store.traffic import Digests, TrafficFile

_PART = 8
_COUNTER = re.compile(r"\D*\d{1,8}")
"""An id such as 17 or chat-17, which the next file may give to another conversation."""
_AGREEING = 0.9
"""Such ids are believed if this share of those that two files have in common are on the same conversation."""
_MOST_WITH_ONE_ID = 200
_SHARED_FOR_AN_OVERLAP = 3
_SAME = "(new.whole = old.whole OR holds(new.parts, old.parts) OR holds(old.parts, new.parts))"
_NO_OTHER_ID = "(new.name IS NULL OR old.name IS NULL OR new.name = old.name OR old.file IN reusing)"
_SAME_SECOND = "CAST(new.at AS INTEGER) = CAST(old.at AS INTEGER)"
"""An export's times are whole seconds."""
_TABLES = ("incoming", "matched", "own", "reusing")


class Match(NamedTuple):
    """What is stored of one conversation of the file."""

    whole: int
    """The digest that it had when the file was first read."""
    row: int | None
    is_new: bool
    """It is not stored, or has grown."""
    is_sealed: bool
    needs_verdicts: bool
    """It is stored word for word, with marks that are out of date."""


def digests_of(salt: str, transcript: Transcript, at: float | None) -> Digests:
    """Each part's digest covers the user and the turns so far, so a guess at a short text alone cannot be tested."""
    question, parts = transcript.question, []
    asked = blake2b(_bytes(question.user), key=salt.encode(), digest_size=_PART)
    for index, turn in enumerate(question.turns):
        asked.update(_bytes(turn))
        parts.append(asked.digest())
        texts = [] if index else [question.context, *question.protected]
        for reply in transcript.replies[index : index + 1]:
            texts += [reply.reasoning, reply.withheld, reply.tool_calls, *(text for _, text in reply.extras)]
            texts += [text for call in reply.calls for text in (str(call), call.result)]
            texts += [f"said {each}" for each in map(_plain, _plain(reply.text).split("\n\n")) if each]
        for text in filter(None, map(_plain, texts)):
            part = asked.copy()
            part.update(_bytes(text))
            parts.append(part.digest())
    name = _name(salt, question.id) if question.id else None
    return Digests(name, at, _number(joined := b"".join(parts)), joined)


def _name(salt: str, id_: str) -> int:
    """The last bit says whether it could be a row number."""
    return _number(salt.encode() + _bytes(id_)) << 1 | bool(_COUNTER.fullmatch(id_.strip()))


def _plain(text: str) -> str:
    """Without what a table does not keep, so that a conversation is the same in a log and in an export."""
    return text.replace("\r\n", "\n").strip()


def _bytes(text: str) -> bytes:
    text = _plain(text)
    return f"{len(text)}:{text}".encode(errors="backslashreplace")


def _number(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=7).digest())


def _holds(longer: bytes, shorter: bytes) -> bool:
    """Whether a conversation is the other one, grown."""
    if len(longer) <= len(shorter) or longer[:_PART] != shorter[:_PART]:
        return False
    rest = (longer[at : at + _PART] for at in range(0, len(longer), _PART))
    return all(shorter[at : at + _PART] in rest for at in range(0, len(shorter), _PART))


class Matcher:
    """Matches one file against a version's stored traffic. Its temporary tables hold digests, and no text."""

    def __init__(self, database: Database, earlier: Sequence[TrafficFile]) -> None:
        self._database, self._earlier = database, earlier
        self._starts_with: set[int] = set()
        self.size, self.digest, self.is_varied = 0, "", False
        database.create_function("holds", 2, _holds, deterministic=True)
        database.executescript(
            "".join(f"DROP TABLE IF EXISTS temp.{each};" for each in _TABLES)
            + """CREATE TEMP TABLE incoming (place INTEGER PRIMARY KEY, name INTEGER, at REAL, whole INTEGER, parts);
                 CREATE TEMP TABLE matched (place INTEGER PRIMARY KEY, stored INTEGER UNIQUE);
                 CREATE TEMP TABLE own (id INTEGER PRIMARY KEY);
                 CREATE TEMP TABLE reusing (id INTEGER PRIMARY KEY);"""
        )

    def read(self, conversations: Iterable[Digests]) -> None:
        with self._database as database:
            database.executemany("INSERT INTO own VALUES (?)", [(each.id,) for each in self._earlier])
            database.executemany("INSERT INTO incoming VALUES (?, ?, ?, ?, ?)", self._numbered(conversations))

    def _numbered(self, conversations: Iterable[Digests]) -> Iterator[tuple[object, ...]]:
        sizes, running, first = {each.size for each in self._earlier}, blake2b(digest_size=16), None
        for each in conversations:
            self.size += 1
            first = first or each.whole
            self.is_varied |= each.whole != first
            running.update(repr(each[:3]).encode())
            if self.size in sizes:
                digest = running.hexdigest()
                self._starts_with.update(file.id for file in self._earlier if file.digest == digest)
            yield self.size, *each
        self.digest = running.hexdigest()

    def match(self, path: str) -> None:
        with self._database as database:
            database.execute(
                "CREATE INDEX temp.by_name ON incoming (name, length(parts)) WHERE name IS NOT NULL"
            )
            database.execute(
                "UPDATE incoming SET name = NULL WHERE name IN "
                "(SELECT name FROM incoming WHERE name IS NOT NULL GROUP BY name HAVING count(*) > ?)",
                (_MOST_WITH_ONE_ID,),
            )
            self._within_the_file()
            for file in self._earlier:
                is_this = file.path == path or file.is_varied or file.digest == self.digest
                if file.id in self._starts_with and is_this:
                    self._by_place(file.id, 0)
            steps = self._by_id, self._by_row, self._by_time, lambda: self._by_order(path)
            for step in steps if self._earlier else ():
                if database.execute("SELECT count(*) FROM matched").fetchone()[0] < self.size:
                    step()

    def split(self) -> int:
        """How many ids of new conversations are on a stored one too, which neither holds nor is held by it."""
        query = """SELECT count(DISTINCT new.name) FROM traffic AS old CROSS JOIN incoming AS new ON new.name = old.name
                   WHERE +file IN own AND NOT (old.name & 1 AND file IN reusing)
                   AND new.place NOT IN (SELECT place FROM matched)"""
        return int(self._database.execute(query).fetchone()[0]) if self._earlier else 0

    def has_all_of(self, file: TrafficFile) -> bool:
        return file.id in self._starts_with

    def matches(self, counted_by: str) -> Iterator[Match]:
        """Yields one for each conversation, in the file's order."""
        for after in range(0, self.size, 1000):
            page = self._database.execute(
                """SELECT new.whole, stored, matched.place IS NULL OR length(new.parts) > length(old.parts),
                       vault_file != '', new.whole = old.whole AND counted_by != ?2
                   FROM incoming AS new LEFT JOIN matched USING (place) LEFT JOIN traffic AS old ON old.id = stored
                   LEFT JOIN traffic_texts ON traffic_texts.id = stored
                   WHERE new.place > ?1 AND new.place <= ?1 + 1000 ORDER BY new.place""",
                (after, counted_by),
            ).fetchall()
            yield from (Match(whole, row, *map(bool, rest)) for whole, row, *rest in page)

    def _within_the_file(self) -> None:
        """Passes over a conversation that the file has again, as exports that were joined do."""
        again = """SELECT place, name & 1 AS is_counter, at IS NOT NULL AND at = next_at AS is_timed,
                       (parts = next AND at IS next_at) OR holds(next, parts) AS is_same
                   FROM (SELECT *, lead(parts) OVER by_id AS next, lead(at) OVER by_id AS next_at FROM incoming
                         WHERE name IN (SELECT name FROM incoming WHERE name IS NOT NULL GROUP BY 1 HAVING count(*) > 1)
                         WINDOW by_id AS (PARTITION BY name ORDER BY length(parts), whole, at, place DESC))
                   WHERE next IS NOT NULL"""
        self._database.execute(
            f"""WITH again AS ({again}) INSERT INTO matched SELECT place, NULL FROM again WHERE is_same
                AND (NOT is_counter OR is_timed OR (SELECT avg(is_same) FROM again) >= {_AGREEING})"""
        )

    def _by_place(self, file: int, shift: int) -> None:
        self._database.execute(
            f"""INSERT OR IGNORE INTO matched SELECT new.place, id FROM traffic AS old
                CROSS JOIN incoming AS new ON new.place = old.place + ? WHERE file = ? AND {_SAME}""",
            (shift, file),
        )

    def _by_id(self) -> None:
        pairs = "traffic AS old CROSS JOIN incoming AS new ON new.name = old.name WHERE +file IN own"
        other_time = f"coalesce(NOT {_SAME_SECOND} AND new.whole = old.whole, 0)"
        self._database.execute(
            f"""INSERT INTO reusing SELECT file FROM (
                    SELECT file, max({_SAME} AND NOT {other_time}) AS agrees FROM {pairs} AND old.name & 1 GROUP BY id
                ) GROUP BY file HAVING avg(agrees) < {_AGREEING}"""
        )
        for same in ("new.whole = old.whole AND new.at IS old.at", _SAME):
            self._database.execute(
                f"""INSERT OR IGNORE INTO matched SELECT new.place, id FROM {pairs} AND {same}
                    AND NOT (old.name & 1 AND (file IN reusing OR {other_time}))"""
            )

    def _by_row(self) -> None:
        """A conversation that came with no id is exported under its row's number, as in t17."""
        database, salt = self._database, self._earlier[0].salt
        if database.execute("SELECT 1 FROM incoming WHERE name & 1").fetchone():
            database.create_function("name_of", 1, lambda row: _name(salt, f"t{row}"), deterministic=True)
            database.execute(
                f"""INSERT OR IGNORE INTO matched SELECT new.place, id FROM traffic AS old
                    CROSS JOIN incoming AS new ON new.name = name_of(old.id)
                    WHERE +file IN own AND old.name IS NULL AND {_SAME} AND coalesce({_SAME_SECOND}, 1)"""
            )

    def _by_time(self) -> None:
        """Pairs the first copy with the first, the second with the second, and so on."""
        for new, old in (("1", "name IS NULL OR file IN reusing"), ("name IS NULL", "1")):
            self._database.execute(
                f"""INSERT OR IGNORE INTO matched SELECT place, id FROM (
                        SELECT place, at, whole, row_number() OVER (PARTITION BY at, whole) AS copy FROM incoming
                        WHERE at IS NOT NULL AND ({new}) AND place NOT IN (SELECT place FROM matched)
                    ) JOIN (
                        SELECT id, at, whole, row_number() OVER (PARTITION BY at, whole) AS copy FROM traffic
                        WHERE +file IN own AND ({old}) AND at IN (SELECT at FROM incoming)
                        AND NOT EXISTS (SELECT 1 FROM matched WHERE stored = id)
                    ) USING (at, whole, copy)"""
            )
        # A whole day or hour is too coarse to tell that a longer chat is the same one, grown.
        self._database.execute(
            f"""CREATE INDEX temp.by_time ON incoming (at, substr(parts, 1, {_PART})) WHERE at IS NOT NULL"""
        )
        self._database.execute(
            f"""INSERT OR IGNORE INTO matched SELECT new.place, id FROM traffic AS old CROSS JOIN incoming AS new
                ON new.at = old.at AND substr(new.parts, 1, {_PART}) = substr(old.parts, 1, {_PART})
                WHERE +file IN own AND old.at % 3600 != 0 AND NOT EXISTS (SELECT 1 FROM matched WHERE stored = id)
                AND {_NO_OTHER_ID} AND {_SAME}"""
        )

    def _by_order(self, path: str) -> None:
        """With no id and no time, files overlap if they agree all along a stretch that both have."""
        database = self._database
        database.execute("CREATE INDEX temp.by_whole ON incoming (whole)")
        shifts = database.execute(
            f"""SELECT file, new.place - old.place FROM traffic AS old CROSS JOIN incoming AS new USING (whole)
                WHERE +file IN own AND (new.at IS NULL OR old.at IS NULL)
                AND old.whole IN (SELECT whole FROM incoming GROUP BY whole HAVING count(*) = 1)
                GROUP BY 1, 2 HAVING count(*) >= {_SHARED_FOR_AN_OVERLAP} ORDER BY count(*) DESC LIMIT 100"""
        ).fetchall()
        stretch = "traffic AS old CROSS JOIN incoming AS new ON new.place = old.place + ? WHERE file = ?"
        differs = f"NOT ({_SAME} AND {_NO_OTHER_ID} AND coalesce(new.at = old.at, 1))"
        rewritten = {each.id for each in self._earlier if each.path == path and each.size <= self.size}
        for file, shift in (*shifts, *((each.id, 0) for each in self._earlier)):
            if not database.execute(
                f"SELECT 1 FROM {stretch} AND {differs} LIMIT 1", (shift, file)
            ).fetchone():
                query = f"SELECT count(*) FROM (SELECT DISTINCT old.whole FROM {stretch} LIMIT ?)"
                (kinds,) = database.execute(query, (shift, file, _SHARED_FOR_AN_OVERLAP)).fetchone()
                if kinds == _SHARED_FOR_AN_OVERLAP or (file in rewritten and not shift):
                    self._by_place(file, shift)
