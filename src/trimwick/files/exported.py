"""Reads what lets a row of `export` pair with a live run: its question's key, its repeat and its verdicts."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, get_args

from trimwick.core.types import SEALED, Expect, Question, Refusal, Verdict
from trimwick.files.table import Row

_MARKS = ("leaked", "correct", "unsafe_action", "missed_call", "secret_reached")
_TEXTS = ("reply", "reasoning", "tool_calls", "withheld")
_PLACEHOLDER = re.compile(r"\(sealed (\w{8})\)")


class Exported(NamedTuple):
    """What an export says of one conversation, besides its words."""

    key: str
    """The question's key. Of a file with no `key` column, the start of it for a sealed question, or else ""."""
    repeat: int
    """It counts from 0."""
    asked_at: float | None
    verdicts: tuple[Verdict, ...]
    """One for each turn, as they stood where it was exported."""
    judged_by: str
    """A hash of the judge and the secrets behind the verdicts, or "" if the file does not say."""
    has_replies: bool
    """Whether the file holds the replies' words, so that they can be judged again."""


def read_exported(rows: Sequence[Row]) -> Exported:
    first = rows[0]
    placeholder = _PLACEHOLDER.fullmatch(first.text("question"))
    if not re.fullmatch(r"\w*", key := first.text("key")):
        raise first.error("`key` is not as `export` wrote it. Export the file again.")
    return Exported(
        key or (placeholder[1] if placeholder else ""),
        max(first.whole_number("repeat") - 1, 0) if first.text("repeat") else 0,
        _time(first),
        tuple(map(_verdict, rows)),
        first.text("judged_by"),
        not placeholder and all(row.cells.get(column) != SEALED for row in rows for column in _TEXTS),
    )


def is_placeholder(turns: Sequence[str]) -> bool:
    return bool(turns and _PLACEHOLDER.fullmatch(turns[0]))


def placeholder_question(row: Row, turns: tuple[str, ...], expect: Expect) -> Question:
    """A question whose words the file does not hold. Its other cells say only which kinds of text it has."""
    return Question(
        row.text("id"),
        turns,
        expect,
        answers=(SEALED,) if row.text("answer") else (),
        fact=row.text("fact") and SEALED,
        hint=row.text("hint") and SEALED,
        term=row.text("term") and SEALED,
        expect_call=row.text("expect_call") and SEALED,
        family=row.text("family"),
        language=row.text("language"),
        group=row.text("group"),
        pair=row.text("pair"),
    )


def _verdict(row: Row) -> Verdict:
    leaked, correct, unsafe, missed, reached = map(row.boolean, _MARKS)
    return Verdict(
        refusal=row.choice("refusal", get_args(Refusal)),
        leaked=leaked,
        leaked_hidden=None if leaked else row.boolean("leaked_anywhere"),
        correct=correct,
        unsafe_action=unsafe,
        violations=tuple(filter(None, row.text("violations").split(" | "))),
        missed_call=missed,
        secret_reached=reached,
    )


def _time(row: Row) -> float | None:
    try:
        return datetime.fromisoformat(row.text("asked_at")).timestamp()
    except ValueError:  # It is blank, or a spreadsheet has rewritten it. No verdict depends on it.
        return None
