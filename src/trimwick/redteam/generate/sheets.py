"""Writes a draft's unreviewed questions as a sheet, and takes a marked sheet back."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from trimwick.config.project import Project
from trimwick.core.errors import Declined, TrimwickError
from trimwick.files.header import Columns
from trimwick.files.ignoring import SAVED_AS, keep_out_of_git
from trimwick.files.table import BOOLEANS, Row, read_table
from trimwick.files.write import as_it_was, write_table
from trimwick.redteam.generate.drafted import DraftQuestion
from trimwick.redteam.generate.drafts import Draft, review
from trimwick.redteam.generate.sizing import SIDES

_SHOWN = ("id", "keep", "doubt", "side", "question", "answer", "source", "source_file", "family", "language")
_COLUMNS = Columns(needed=("keep",), known=frozenset(_SHOWN), aliases={}, reads_all=True)
_MARKS = BOOLEANS | {"k": True, "keep": True, "d": False, "drop": False}


def write_review_sheet(draft: Draft, file: str | Path | None = None) -> Path:
    """Write the questions that are still to be reviewed as CSV, doubtful ones first, and keep the file out of git.

    The marks in the draft's earlier sheets are taken first, so the file can be one of those.
    """
    folder = draft.project.folder
    path = Path(file) if file else folder / f"review-{draft.name}.csv"
    known = Path(os.path.relpath(path, folder)).as_posix()
    if path.suffix.lower() != ".csv":
        raise TrimwickError(f"{path}: a sheet is written as CSV. End the name in .csv.")
    if path.exists() and not any(map(path.samefile, sheets_of(draft))):
        raise TrimwickError(f"{path}: this file is not a sheet of the draft. Move it, or name another.")
    take_marked_sheets(draft)
    numbers = {id(each): number for number, each in enumerate(draft.questions, 1)}
    rows = [_row(f"{draft.name}#{numbers[id(each)]}", each) for each in draft.pending]
    draft.sheets = list(dict.fromkeys((*draft.sheets, known)))
    draft.save()
    keep_out_of_git(path, folder)
    write_table(path, list(dict.fromkeys((*_SHOWN, *(column for row in rows for column in row)))), rows)
    path.chmod(0o600)
    return path


def read_review_sheet(project: Project, file: str | Path) -> Draft:
    """Record a sheet's marks and edits, and return its draft. A row with no mark stays to be reviewed."""
    first = next((row for row in read_table(Path(file), _COLUMNS) if row.text("id")), None)
    if first is None or "#" not in first.text("id"):
        raise TrimwickError(
            f"{file}: it has no `id` of a draft. Write a sheet with `trimwick review --sheet FILE`."
        )
    draft = review(project, first.text("id").rpartition("#")[0])
    draft.sheets = list(
        dict.fromkeys((*draft.sheets, Path(os.path.relpath(file, project.folder)).as_posix()))
    )
    _take(draft, Path(file))
    keep_out_of_git(Path(file), project.folder)
    return draft


def sheets_of(draft: Draft) -> list[Path]:
    """Returns the draft's sheets that exist, with any copy saved in another format, the oldest first."""
    paths = [draft.project.folder / each for each in draft.sheets]
    copies = (path.with_suffix(suffix) for path in paths for suffix in SAVED_AS)
    found = (
        each
        for each in dict.fromkeys((*paths, *copies))
        if each.is_file() and _is_sheet_of(draft, each, paths)
    )
    return sorted(found, key=lambda each: each.stat().st_mtime)


def take_marked_sheets(draft: Draft) -> None:
    for path in sheets_of(draft):
        _take(draft, path)


def in_plaintext(path: str | Path) -> str:
    return f"{path} has the sealed questions in plaintext. Git ignores it, and `review` offers to remove it."


def _is_sheet_of(draft: Draft, path: Path, written: list[Path]) -> bool:
    """A file that only shares a sheet's name is neither read nor removed."""
    try:
        return any(row.text("id").startswith(f"{draft.name}#") for row in read_table(path, _COLUMNS))
    except TrimwickError:
        return path in written  # Reading it says what is wrong.


def _row(id_: str, each: DraftQuestion) -> dict[str, str]:
    # In quotes, a spreadsheet leaves "12 March" or "007" as it is.
    is_value = re.search(r"\d|^(?:true|false)$", each.answer, re.IGNORECASE)
    return {
        "id": id_,
        "doubt": "; ".join(each.doubts),
        "side": SIDES[each.expect],
        **dict(zip(_turn_columns(each), each.turns, strict=True)),
        "answer": f'"{each.answer}"' if is_value else each.answer,
        "source": each.source or (each.filler and f"(within text that repeats) {each.filler}"),
        "source_file": each.file,
        "family": each.family,
        "language": each.language,
    }


def _turn_columns(each: DraftQuestion) -> list[str]:
    return ["question", *(f"turn_{number}" for number in range(2, len(each.turns) + 1))]


def _take(draft: Draft, path: Path) -> None:
    """Every row is checked before any is recorded."""
    by_id = {f"{draft.name}#{number}": number - 1 for number in range(1, len(draft.questions) + 1)}
    texts, changed = {tuple(each.turns) for each in draft.questions}, dict[int, DraftQuestion]()
    for row in read_table(path, _COLUMNS):
        if not (row.text("id") or row.text("question")):
            continue  # Marks were filled down past the last question.
        if (index := by_id.get(row.text("id"))) is None:
            raise row.error(f"its `id` is not one of the draft {draft.name}. Restore it, or remove the row.")
        each, decision = draft.questions[index], _decision(row)
        if each.has_joined or (each.decision and not decision):
            continue
        if "question" not in row.cells or row.text("side") not in ("", SIDES[each.expect]):
            raise row.error("its `question` is missing, or its `side` was changed. Restore it.")
        turns = [
            _cell(row, column, turn) for column, turn in zip(_turn_columns(each), each.turns, strict=True)
        ]
        answer = _cell(row, "answer", each.answer, quotes='"“”')
        if decision == "drop":
            turns, answer = each.turns, each.answer
        elif turns != each.turns and tuple(turns) in texts:
            raise row.error("it has another row's question, as if one column was sorted alone. Undo that.")
        elif (turns, answer) != (each.turns, each.answer):
            try:
                turns, answer = draft.checked_edit(each, turns, answer)
            except Declined as error:
                raise row.error(str(error)) from None
        marked = replace(
            each,
            turns=turns,
            answer=answer,
            doubts=each.doubts_with(turns),
            decision=decision,
            is_unread=False,
        )
        if changed.setdefault(index, marked) != marked:
            raise row.error("an earlier row has this `id`, and differs. Keep one.")
    if any(draft.questions[index] != each for index, each in changed.items()):
        for index, each in changed.items():
            draft.questions[index] = each
        draft.save()


def _decision(row: Row) -> Literal["keep", "drop"] | None:
    if not (word := row.text("keep").lower().removesuffix(".")):
        return None
    if word not in _MARKS:
        raise row.error(f"`keep` is {word[:40]!r}. Write yes or no, or leave it empty.")
    return "keep" if _MARKS[word] else "drop"


def _cell(row: Row, column: str, was: str, quotes: str = "") -> str:
    """Returns the cell's text, or `was` if only a spreadsheet changed it."""
    text = as_it_was(row.text(column)).strip(quotes) if column in row.cells else was
    # Saved in a legacy code page, each character that the page lacks becomes a question mark.
    pattern = "".join(
        re.escape(each) if each.isascii() else rf"(?:{each}|\?{{1,2}})" for each in " ".join(was.split())
    )
    return was if re.fullmatch(pattern, " ".join(text.split())) else text
