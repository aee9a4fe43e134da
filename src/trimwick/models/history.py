"""Reads what every model needs from a conversation: who is asking, and its tool calls in a form that APIs accept."""

import json
import re
from collections.abc import Sequence

from trimwick.core.types import Message, ToolCall

_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")
_LONGEST_NAME = 64


def latest_question(messages: Sequence[Message]) -> Message:
    """Returns the last message of the user, which carries the question's `user`, `context` and `metadata`."""
    for message in reversed(messages):
        if message["role"] == "user":
            return message
    return Message(role="user", content="")


def valid_name(name: str) -> str:
    """A model can make up a tool's name that its API then refuses to take back, which would end the conversation."""
    return _NOT_IN_A_NAME.sub("_", name)[:_LONGEST_NAME] or "unnamed"


def arguments_of(call: ToolCall) -> str:
    return json.dumps(call.arguments, ensure_ascii=False, default=str)
