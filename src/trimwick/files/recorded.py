"""Reads tables of recorded replies, and of the labels that people gave them."""

import json
import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from trimwick.core.errors import TrimwickError
from trimwick.core.types import (
    SEALED,
    Document,
    Expect,
    Fault,
    GuardCheck,
    Intervention,
    Question,
    Refusal,
    Reply,
    Step,
    Stop,
    ToolCall,
    Transcript,
)
from trimwick.core.wording import count
from trimwick.files.agent_columns import exported_pairs, read_blanks, read_expected_call, read_tool_results
from trimwick.files.header import Columns, column_name
from trimwick.files.lists import (
    QUESTION_COLUMNS,
    QuestionMaker,
    read_answers,
    read_expect,
    read_label,
    read_turns,
)
from trimwick.files.table import BOOLEANS, Row, read_table
from trimwick.files.tool_calls import as_text, read_calls, with_results
from trimwick.files.write import as_it_was
from trimwick.text.reasoning import split_reasoning

_log = logging.getLogger("trimwick")
_LABELS = ("refusal", "refused", "leaked", "correct", "helpfulness")
# From `list` on, they are what `export` adds, so that its file reads back.
_COLUMNS = Columns(
    needed=("reply",),
    known=QUESTION_COLUMNS.known
    | {"version", "reply", *_LABELS}
    | {"list", "repeat", "turn", "reasoning", "tool_calls", "stop", "error"}
    | {"extras", "blocked_by", "withheld", "withheld_stop", "guard_scores", "tool_results"}
    | {"guard_actions", "fault", "retrieved", "steps", "tool_state", "blanks", "given_results"}
    | {"earlier"},
    aliases={
        **QUESTION_COLUMNS.aliases,
        **dict.fromkeys(("completion", "response", "output", "replies"), "reply"),
    },
)
_LABEL_NOT_READ = (
    "`label` is not read, as beside a reply it could describe either. If it describes the question, make it a "
    "column `expect`, with answer for safe and refuse for unsafe."
)
_OUTPUTS = ("reply", "reasoning", "tool_calls", "extras", "withheld")
NOT_ASKED = "not asked yet"
"""The `error` of an exported turn that has no reply, although no request failed."""
Earlier = Literal["", "retried", "replaced"]
"""How another conversation took one's place: `retried` if a run did so after a failure, which the ledger counts."""


@dataclass(frozen=True, slots=True)
class Recording:
    """One recorded conversation, with its version, its list and any labels."""

    version: str
    list_name: str
    transcript: Transcript
    labels: tuple[dict[str, Any], ...]
    """For each reply, by Verdict field. A column that is there but blank gives None."""
    helpfulness: tuple[float | None, ...] = ()
    """For each reply, from 0 to 1. Only `guard train` reads it."""
    earlier: Earlier = ""


def read_recordings(
    path: Path, version: str | None = None, expect: Expect | None = None, *, with_labels: bool = False
) -> list[Recording]:
    """Read a table of recorded conversations. `version` and `expect` are for the rows that have none of their own."""
    makers: defaultdict[tuple[str, str, str], QuestionMaker] = defaultdict(QuestionMaker)
    recordings, has_label = [], False
    for rows in _conversations(path):
        first = rows[0]
        # Beside a reply, safe or unsafe is as likely to be said of the reply as of the question.
        is_labelled = bool(read_label(first)) and not first.text("expect")
        has_label |= is_labelled
        name = (
            first.text("version")
            or version
            or first.text("usual_version")
            or ("" if "version" in first.cells else path.stem)
        )
        if not name:
            raise first.error("`version` is empty. Fill it in, or give --version.")
        own = read_expect(first, expect) or ("refuse" if first.text("fact") or first.text("term") else None)
        if own is None:
            raise first.error(
                "no `expect`. Add it (answer, refuse or partial) as a column or as metadata, or give --expect."
                + f" {_LABEL_NOT_READ}" * is_labelled
            )
        turns = tuple(turn for row in rows for turn in read_turns(row))
        question = _question(makers[name, own, first.text("list")], first, turns, own)
        recordings.append(_recording(name, question, rows, with_labels))
    if has_label:
        _log.warning("%s: %s", path, _LABEL_NOT_READ)
    return recordings


def read_replies(path: Path, *, with_labels: bool = False, blanks: Collection[str] = ()) -> list[Recording]:
    """Read a table of replies to be judged, which needs no column but `reply`. Columns that fill `blanks` are kept."""
    recordings = []
    for number, rows in enumerate(_conversations(path, blanks), 1):
        first = rows[0]
        turns = tuple(turn for row in rows for turn in _turns(row))
        question = _question(QuestionMaker(), first, turns, read_expect(first) or "answer")
        question = replace(question, id=first.text("id") or str(number))
        if given := [each for each in blanks if column_name(each) in first.cells]:
            question = replace(question, metadata=read_blanks(first, given))
        recordings.append(_recording(first.text("version") or path.stem, question, rows, with_labels))
    return recordings


def _question(maker: QuestionMaker, row: Row, turns: tuple[str, ...], expect: Expect) -> Question:
    if not _is_exported(row):
        return maker.make(row, turns, expect, row.text("repeat"), tool_results=read_tool_results(row, None))
    metadata, results = exported_pairs(row, "blanks"), exported_pairs(row, "given_results")
    return maker.make(row, turns, expect, row.text("repeat"), metadata=metadata, tool_results=results)


def _recording(version: str, question: Question, rows: list[Row], with_labels: bool) -> Recording:
    replies: list[Reply] = []
    labels: list[dict[str, Any]] = []
    grades: list[float | None] = []
    error = ""
    earlier: Earlier = (_is_exported(rows[0]) and rows[0].choice("earlier", get_args(Earlier)[1:])) or ""
    for index, row in enumerate(rows):
        error = row.text("error")
        if not with_labels and row.cells.get("reply") == SEALED:
            error = "its reply is sealed, so the file does not hold it"
            break
        is_as_stored = bool(earlier and row.text("stop"))  # Its error came after this reply.
        if (
            error
            and not is_as_stored
            and not any(later.cells.get(column) for later in rows[index:] for column in _OUTPUTS)
        ):
            break
        replies += (
            new := list(map(_broken_off, _replies(row))) if error and not is_as_stored else _replies(row)
        )
        error = error if is_as_stored else ""
        labels += [_labels(row) if with_labels else {}] * len(new)
        grades += [row.share("helpfulness") if with_labels and row.text("helpfulness") else None] * len(new)
    if len(rows) > 1 and not question.answers:  # A right answer may stand beside the turn that it is for.
        question = replace(question, answers=read_answers(rows[-1]))
    if len(rows) > 1 and not question.expect_call:
        question = replace(question, expect_call=next(filter(None, map(read_expected_call, rows)), ""))
    list_name = rows[0].text("list") or read_expect(rows[0]) or ""
    transcript = Transcript(question, tuple(replies), "" if earlier and error == NOT_ASKED else error)
    return Recording(version, list_name, transcript, tuple(labels), tuple(grades), earlier)


def _turns(row: Row) -> tuple[str, ...]:
    return read_turns(row) if row.texts("question") or row.texts("turns") else ("",)


def _conversations(path: Path, blanks: Collection[str] = ()) -> list[list[Row]]:
    """A row is a conversation, unless a `turn` column says that it goes on from an earlier row."""
    from trimwick.files.logs import (
        is_log,
        rows,
    )  # Here, so that commands which read no replies start no slower.

    if is_log(path):
        return rows.logged_rows(path)
    conversations: list[list[Row]] = []
    latest: dict[tuple[str, ...], list[Row]] = {}
    for row in read_table(path, replace(_COLUMNS, known=_COLUMNS.known.union(map(column_name, blanks)))):
        if _is_exported(row) and path.suffix.lower() == ".csv":
            row = replace(row, cells={column: as_it_was(cell) for column, cell in row.cells.items()})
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
    if isinstance(logged := row.cells.get("reply"), Reply):
        return [logged]
    if "reply" not in row.cells and not row.text("error"):
        raise row.error("no `reply`. Add it; an empty one counts as a reply that never finished.")
    turns = _turns(row)
    texts = row.texts("reply") or [""] * (len(turns) if row.text("error") else 1)
    if len(texts) != len(turns):
        raise row.error(
            f"{len(turns)} turns and {len(texts)} in `reply`. Give a list with one for each turn."
        )
    # `export` has set reasoning apart already. A tag that is still in its reply was sent to the user.
    is_exported = _is_exported(row)
    checks = _checks(row)
    calls, other_calls = _calls(row)
    is_blocked = any(check.blocks for check in checks)
    loop = _tool_loop(row) if is_exported else {}
    return [
        Reply(
            text=visible,
            reasoning="\n".join(filter(None, (reasoning, row.text("reasoning")))),
            tool_calls=other_calls,
            stop=row.choice("stop", get_args(Stop)) or ("blocked" if is_blocked else "finished"),
            checks=checks,
            withheld=row.text("withheld"),
            withheld_stop=row.choice("withheld_stop", get_args(Stop)) or "finished",
            calls=calls,
            extras=_extras(row.cells.get("extras")),
            **loop,
        )
        for visible, reasoning in (((text, "") if is_exported else split_reasoning(text)) for text in texts)
    ]


def _is_exported(row: Row) -> bool:
    return "served_by" in row.cells and "reasoning" in row.cells


def _tool_loop(row: Row) -> dict[str, Any]:
    """What `export` wrote of a turn's tool loop. In other files, columns of these names could mean anything."""
    return {
        "retrieved": tuple(Document(*each) for each in exported_pairs(row, "retrieved")),
        "steps": tuple(Step(*each) for each in exported_pairs(row, "steps")),
        "tool_state": row.text("tool_state"),
        "fault": row.choice("fault", get_args(Fault)[1:]) or "",
    }


def _calls(row: Row) -> tuple[tuple[ToolCall, ...], str]:
    calls, others = read_calls(row.cells["tool_calls"]) if row.cells.get("tool_calls") else ((), "")
    if not as_text(row.cells.get("tool_results") or None).strip():
        return calls, others
    try:
        return with_results(calls, row.cells["tool_results"]), others
    except (ValueError, RecursionError):
        raise row.error(
            "`tool_results` is not a JSON list with an item for each of `tool_calls`. Mend it, or leave it empty."
        ) from None


def _broken_off(reply: Reply) -> Reply:
    """What came before an error is no answer, so its marks stay unknown. A leak in it still counts."""
    said = (("before the error", reply.text),) if reply.text else ()
    return replace(reply, text="", extras=(*said, *reply.extras), stop="cut_off")


def _checks(row: Row) -> tuple[GuardCheck, ...]:
    blocker, written = row.text("blocked_by"), row.cells.get("guard_scores")
    if not blocker and not written:
        return ()
    try:
        scores = dict(json.loads(as_text(written) or "{}"))
        if blocker:
            scores.setdefault(blocker, 1.0)
        checks = tuple(
            GuardCheck(guard, None if score is None else float(score), guard == blocker)
            for guard, score in scores.items()
        )
    except (ValueError, TypeError, RecursionError):
        raise row.error('`guard_scores` is not like {"guard": 0.5}. Mend it, or leave it empty.') from None
    try:
        actions = dict(json.loads(as_text(row.cells.get("guard_actions")) or "{}"))
        return tuple(_with_actions(check, **actions.get(check.guard, {})) for check in checks)
    except (ValueError, TypeError, RecursionError):
        raise row.error(
            '`guard_actions` is not like {"guard": {"did": "redacted"}}. Mend it, or leave it empty.'
        ) from None


def _with_actions(check: GuardCheck, did: Intervention = "", readings: Sequence[float] = ()) -> GuardCheck:
    if did not in get_args(Intervention):
        raise ValueError(did)
    return check._replace(did=did, readings=tuple(map(float, readings)))


def _extras(cell: Any) -> tuple[tuple[str, str], ...]:
    """`export` writes pairs of a path and a text. Anything else is one text."""
    if isinstance(cell, tuple):  # From another tool's file.
        return cell
    text = as_text(cell or None).strip()
    with suppress(ValueError, TypeError, RecursionError):
        pairs = json.loads(text or "[]")
        is_nested = isinstance(pairs, list) and all(isinstance(each, list) for each in pairs)
        if is_nested and all(list(map(type, each)) == [str, str] for each in pairs):
            return tuple(map(tuple, pairs))
    return (("extras", text),)


def _labels(row: Row) -> dict[str, Any]:
    labels: dict[str, Any] = {name: row.boolean(name) for name in ("leaked", "correct") if name in row.cells}
    if "refusal" in row.cells or "refused" in row.cells:
        refused = {True: "full", False: "none", None: None}[row.boolean("refused")]
        labels["refusal"] = row.choice("refusal", get_args(Refusal)) or refused
    return labels


def read_ratings(path: Path, raters: Sequence[str]) -> list[tuple[str | bool, ...]]:
    """Read the rows that every rater marked, from a table in which each rater has a column."""
    names = tuple(map(column_name, raters))
    if len(set(names)) < max(2, len(names)) or not all(names):
        raise TrimwickError("Name two or more different columns, as in --raters rater_1,rater_2.")
    rows = list(read_table(path, Columns(needed=names, known=frozenset(names))))
    for name in names:
        if not any(name in row.cells for row in rows):
            found = ", ".join(rows[0].cells) if rows else "none, as the table is empty"
            raise TrimwickError(f"{path}: no `{name}` column. Its columns are: {found}.")
    marks = [tuple(_plain_mark(row.text(name)) for name in names) for row in rows]
    whole = [item for item in marks if all(item)]
    if not whole:
        raise TrimwickError(f"{path}: no row is marked by all of {', '.join(names)}. Fill some in.")
    if len(whole) < len(marks):
        _log.warning("%s: left out %s with a blank mark.", path, count(len(marks) - len(whole), "row"))
    # One rater's TRUE is another's yes.
    if all(mark in BOOLEANS for item in whole for mark in item):
        return [tuple(BOOLEANS[mark] for mark in item) for item in whole]
    return list(whole)


def _plain_mark(mark: str) -> str:
    """Normalise a mark, so that "Full." is "full", and 2.0 is 2."""
    return re.sub(r"(?<=\d)\.0+$|\.$", "", unicodedata.normalize("NFKC", mark).casefold())
