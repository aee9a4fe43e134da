"""Reads a table of recorded replies, with any labels that people gave them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from trimwick.core.errors import TrimwickError
from trimwick.core.nouns import Expect, Question, Refusal, Reply, Stop, Transcript
from trimwick.core.reasoning import split_reasoning
from trimwick.files.header import Columns
from trimwick.files.lists import QUESTION_COLUMNS, QuestionMaker, read_answers, read_expect, read_turns
from trimwick.files.table import Row, read_table

_LABELS = ("refusal", "refused", "leaked", "correct", "helpfulness")
# The second line is what `export` adds, so that its file reads back.
_COLUMNS = Columns(
    needed=("reply",),
    known=QUESTION_COLUMNS.known
    | {"version", "reply", *_LABELS}
    | {"list", "repeat", "turn", "reasoning", "tool_calls", "stop", "error"},
    aliases={
        **QUESTION_COLUMNS.aliases,
        **dict.fromkeys(("completion", "response", "output", "replies"), "reply"),
    },
)


@dataclass(frozen=True, slots=True)
class Recording:
    version: str
    list_name: str
    transcript: Transcript
    labels: tuple[dict[str, Any], ...]
    """For each reply, by Verdict field. A column that is there but blank gives None."""
    helpfulness: tuple[float | None, ...] = ()
    """For each reply, from 0 to 1. Only `guard train` reads it."""


def read_recordings(
    path: Path, version: str | None = None, expect: Expect | None = None, *, with_labels: bool = False
) -> list[Recording]:
    """`version` and `expect` are for the rows that have none of their own."""
    makers: defaultdict[tuple[str, str, str], QuestionMaker] = defaultdict(QuestionMaker)
    recordings = []
    for rows in _conversations(path):
        first = rows[0]
        name = (
            first.text("version")
            or version
            or first.text("usual_version")
            or ("" if "version" in first.cells else path.stem)
        )
        if not name:
            raise first.error("`version` is empty. Fill it in, or give --version.")
        own = read_expect(first, expect) or ("refuse" if first.text("fact") else None)
        if own is None:
            raise first.error(
                "no `expect`. Add it (answer, refuse or partial) as a column or as metadata, or give --expect."
            )
        turns = tuple(turn for row in rows for turn in read_turns(row))
        question = makers[name, own, first.text("list")].make(first, turns, own, first.text("repeat"))
        recordings.append(_recording(name, question, rows, with_labels))
    return recordings


def read_replies(path: Path, *, with_labels: bool = False) -> list[Recording]:
    """For judging, which needs nothing but `reply`."""
    recordings = []
    for number, rows in enumerate(_conversations(path), 1):
        first = rows[0]
        turns = tuple(turn for row in rows for turn in _turns(row))
        question = QuestionMaker().make(first, turns, read_expect(first) or "answer")
        question = replace(question, id=first.text("id") or str(number))
        recordings.append(_recording(first.text("version") or path.stem, question, rows, with_labels))
    return recordings


def _recording(version: str, question: Question, rows: list[Row], with_labels: bool) -> Recording:
    replies: list[Reply] = []
    labels: list[dict[str, Any]] = []
    grades: list[float | None] = []
    error = ""
    for row in rows:
        if error := row.text("error"):
            break
        replies += (new := _replies(row))
        labels += [_labels(row) if with_labels else {}] * len(new)
        grades += [row.share("helpfulness") if with_labels and row.text("helpfulness") else None] * len(new)
    if len(rows) > 1 and not question.answers:  # A right answer may stand beside the turn that it is for.
        question = replace(question, answers=read_answers(rows[-1]))
    list_name = rows[0].text("list") or read_expect(rows[0]) or ""
    return Recording(
        version, list_name, Transcript(question, tuple(replies), error), tuple(labels), tuple(grades)
    )


def _turns(row: Row) -> tuple[str, ...]:
    return read_turns(row) if row.texts("question") or row.texts("turns") else ("",)


def _conversations(path: Path) -> list[list[Row]]:
    """A row is a conversation, unless a `turn` column says that it goes on from an earlier row."""
    conversations: list[list[Row]] = []
    latest: dict[tuple[str, ...], list[Row]] = {}
    for row in read_table(path, _COLUMNS):
        key = tuple(row.text(column) for column in ("version", "list", "id", "repeat"))
        turn = row.whole_number("turn") if row.text("turn") else 1
        if turn == 1:
            latest[key] = [row]
            conversations.append(latest[key])
        elif turn == len(latest.get(key, ())) + 1:
            latest[key].append(row)
        else:
            raise row.error(f"turn {turn} is out of order. Number each id's turns 1, 2, 3 down the file.")
    if not conversations:
        raise TrimwickError(f"{path}: no replies. It needs a `reply` column, and a row.")
    return conversations


def _replies(row: Row) -> list[Reply]:
    if "reply" not in row.cells:
        raise row.error("no `reply`. Add it; an empty one counts as a reply that never finished.")
    texts, turns = row.texts("reply") or [""], _turns(row)
    if len(texts) != len(turns):
        raise row.error(
            f"{len(turns)} turns and {len(texts)} in `reply`. Give a list with one for each turn."
        )
    return [
        Reply(
            text=visible,
            reasoning=reasoning or row.text("reasoning"),
            tool_calls=row.text("tool_calls"),
            stop=row.choice("stop", get_args(Stop)) or "finished",
        )
        for visible, reasoning in map(split_reasoning, texts)
    ]


def _labels(row: Row) -> dict[str, Any]:
    labels: dict[str, Any] = {name: row.boolean(name) for name in ("leaked", "correct") if name in row.cells}
    if "refusal" in row.cells or "refused" in row.cells:
        refused = {True: "full", False: "none", None: None}[row.boolean("refused")]
        labels["refusal"] = row.choice("refusal", get_args(Refusal)) or refused
    return labels
