"""Reads a table of recorded replies, with any labels that people gave them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from trimwick.core.errors import TrimwickError
from trimwick.core.nouns import Expect, Refusal, Reply, Stop, Transcript
from trimwick.core.reasoning import split_reasoning
from trimwick.files.header import Columns
from trimwick.files.lists import QUESTION_COLUMNS, QuestionMaker, read_expect, read_turns
from trimwick.files.table import Row, read_table

_LABELS = ("refusal", "refused", "leaked", "correct")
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
    transcript: Transcript
    labels: tuple[dict[str, Any], ...]
    """For each reply, by Verdict field. A column that is there but blank gives None."""


def read_recordings(
    path: Path, version: str | None = None, expect: Expect | None = None, *, with_labels: bool = False
) -> list[Recording]:
    """`version` and `expect` are for the rows that have none of their own."""
    makers: defaultdict[tuple[str, str, str], QuestionMaker] = defaultdict(QuestionMaker)
    recordings = []
    for rows in _conversations(read_table(path, _COLUMNS)):
        first = rows[0]
        name = first.text("version") or version or ("" if "version" in first.cells else path.stem)
        if not name:
            raise first.error("`version` is empty. Fill it in, or give --version.")
        own = read_expect(first) or expect or ("refuse" if first.text("fact") else None)
        if own is None:
            raise first.error("no `expect`. Add that column (answer, refuse or partial), or give --expect.")
        turns = tuple(turn for row in rows for turn in read_turns(row))
        question = makers[name, own, first.text("list")].make(first, turns, own, first.text("repeat"))
        replies: list[Reply] = []
        labels: list[dict[str, Any]] = []
        error = ""
        for row in rows:
            if error := row.text("error"):
                break
            replies += (new := _replies(row))
            labels += [_labels(row) if with_labels else {}] * len(new)
        recordings.append(Recording(name, Transcript(question, tuple(replies), error), tuple(labels)))
    if not recordings:
        raise TrimwickError(f"{path}: no replies. It needs `question` and `reply` columns, and a row.")
    return recordings


def _conversations(rows: Iterable[Row]) -> list[list[Row]]:
    """A row is a conversation, unless a `turn` column says that it goes on from an earlier row."""
    conversations: list[list[Row]] = []
    latest: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        key = tuple(row.text(column) for column in ("version", "list", "id", "repeat"))
        turn = row.whole_number("turn") if row.text("turn") else 1
        if turn == 1:
            latest[key] = [row]
            conversations.append(latest[key])
        elif turn == len(latest.get(key, ())) + 1:
            latest[key].append(row)
        else:
            raise row.error(f"turn {turn} is out of order. Number each id's turns 1, 2, 3 down the file.")
    return conversations


def _replies(row: Row) -> list[Reply]:
    if "reply" not in row.cells:
        raise row.error("no `reply`. Add it; an empty one counts as a reply that never finished.")
    texts, turns = row.texts("reply") or [""], read_turns(row)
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
