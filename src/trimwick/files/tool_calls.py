"""Tool calls as files hold them: in an API's JSON, or as `export` writes them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from trimwick.core.nouns import ToolCall
from trimwick.core.yamltext import with_types

_EXPORTED = re.compile(r"([^\s(]+)\((\{.*\})\)")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    return "" if value is None else json.dumps(with_types(value), ensure_ascii=False)


def call_from(item: Any) -> ToolCall | None:
    """In the shape of OpenAI, Anthropic, Gemini or Inspect. None if it is in none of them."""
    if not isinstance(item, Mapping):
        return None
    inner = next(
        (item[key] for key in ("function", "functionCall") if isinstance(item.get(key), Mapping)), item
    )
    name = inner.get("name") or inner.get("function")
    key = next((key for key in ("arguments", "input", "args") if key in inner), None)
    if not isinstance(name, str) or key is None:
        return None
    parsed = ToolCall.parse(as_text(item.get("id")), str(name), with_types(inner[key] or {}))
    result = as_text(item.get("result", item.get("output")))
    return ToolCall(parsed.id, parsed.name, parsed.arguments, result, as_text(item.get("error") or None))


def read_calls(cell: Any) -> tuple[tuple[ToolCall, ...], str]:
    """The calls in a `tool_calls` cell, and as text whatever else is in it, which is searched for leaks too."""
    if isinstance(cell, str):
        # Only a newline ends a call: JSON leaves U+2028 as it is.
        items: list[Any] = cell.strip().split("\n")
    else:
        items = cell if isinstance(cell, list) else [cell]
    calls, rest = [], []
    for item in items:
        if call := item if isinstance(item, ToolCall) else _exported(item) or call_from(item):
            calls.append(call)
        else:
            rest.append(as_text(item))
    return tuple(calls), "\n".join(rest).strip()


def _exported(item: Any) -> ToolCall | None:
    if isinstance(item, str) and (match := _EXPORTED.fullmatch(item.strip())):
        with suppress(ValueError, RecursionError):
            return ToolCall("", match[1], json.loads(match[2], strict=False))
    return None
