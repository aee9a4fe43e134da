"""Finds the calls that a reply made, and says how each one ended."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from trimwick.core.calls import plain_name, written_call
from trimwick.core.types import Reply, ToolCall, keeping_repeated_keys

_NAME = re.compile(r"\s*[\w.:/-]+\s*")
_NAMESPACE = re.compile(r"__|[.:/]")
# Chat logs have no field for a tool's error, so it is in the result.
_ERROR = re.compile(
    r"\W*(?:[\w.]*(?:error|exception)\s*[:(\]]|error (?:\w+ing|in|while|\d{3})\b|traceback \(most"
    r"|(?:failed|unable) to\b"
    r"|an? (?:\w+ )?(?:error|exception) (?:has )?occurred|<(?:tool_use_)?error>|(?:error|failed|failure)\W*$)",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"(?<!no )(?<!0 )\b(?:errors?|exception|fail(?:ed|ure)|timed out|timeout|unavailable|denied|refused|forbidden"
    r"|unauthori[sz]ed|not found|could not|couldn't|bad gateway|too many requests)\b",
    re.IGNORECASE,
)
_OPENING = 80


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
    """Whether it ended in an error, or in a result that says that it is one."""
    if call.error:
        return True
    if (fields := _fields(call.result)) is None:
        return bool(_ERROR.match(call.result[: _OPENING * 2]))
    return (
        any(
            fields.get(key)
            for key in ("error", "errors", "iserror", "exception", "errormessage", "errorcode")
        )
        or any(fields.get(key) is False for key in ("ok", "success", "succeeded"))
        or str(fields.get("status")).lower() == "error"
    )


def may_have_failed(call: ToolCall) -> bool:
    """Whether it failed, or its result opens with words that could report a failure as well as a record of one."""
    fields = _fields(call.result)
    if fields is None:
        return has_failed(call) or bool(_TROUBLE.search(call.result[:_OPENING]))
    said = [str(fields.get(key)) for key in ("status", "statuscode", "code", "message", "detail", "result")]
    is_a_bad_status = any(re.fullmatch(r"[45]\d\d", each) for each in said[:3])
    return has_failed(call) or is_a_bad_status or any(_TROUBLE.search(each[:_OPENING]) for each in said)


def _fields(result: str) -> dict[str, Any] | None:
    """Return the fields of a result that is an object, in JSON or as Python prints one."""
    if not result.lstrip().startswith("{"):
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(parsed := parse(result.strip()), dict):
                return {plain_name(str(key)[:40]): value for key, value in parsed.items()}
    return (
        {"error": True}
        if re.match(r"""\s*\{\s*["']error["']\s*:\s*(?:true|\{|["'][^"'])""", result)
        else None
    )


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
