"""Reads chat logs, in the shapes that providers and tracing tools write, as conversations."""

import json
from collections.abc import Iterator
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.files.chat_messages import read_messages
from trimwick.files.logs.types import Logged

__all__ = ["Logged", "is_log", "read_logs"]


def is_log(path: Path) -> bool:
    """Whether the file is a chat log, and so no table."""
    try:
        with path.open("rb") as file:
            first = json.loads(file.readline())
    except (OSError, ValueError):
        return False
    return isinstance(first, dict) and "messages" in first


def read_logs(path: Path) -> Iterator[Logged]:
    """Yield each conversation of a chat log once, in flat memory."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
                turns, replies = read_messages(record["messages"])
            except (ValueError, KeyError, TypeError) as error:
                raise TrimwickError(f"{path}, line {number}: not a chat log ({error}).") from None
            id_, user, at = str(record.get("id", "")), str(record.get("user", "")), record.get("created")
            yield Logged(id_, turns, replies, user, at, place=f"line {number}")
