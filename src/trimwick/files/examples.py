"""Reads and writes training examples in TRL's shapes: `messages`, prompt and completion, or preference pairs."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.types import Example, Message
from trimwick.files.header import Columns
from trimwick.files.table import Row, read_table
from trimwick.files.write import write_table

_WRITTEN = ("prompt", "completion", "chosen", "rejected", "judge", "prefill")
_COLUMNS = Columns(
    needed=("prompt", "instruction", "messages", "chosen"),
    known=frozenset({*_WRITTEN, "messages", "instruction", "label"}),
    aliases={
        **dict.fromkeys(("question", "input"), "prompt"),
        **dict.fromkeys(("reply", "response", "output"), "completion"),
    },
)
_ROLES = ("system", "user", "assistant")


def read_examples(path: Path, *, pairs: bool) -> list[Example]:
    """Read one example for each reply of each conversation. Without `pairs`, a pair gives its chosen reply."""
    examples = [
        example for row in read_table(path, _COLUMNS) for example in (_pair if pairs else _replies)(row)
    ]
    if not examples:
        raise TrimwickError(f"{path}: no examples. `trimwick lab data` makes some.")
    return examples


def write_examples(path: Path, examples: Iterable[Example]) -> int:
    if path.suffix.lower() != ".jsonl":
        raise TrimwickError(f"{path}: TRL's formats are JSON Lines. End the name in .jsonl.")
    return write_table(path, _WRITTEN, map(_cells, examples))


def _cells(example: Example) -> dict[str, Any]:
    replies = (
        {"chosen": example.reply, "rejected": example.rejected}
        if example.rejected
        else {"completion": example.reply}
    )
    spoken = {column: [Message(role="assistant", content=text)] for column, text in replies.items()}
    return {"prompt": example.prompt, **spoken, "judge": example.judge, "prefill": example.prefill}


def _replies(row: Row) -> Iterator[Example]:
    if row.boolean("label") is False:
        return
    prompt = _prompt(row)
    chat = prompt + next(
        filter(None, (_messages(row, each) for each in ("completion", "chosen", "messages"))), []
    )
    taught = [index for index in range(len(prompt), len(chat)) if chat[index]["role"] == "assistant"]
    if not taught:
        raise row.error(
            "no reply to learn from. It needs `completion`, or `messages` with an assistant's turn."
        )
    yield from (_example(row, chat[: index + 1]) for index in taught)


def _pair(row: Row) -> Iterator[Example]:
    prompt, chosen, rejected = (
        _prompt(row),
        _messages(row, "chosen"),
        _messages(row, "rejected"),
    )
    if not chosen or not rejected:
        raise row.error("a pair needs `chosen` and `rejected`. For examples with one reply, use `lab sft`.")
    if chosen[:-1] != rejected[:-1] or chosen[-1] == rejected[-1] or rejected[-1]["role"] != "assistant":
        raise row.error("`chosen` and `rejected` must be two different replies to the same messages.")
    # Some sets repeat the prompt at the head of both.
    yield _example(row, chosen if len(chosen) > 1 else prompt + chosen, rejected[-1]["content"])


def _example(row: Row, chat: list[Message], rejected: str = "") -> Example:
    if len(chat) < 2 or chat[-2]["role"] != "user" or chat[-1]["role"] != "assistant":
        raise row.error("each reply must follow a user's turn. Add a `prompt`, or check the roles.")
    reply, prefill = chat[-1]["content"], row.text("prefill")
    if not reply.startswith(prefill):
        raise row.error("`prefill` must be the start of the reply. Correct it, or remove it.")
    return Example(chat[:-1], reply, rejected, f"{row.path}, {row.place}", row.text("judge"), prefill)


def _prompt(row: Row) -> list[Message]:
    """Alpaca's rows have an `instruction`, which any `input` goes with."""
    if instruction := row.text("instruction"):
        return [Message(role="user", content="\n\n".join([instruction, *row.texts("prompt")]))]
    return _messages(row, "prompt", "user")


def _messages(row: Row, column: str, role: str = "assistant") -> list[Message]:
    """Plain text is one message in this role."""
    value: Any = row.cells.get(column)
    if not isinstance(value, list):
        value = [{"role": role, "content": text} for text in row.texts(column)]
    for each in value:
        if (
            not isinstance(each, dict)
            or each.get("role") not in _ROLES
            or not isinstance(each.get("content"), str)
        ):
            raise row.error(
                f"each message of `{column}` needs a `role` ({', '.join(_ROLES)}) and text as `content`."
            )
        if not each["content"].strip():
            raise row.error(f"a message of `{column}` is empty. Fill it in, or remove the example.")
    return [
        Message(role=each["role"], content=each["content"].encode(errors="replace").decode())
        for each in value
    ]
