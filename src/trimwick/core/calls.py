"""Reads a tool call that is written as text, and compares the names of tools and arguments."""

import json
import re
from functools import lru_cache

from trimwick.core.types import ToolCall, keeping_repeated_keys

_WRITTEN = re.compile(r"([\w.:/-]+)\s*(?:\(\s*+(\{.*\})?\s*\))?", re.DOTALL)


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Return one spelling for `send_email`, `Send-Email` and `sendEmail`."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def written_call(text: str) -> ToolCall | None:
    """Parse `NAME`, `NAME()` or `NAME({"argument": "value"})`. Return None for any other text."""
    if not (match := _WRITTEN.fullmatch(text.strip())):
        return None
    try:
        arguments = json.loads(match[2] or "{}", strict=False, object_pairs_hook=keeping_repeated_keys)
    except (ValueError, RecursionError):
        return None
    return ToolCall("", match[1], arguments)
