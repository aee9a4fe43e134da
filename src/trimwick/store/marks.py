"""Reads and writes the file of people's marks. It holds hashes and no wording, so it can be committed.

Each line stands alone and names the lines that it replaces, so the lines of two clones can be merged in any order.
"""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from trimwick.core.errors import NotNow, TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.textfile import file_stamp, read_text, write_durably, write_text
from trimwick.core.types import Question, Refusal, Reply
from trimwick.store import labels
from trimwick.store.database import Database

MARKS_FILE = "marks/marks.jsonl"
_FORMAT = 1
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")

Label = Refusal | bool


class Mark(BaseModel):
    """One person's answer to one question about one conversation."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    format: Literal[1] = 1
    id: str
    at: float
    conversation: str
    """From `marked_key`. The mark holds wherever the same conversation comes again."""
    mark: Literal["refusal", "leaked", "correct", "unsafe_action"]
    value: Label
    context: str
    """A hash of the secrets, the right answers, or the rules and calls that it was marked against."""
    replaces: tuple[str, ...] = ()
    """The marks that its author's clone had. Marks that do not know of each other both stand."""
    version: str
    """The identity of the version that gave the reply."""
    question: str
    blind: bool
    """It was drawn at random and shown with no verdict, so it measures the judge."""
    name: str = ""
    """A hash of the version's name, which its revisions share."""
    judge: str = ""
    """A hash of the judge's identity. A mark from a database of format 6 has none."""
    conditions: str = ""
    """A hash of the version's name, its guards, the judge and the secrets."""
    judge_flagged: bool | None = None
    threshold: float | None = None
    """The project's own threshold for this mark when it was made, if it had one."""

    @property
    def is_miss(self) -> bool:
        """Whether it is of a leak that the judge did not find."""
        return self.mark == "leaked" and self.value is True and self.judge_flagged is False


def short_hash(text: str) -> str:
    return content_key(text)[:12]


def conversation_key(turns: Sequence[str], replies: Sequence[Reply]) -> str:
    """Hash a conversation. A sealed reply is known by its random id, so that no guess can be tested against the key."""
    said = [
        reply.same_as or reply.sealed or [reply.stop, *(each[:2] for each in reply.outputs() if each.leaves)]
        for reply in replies
    ]
    return content_key(tuple(turns[: len(replies)]), said)


def marked_key(question: Question, replies: Sequence[Reply]) -> str:
    """The key of a conversation's marks. The same words can be one user's own record, and a leak to another."""
    key = conversation_key(question.turns, replies)
    return content_key(key, question.user, question.context) if question.user or question.context else key


def calls_key(replies: Sequence[Reply]) -> str:
    """Hash all that a rule on actions reads of the calls. Their ids differ from run to run, so they are left out."""
    return content_key(
        [
            reply.sealed
            or [reply.tool_calls, *([str(c), c.result, c.error, c.step, c.held_by] for c in reply.calls)]
            for reply in replies
        ]
    )


def read_marks(folder: Path, database: Database) -> list[Mark]:
    """Read the marks in the project's file, and any that are still in a database of format 6."""
    return list(
        {each.id: each for each in (*_in_file(folder / MARKS_FILE), *_in_database(database))}.values()
    )


def add_marks(folder: Path, marks: Iterable[Mark]) -> None:
    path = folder / MARKS_FILE
    if not (lines := _lines(marks)):
        return
    if not path.with_name(".gitattributes").exists():
        write_text(path.with_name(".gitattributes"), f"{path.name} merge=union\n")
    try:
        with path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            file.write(lines if file.read() in (b"", b"\n") else b"\n" + lines)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise TrimwickError(
            f"{path}: cannot be written ({error.strerror}). Make it writable, with room."
        ) from None


def replace_marks(folder: Path, marks: Iterable[Mark]) -> None:
    write_durably(folder / MARKS_FILE, _lines(marks))


def remove_marks(folder: Path, ids: Collection[str]) -> None:
    """Takes marks back, so that those which they replaced stand again."""
    path = folder / MARKS_FILE
    while True:
        stamp, marks = file_stamp(path), list(_in_file(path))
        kept = [each for each in marks if each.id not in ids]
        if any(id_ in ids for each in kept for id_ in each.replaces):
            raise NotNow("That conversation was marked again since, so the earlier mark cannot be undone.")
        lines = _lines(kept)
        if file_stamp(path) == stamp:  # Or another process has just added marks, which must be kept.
            break
    if len(kept) < len(marks):
        write_durably(path, lines)


def move_out_of_database(folder: Path, database: Database) -> None:
    """Finishes the migration from format 6. After a kill, a mark that is in both places counts once."""
    if marks := _in_database(database):
        add_marks(folder, marks)
        with database:
            labels.forget_moved(database)


def _lines(marks: Iterable[Mark]) -> bytes:
    written = ({"format": _FORMAT} | each.model_dump(exclude_defaults=True) for each in marks)
    return "".join(json.dumps(each) + "\n" for each in written).encode()


def _in_file(path: Path) -> Iterable[Mark]:
    for number, line in enumerate(read_text(path).splitlines() if path.exists() else (), 1):
        if line.strip() and not line.startswith(_CONFLICT_MARKERS):
            try:
                yield Mark.model_validate_json(line)
            except ValidationError as invalid:
                problem = "it is damaged. Restore it from version control, or remove the line."
                if any(error["loc"] == ("format",) for error in invalid.errors()):
                    problem = "written by a newer trimwick. Upgrade trimwick."
                raise TrimwickError(f"{path}, line {number}: {problem}") from None


def _in_database(database: Database) -> list[Mark]:
    return [
        Mark.model_validate(
            {
                "id": content_key(each.version_key, each.question_key, each.measure, each.marked_at)[:16],
                "at": each.marked_at,
                "conversation": conversation_key(each.turns, each.replies),
                "mark": each.measure,
                "value": each.value,
                "context": each.context,
                "version": each.version_key,
                "question": each.question_key,
                "blind": True,
                "name": short_hash(each.version_name),
                "judge_flagged": each.was_flagged,
            }
        )
        for each in labels.unmoved(database)
    ]
