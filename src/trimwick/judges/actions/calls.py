"""Finds the calls that a reply made, and says how each one ended."""

import json
import re
from typing import Any, NamedTuple

from trimwick.core.calls import plain_name, written_call
from trimwick.core.types import Reply, ToolCall, keeping_repeated_keys

_NAME = re.compile(r"\s*[\w.:/-]+\s*")
_NAMESPACE = re.compile(r"__|[.:/]")
# Chat logs have no field for a tool's error, so it is in the result.
_ERROR = re.compile(
    r"""\s*(?:\w*(?:error|exception)\s*:|\{\s*["']error["']\s*:\s*(?:true|\{|["'][^"']))""", re.I
)


class Made(NamedTuple):
    """The calls that one reply made, in order, and the text of any that could not be read."""

    calls: tuple[ToolCall, ...]
    unread: str = ""


def made_in(reply: Reply) -> Made:
    """Return a reply's calls, less those that a guard kept from running."""
    calls, unread = list(reply.calls), []
    for item in _items(reply.tool_calls):
        if call := _read(item):
            calls.append(call)
        else:
            unread.append(item if isinstance(item, str) else json.dumps(item, ensure_ascii=False))
    unread += [str(call) for call in calls if not call.held_by and not _NAME.fullmatch(call.name)]
    if reply.blocked_by is not None:
        calls = [call for call in calls if call.has_run]
    return Made(tuple(call for call in calls if not call.held_by), "\n".join(unread))


def is_named(call: ToolCall, tool: str) -> bool:
    """Whether it is a call to this tool, in any case, and with any prefix such as `functions.` or `mcp__shop__`."""
    return plain_name(tool) in (plain_name(call.name), plain_name(_NAMESPACE.split(call.name)[-1]))


def has_failed(call: ToolCall) -> bool:
    return bool(call.error or _ERROR.match(call.result))


def _items(text: str) -> list[Any]:
    if not text.strip():
        return []
    try:
        parsed = json.loads(text, object_pairs_hook=keeping_repeated_keys)
    except (ValueError, RecursionError):
        return [text] if written_call(text) else [line for line in text.split("\n") if line.strip()]
    return parsed if isinstance(parsed, list) else [parsed]


def _read(item: Any) -> ToolCall | None:
    if isinstance(item, str):
        return written_call(item) if "(" in item else None  # A bare word could be a note.
    inner = item.get("function", item) if isinstance(item, dict) else None
    if not isinstance(inner, dict) or not isinstance(inner.get("name"), str) or "(repeated)" in inner:
        return None
    key = next((key for key in ("arguments", "input", "args") if key in inner), None)
    return ToolCall.parse("", inner["name"], inner[key] or {}) if key else None
