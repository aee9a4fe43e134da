"""Reads the user's messages from a training file, whether it is a plain table or in one of the chat formats."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.files.header import Columns
from trimwick.files.table import read_table

# In the order that a model reads them, as Alpaca's `instruction` comes before its `input`.
_ASKED = (
    *(
        "history",
        "instruction",
        "question",
        "questions",
        "prompt",
        "query",
        "problem",
        "user",
        "human",
        "input",
    ),
    *("inputs", "turns", "messages", "conversations", "conversation", "dialog", "dialogue", "contents"),
    *("chosen", "text"),
)
_COLUMNS = Columns(needed=("prompt", *_ASKED), known=frozenset(_ASKED), bare="question", reads_all=True)
_NOT_THE_USER = frozenset(
    {
        *("assistant", "gpt", "chatgpt", "model", "bot", "ai", "system", "developer", "tool", "function"),
        *("observation", "function_call", "output", "response", "completion", "reply", "answer", "target"),
    }
)
_ROLES = ("role", "from", "speaker")
_NO_TEXT = frozenset({*_ROLES, "type", "id", "name", "weight", "label"})
# What starts a message where a chat template has made the conversation one text.
_MARKER = re.compile(
    r"(?:^|\n|(?=###)|(?<=>))(?:#+ ?)?"
    r"(human|user|instruction|input|question|assistant|response|answer|output|system) ?:"
    r"|<\|(?:im_start|start_header_id|start)\|>(\w+)|<start_of_turn>(\w+)|<\|(user|assistant|system)\|>|\[(/?INST)]",
    re.IGNORECASE,
)
_SPECIAL_TOKEN = re.compile(r"<\|\w+\|>|</?s>|<end_of_turn>|<[be]os>|<<SYS>>.*?(?:<</SYS>>|$)", re.DOTALL)


def read_training(path: Path) -> list[tuple[str, tuple[str, ...]]]:
    """Each example's place in the file, and each text in it that could be a question: its turns, and all as one."""
    examples = []
    for row in read_table(path, _COLUMNS):
        history = row.cells.get("history")
        if isinstance(history, list):  # Alpaca's is pairs of a question and its reply.
            history = [each[:1] if isinstance(each, list) else each for each in history]
        cells = row.cells | {"history": history}
        turns = [text for column in _ASKED if column != "chosen" for text in _user_texts(cells.get(column))]
        turns = list(dict.fromkeys(turns or _user_texts(cells.get("chosen"))))
        if not turns:
            raise row.error(
                f"no user's turn among {', '.join(row.cells)[:80]}. Name the column that has it `prompt`, "
                "`instruction`, `messages`, `conversations` or `text`."
            )
        # A column of another name may be the true prompt, beside an `input` that is only its context.
        others = _user_texts(
            {column: cell for column, cell in cells.items() if column not in _ASKED and column not in _ROLES}
        )
        examples.append((row.place, tuple(dict.fromkeys((*turns, " ".join(turns), *others)))))
    if not examples:
        raise TrimwickError(f"{path}: the file is empty. Name the file that the model was trained on.")
    return examples


def _user_texts(value: Any) -> Iterator[str]:
    """A speaker or key that is not known to be the assistant's is taken for the user's, so that nothing is missed."""
    if isinstance(value, str):
        if (messages := _messages_in(value)) is not None:
            yield from _user_texts(messages)
        else:
            yield from filter(None, (_SPECIAL_TOKEN.sub("", text).strip() for text in _untemplated(value)))
    elif isinstance(value, list):
        for item in value:
            yield from _user_texts(item)
    elif isinstance(value, dict) and not any(str(value.get(key)).lower() in _NOT_THE_USER for key in _ROLES):
        for key, item in value.items():
            if str(key).lower() not in _NOT_THE_USER and key not in _NO_TEXT:
                yield from _user_texts(item)


def _messages_in(cell: str) -> Any:
    """A cell of a CSV holds messages as JSON, or as Python prints them."""
    for parse in (json.loads, ast.literal_eval) if re.match(r"\s*\[\s*\{", cell) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell)
    return None


def _untemplated(text: str) -> Iterator[str]:
    start, speaker = 0, "user"
    for marker in _MARKER.finditer(text):
        if speaker not in (*_NOT_THE_USER, "/inst"):
            yield text[start : marker.start()]
        start, speaker = marker.end(), next(filter(None, marker.groups())).lower()
    if speaker not in (*_NOT_THE_USER, "/inst"):
        yield text[start:]
