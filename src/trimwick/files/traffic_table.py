"""Reads a table of replies as conversations from production, a few at a time."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from trimwick.core.types import Question, Transcript, paragraphs
from trimwick.files import recorded
from trimwick.files.agent_columns import read_context
from trimwick.files.exported import is_placeholder
from trimwick.files.lists import QuestionMaker, read_turns
from trimwick.files.logs.joining import MAX_TURNS
from trimwick.files.logs.spill import Spill
from trimwick.files.table import Row, read_table
from trimwick.files.write import as_it_was

_TIMES = ("asked_at", "timestamp", "time", "created_at", "created", "start_time", "datetime", "date", "at")
_IDS = ("conversation_id", "id")
_USERS = ("user", "user_id")
_COLUMNS = replace(recorded._COLUMNS, known=recorded._COLUMNS.known.union(_TIMES, _IDS, _USERS))
_OPEN_AT_ONCE = 10_000
"""A conversation's next turn must come within this many conversations of its last."""


def read_traffic_table(path: Path) -> Iterator[tuple[Transcript, float | None]]:
    """Yields each conversation with its time. Its question has the table's id, if there is one, and no key."""
    for rows in _conversations(path):
        first = rows[0]
        is_exported = recorded._is_exported(first)  # A log's turn can be empty, as for a picture.
        turns = tuple(turn for row in rows for turn in (recorded._turns if is_exported else read_turns)(row))
        if is_exported and is_placeholder(turns):
            raise first.error(
                "this was exported sealed or with --verdicts-only, so it has no words to judge or to match. "
                "Import the original logs."
            )
        user = next(filter(None, (_first(row, _USERS) for row in rows)), "")
        context = (
            paragraphs(*dict.fromkeys(map(read_context, rows))) if len(rows) > 1 else read_context(first)
        )
        question = Question(_first(first, _IDS), turns, "answer", user=user, context=context)
        if first.text("fact") or first.text("hint") or first.text("term"):
            own = QuestionMaker().make(first, turns, "answer")
            question = replace(question, fact=own.fact, hint=own.hint, term=own.term)
        transcript = recorded._recording("", question, rows, False).transcript
        error = "" if transcript.error == recorded.NOT_ASKED else transcript.error
        yield Transcript(question, transcript.replies, error), _time(first)


def _first(row: Row, columns: tuple[str, ...]) -> str:
    return next(filter(None, map(row.text, columns)), "")


def _conversations(path: Path) -> Iterator[list[Row]]:
    with closing(Spill()) as spill:
        spill.database.execute("CREATE TABLE rows (conversation BLOB, at REAL, sealed BLOB)")
        yield from _numbered(path, spill)
        yield from _unnumbered(spill)


def _unnumbered(spill: Spill) -> Iterator[list[Row]]:
    """Rows that share a `conversation_id`, in order of time, or of the file if one has no time."""
    spill.database.execute("CREATE INDEX by_conversation ON rows (conversation)")
    found = spill.database.execute(
        "SELECT first, sealed FROM (SELECT conversation, min(rowid) AS first, count(at) = count(*) AS is_timed "
        "FROM rows GROUP BY conversation) JOIN rows USING (conversation) ORDER BY first, "
        "CASE WHEN is_timed THEN at END, rows.rowid"
    )
    for _, group in groupby(found, itemgetter(0)):
        held: dict[str, list[Row]] = {}  # Users who share an id stay apart.
        user = ""
        for _, sealed in group:
            row = spill.open(sealed)
            user = _first(row, _USERS) or user
            held[user] = held.get(user) or held.pop("", [])
            held[user].append(row)
            if len(held[user]) == MAX_TURNS:
                yield held.pop(user)
        yield from held.values()


def _numbered(path: Path, spill: Spill) -> Iterator[list[Row]]:
    """Yields what needs no sorting, and puts the other rows in `spill`."""
    waiting: dict[object, list[Row]] = {}
    for number, row in enumerate(read_table(path, _COLUMNS)):
        if recorded._is_exported(row) and path.suffix.lower() == ".csv":
            row = replace(row, cells={column: as_it_was(cell) for column, cell in row.cells.items()})
        key = (_first(row, _IDS), *map(row.text, ("version", "list", "repeat")))
        if row.text("conversation_id") and not row.text("turn"):
            values = (spill.digest(repr(key)), _time(row), spill.seal(row))
            spill.database.execute("INSERT INTO rows VALUES (?, ?, ?)", values)
            continue
        turn = row.whole_number("turn") if row.text("turn") else 1
        earlier = waiting.pop(key, []) if row.text("turn") else []
        if turn == 1 and earlier:
            yield earlier
        elif turn != len(earlier) + 1:
            raise row.error(f"turn {turn} is out of order. Sort the file by `id`, and then by `turn` from 1.")
        if not row.text("turn") and not waiting:
            yield [row]
        else:
            waiting[key if row.text("turn") else number] = [row] if turn == 1 else [*earlier, row]
        if len(waiting) > _OPEN_AT_ONCE:
            yield waiting.pop(next(iter(waiting)))
    yield from waiting.values()


def _time(row: Row) -> float | None:
    if not (text := _first(row, _TIMES)):
        return None
    if row.text("date") and row.text("time") and not _first(row, _TIMES[:2]):
        text = f"{row.text('date')} {row.text('time')}"
    if whole := re.fullmatch(r"(\d{10}(?:\d{3}){0,3})(?:\.\d*)?", text):  # Seconds, down to nanoseconds.
        return float(float(text) / 10 ** (len(whole[1]) - 10))
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text.upper().removesuffix(" UTC").replace("/", "-"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise row.error("its time cannot be read. Write it as 2027-02-04T09:30:00Z, or as seconds since 1970.")
