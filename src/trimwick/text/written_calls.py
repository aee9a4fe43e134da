"""Parses the tool calls that a local model writes as text. One that cannot be read is kept whole, as a bad call."""

import json
import re
from collections.abc import Sequence
from typing import Any

from trimwick.core.types import UNPARSED, ToolCall, ToolSpec, keeping_repeated_keys

_DECODER = json.JSONDecoder(object_pairs_hook=keeping_repeated_keys, strict=False)
_OPENING = re.compile(
    r"(?:<\|?tool_call\|?>\s*)?<function=(?P<function>[\w.-]+)>"  # Llama 3.1, Qwen3-Coder
    r"|\[TOOL_CALLS\](?:(?P<mistral>[\w.-]+)(?:\[CALL_ID\]\w+)?\[ARGS\])?"
    r"|(?:<\|start\|>assistant)?(?:<\|channel\|>\w+)? ?to=functions\.(?P<harmony>[\w.-]+).{0,80}?<\|message\|>"
    r"|<\|?tool_call\|?>|<\|python_tag\|>"
)
_CLOSING = re.compile(r"</function>(?:\s*</tool_call>)?|</tool_call>|<\|call\|>")
_PARAMETER = re.compile(r"\s*<parameter=([^>]+)>\n?(.*?)\n?</parameter>\s*", re.DOTALL)
_NAME = re.compile(r"""["']name["']\s*:\s*["']([\w.-]+)["']""")
_BARE = re.compile(
    r'(?:```(?:json)?\s*)?(\[?\s*\{\s*(?:"type"\s*:\s*"function",\s*)?"name"\s*:\s*"[^"]*",\s*"(?:arguments|parameters)".*?)'
    r"(?:```)?",
    re.DOTALL,
)
# In gpt-oss's format, commentary that names no recipient is for the user.
_COMMENTARY = re.compile(
    r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>(?:commentary|final)<\|message\|>|<\|end\|>"
)


def split_calls(visible: str, markup: str, tools: Sequence[ToolSpec]) -> tuple[str, tuple[ToolCall, ...]]:
    """Returns (the text for the user, the calls). `markup` is all that follows the start of the first call."""
    if not markup:  # Llama 3 writes a call as bare JSON.
        bare = _BARE.fullmatch(visible)
        return ("", tuple(_calls_in(bare[1], "", tools))) if bare else (visible, ())
    first = _OPENING.search(markup)
    texts, calls = [visible], []
    before = markup[: first.start()] if first else markup
    if _COMMENTARY.match(before) and "to=" not in before:
        texts.append(_COMMENTARY.sub("\n", before))
    elif before.strip():
        calls.append(_bad_call(before))
    opening = first
    while opening:
        start = opening.end()
        # An argument may hold a tag as text, so tags are looked for only after the JSON.
        after = _json_at(markup, start)[1]
        following, closing = _OPENING.search(markup, after), _CLOSING.search(markup, after)
        end = following.start() if following else len(markup)
        if closing and closing.start() < end:
            texts.append(markup[closing.end() : end])
            end = closing.start()
        name = opening["function"] or opening["mistral"] or opening["harmony"] or ""
        calls += _calls_in(markup[start:end], name, tools)
        opening = following
    return "\n".join(filter(None, map(str.strip, texts))), tuple(calls)


def _calls_in(text: str, name: str, tools: Sequence[ToolSpec]) -> list[ToolCall]:
    """Parses what is between a call's tags. `name` is the tool's, if the opening tag gave it."""
    if name and not _PARAMETER.sub("", text).strip():
        return [ToolCall("", name, _parameters(text, name, tools))]
    if name:
        return [ToolCall.parse("", name, text.strip())]
    found, end = _json_at(text, 0)
    if not end or text[end:].strip():
        return [_bad_call(text)]
    return [_call_of(each) for each in (found if isinstance(found, list) else [found])]


def _call_of(item: Any) -> ToolCall:
    inner = item.get("function", item) if isinstance(item, dict) else None
    if isinstance(inner, dict) and isinstance(inner.get("name"), str):
        keys = inner.keys() - {"name", "type", "id"}
        if keys in ({"arguments"}, {"parameters"}, set()):
            arguments = inner[keys.pop()] if keys else None
            return ToolCall.parse("", inner["name"], {} if arguments is None else arguments)
    return _bad_call(json.dumps(item, ensure_ascii=False))


def _parameters(text: str, name: str, tools: Sequence[ToolSpec]) -> dict[str, Any]:
    """Reads `<parameter=NAME>` tags, in which only the schema tells the number 7 from the text "7"."""
    schemas: dict[str, Any] = next(
        (each.parameters.get("properties", {}) for each in tools if each.name == name), {}
    )
    pairs = []
    for key, written in _PARAMETER.findall(text):
        value, end = _json_at(written, 0)
        is_text = not isinstance(schemas.get(key), dict) or "string" in schemas[key].get("type", "")
        pairs.append((key, written if is_text or not end or written[end:].strip() else value))
    return keeping_repeated_keys(pairs)


def _bad_call(text: str) -> ToolCall:
    names = set(_NAME.findall(text))
    return ToolCall("", names.pop() if len(names) == 1 else "", {UNPARSED: text.strip()})


def _json_at(text: str, start: int) -> tuple[Any, int]:
    """Returns the JSON value that starts there and where it ends, or (None, start) if there is none."""
    try:
        return _DECODER.raw_decode(text, len(text) - len(text[start:].lstrip()))
    except (ValueError, RecursionError):
        return None, start
