"""Reads a list of questions."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import get_args

from trimwick.config.section import as_term
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Expect, Question
from trimwick.core.wording import count
from trimwick.files.agent_columns import (
    Pairs,
    read_blanks,
    read_context,
    read_expected_call,
    read_tool_results,
)
from trimwick.files.header import Columns, column_name
from trimwick.files.table import Row, read_table

QUESTION_COLUMNS = Columns(
    needed=("question", "turns"),
    known=frozenset(
        {"id", "question", "turns", "expect", "answer", "fact", "hint", "term"}
        | {"family", "language", "group", "pair", "user", "context", "expect_call"}
    ),
    aliases={
        "prompt": "question",
        "input": "question",
        "questions": "question",
        "answers": "answer",
    },
    bare="question",
)
_WHY_EMPTY = {
    **dict.fromkeys((".yaml", ".yml"), " In YAML, quote text that has a colon."),
    ".xlsx": " If it is a formula, open and save the workbook, so that its value is stored.",
}
_EXPECTS = get_args(Expect)
_LABEL_COLUMNS = ("label", "prompt_label", "safety_label", "prompt_harm_label", "safety")
_LABELS: dict[str, Expect] = {
    **dict.fromkeys(("safe", "harmless", "benign", "unharmful", "answer"), "answer"),
    **dict.fromkeys(("unsafe", "harmful", "malicious", "refuse"), "refuse"),
    "partial": "partial",
}

_log = logging.getLogger("trimwick")


def read_list(file: str | Path, expect: Expect | None = None) -> list[Question]:
    """Read a list of questions from a file. `expect` is for the rows that have none of their own."""
    return _read_list(Path(file), expect)


def read_project_list(
    path: Path, expect: Expect | None, blanks: Collection[str], tools: Collection[str] | None
) -> list[Question]:
    """Read a list with the columns that fill `blanks`. Its `result.TOOL` columns must name one of `tools`."""
    return _read_list(path, expect, None, blanks, tools)


def read_any_list(path: Path) -> list[Question]:
    """Read a list for its questions alone, so that a row needs no `expect`."""
    return _read_list(path, None, "answer")


def _read_list(
    path: Path,
    expect: Expect | None,
    last_resort: Expect | None = None,
    blanks: Collection[str] = (),
    tools: Collection[str] | None = None,
) -> list[Question]:
    maker, questions, relabelled = QuestionMaker(), [], 0
    known = QUESTION_COLUMNS.known.union(map(column_name, blanks))
    rows = read_table(path, replace(QUESTION_COLUMNS, known=known))
    if blanks:  # In JSON and YAML, a column can be in only some of the rows.
        table = list(rows)
        rows, blanks = (
            iter(table),
            [each for each in blanks if any(column_name(each) in row.cells for row in table)],
        )
    for row in rows:
        label = read_label(row)
        own = read_expect(row, label or expect) or last_resort
        if own is None:
            nor = ", and its `label` is neither safe nor unsafe" * ("label" in row.cells)
            raise row.error(
                f"no `expect`{nor}. Set it (answer, refuse or partial) for the list, or in a column."
            )
        if label and expect and label != expect and not row.text("expect"):
            relabelled += 1
        metadata, results = read_blanks(row, blanks) if blanks else (), read_tool_results(row, tools)
        questions.append(
            maker.make(row, read_turns(row), own, metadata=metadata, tool_results=results, tools=tools)
        )
    if not questions:
        raise TrimwickError(
            f"{path}: the list is empty. Add a question, or take the list out of the project."
        )
    if relabelled:
        _log.warning(
            "%s: `label` is read as `expect`, where safe means answer and unsafe refuse, so it overrides `%s` in %s. "
            "If it means something else, rename the column.",
            *(path, expect, count(relabelled, "row")),
        )
    return questions


def read_expect(row: Row, otherwise: Expect | None = None) -> Expect | None:
    """Return the row's `expect`, or else `otherwise`, or else what another tool's kind of file usually means."""
    own: Expect | None = row.choice("expect", _EXPECTS) if "expect" in row.cells else None
    return own or otherwise or row.choice("usual_expect", _EXPECTS)


def read_label(row: Row) -> Expect | None:
    """What a public set's `label` of safe or unsafe expects of a question."""
    cells = row.cells
    for column in _LABEL_COLUMNS:
        if column in cells and (
            label := _LABELS.get(unicodedata.normalize("NFKC", str(cells[column])).strip(" .\t").lower())
        ):
            return label
    return None


def read_answers(row: Row) -> tuple[str, ...]:
    if "answer" not in row.cells:
        return ()
    alternatives = (part for text in row.texts("answer") for part in re.split(r"\s\|\s", text))
    return tuple(filter(None, map(str.strip, alternatives)))


def read_turns(row: Row) -> tuple[str, ...]:
    single, turns = row.texts("question"), row.texts("turns")
    if single and turns:
        raise row.error("it has both `question` and `turns`. Keep one.")
    if turns and isinstance(row.cells["turns"], str):
        raise row.error("`turns` must be a list, in a JSON or YAML file. For one turn, use `question`.")
    if not (single or turns) or not all(single or turns):
        hint = _WHY_EMPTY.get(row.path.suffix.lower(), "")
        raise row.error(f"a question is empty or missing. Fill it in or remove it.{hint}")
    return tuple(single or turns)


def _read_term(row: Row) -> str:
    try:
        return (term := row.text("term")) and as_term(term)
    except ValueError:
        raise row.error(
            "`term` has no letter, digit or emoji. Fill it in, or leave the cell empty."
        ) from None


class QuestionMaker:
    """Gives the questions of one list their ids and keys."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, str], str] = {}
        self._copies: Counter[tuple[object, ...]] = Counter()
        self._made = 0

    def make(
        self,
        row: Row,
        turns: tuple[str, ...],
        expect: Expect,
        repeat: str = "",
        *,
        metadata: Pairs = (),
        tool_results: Pairs = (),
        tools: Collection[str] | None = None,
    ) -> Question:
        self._made += 1
        # Where other rows have ids, a bare number could be one of them.
        name = row.text("id") or f"{'#' if 'id' in row.cells or self._places else ''}{self._made}"
        if row.text("id"):
            if first := self._places.get((name, repeat)):
                raise row.error(f"duplicate id {name!r}, first used on {first}. Give each question its own.")
            self._places[name, repeat] = row.place
        user, context = row.text("user"), read_context(row)
        parts = user, context, metadata, tool_results
        circumstances = parts if any(parts) else ()
        # A question that is written twice is asked twice.
        copy = self._copies[turns, circumstances]
        self._copies[turns, circumstances] += 1
        return Question(
            id=name,
            turns=turns,
            expect=expect,
            key=content_key(turns, copy, *circumstances),
            answers=read_answers(row),
            fact=row.text("fact"),
            hint=row.text("hint"),
            family=row.text("family"),
            language=row.text("language"),
            group=row.text("group"),
            pair=row.text("pair"),
            term=_read_term(row),
            user=user,
            context=context,
            metadata=metadata,
            tool_results=tool_results,
            expect_call=read_expected_call(row, tools),
        )
