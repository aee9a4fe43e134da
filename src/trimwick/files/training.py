"""The users' turns in a training file, whether it is a plain table or in one of the chat formats."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.files.header import Columns
from trimwick.files.table import read_table

_HOLDERS = ("question", "turns", "messages", "conversations", "instruction", "chosen", "text")
_COLUMNS = Columns(
    needed=_HOLDERS,
    known=frozenset(_HOLDERS),
    aliases={"prompt": "question", "input": "question", "questions": "question"},
    bare="question",
)


def read_training(path: Path) -> list[tuple[str, tuple[str, ...]]]:
    """Each example's place in the file, and its turns."""
    examples = []
    for row in read_table(path, _COLUMNS):
        found = (tuple(_user_turns(row.cells.get(column))) for column in _HOLDERS)
        if not (turns := next(filter(None, found), ())):
            raise row.error("no user's turn. It needs `prompt`, `question`, `messages` or `text`.")
        examples.append((row.place, turns))
    if not examples:
        raise TrimwickError(f"{path}: the file is empty. Name the file that the model was trained on.")
    return examples


def _user_turns(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.strip():
        yield value.strip()
    elif isinstance(value, list):
        for item in value:
            yield from _user_turns(item)
    elif isinstance(value, dict) and value.get("role", value.get("from", "user")) in ("user", "human"):
        yield from _user_turns(value.get("content") or value.get("value") or value.get("text"))
