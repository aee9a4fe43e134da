"""Reads the tool calls and the retrieved documents that an app or a function reports with its reply."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from trimwick.core.types import CONTEXT, Document, ToolCall
from trimwick.models.faults import as_text

NOT_REPORTED = "(not reported)"
"""The result of a call that an app ran without saying what came of it."""

_ARGUMENTS = ("arguments", "input", "args", "parameters")
_RESULTS = ("result", "output", "content")
_ANSWERS = ("tool_use_id", "tool_call_id", "call_id")
_BESIDE_ARGUMENTS = {"id", "call_id", "type", "index", "status", "name", "tool", "error", "result", "output"}
_NO_CALL = ("text", "thinking", "redacted_thinking")
_NAMES = ("name", "title", "source", "id", "url")
_TEXTS = ("text", "content", "page_content")


def read_calls(values: Iterable[Any]) -> tuple[tuple[ToolCall, ...], int]:
    """Returns the calls that an app has run, and how many entries could not be read. A value may be a list."""
    calls: list[ToolCall] = []
    unread = 0
    for entry in _entries(values):
        if not isinstance(entry, dict):
            unread += 1
        elif call := _call_in(entry):
            # A stream can announce a call, and send it again with its result.
            if (place := _place_of(call.id, calls)) is not None and str(calls[place]) == str(call):
                calls[place] = call
            else:
                calls.append(call)
        elif (place := _place_of(_first(entry, _ANSWERS), calls)) is not None:
            calls[place] = with_outcome(calls[place], entry)
        elif entry.get("type") not in _NO_CALL:
            unread += 1
    return tuple(each if each.has_run else replace(each, result=NOT_REPORTED) for each in calls), unread


def has_a_call(whole: Any) -> bool:
    """Whether anything at any depth has a tool's name and its arguments."""
    waiting = [whole]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            if value.keys() & {"arguments", "input", "args"} and _call_in(value):
                return True
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
    return False


def with_outcome(call: ToolCall, entry: Mapping[str, Any]) -> ToolCall:
    found = _first(entry, _RESULTS)
    result = "" if found is None else as_text(found)
    if entry.get("is_error"):
        return replace(call, error=result or "failed")
    return replace(call, result=result, error=as_text(entry.get("error") or ""))


def read_documents(values: Iterable[Any]) -> tuple[Document, ...]:
    """Returns a document for each text or object. No text in one is lost, whatever its fields are called."""
    documents = []
    for number, entry in enumerate(_entries(values), 1):
        name, text = "", entry
        if isinstance(entry, tuple):
            name, text = entry
        elif isinstance(entry, dict):
            name, rest = _first(entry, _NAMES), entry.keys() - _NAMES
            text = entry[min(rest)] if len(rest) == 1 and min(rest) in _TEXTS else entry
        # That name stands for the question's own context.
        name = f"{name} {number}" if name == CONTEXT else str(name or f"document {number}")
        documents.append(Document(name, text if isinstance(text, str) else "\n".join(_texts_in(text))))
    return tuple(documents)


def _texts_in(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict | list):
            waiting += reversed(list(value.values()) if isinstance(value, dict) else value)
        elif value is not None:
            yield value if isinstance(value, str) else json.dumps(value, default=str)


def _entries(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from (
            each for each in (value if isinstance(value, list) else [value]) if each not in (None, "")
        )


def _call_in(entry: dict[str, Any]) -> ToolCall | None:
    inner = entry["function"] if isinstance(entry.get("function"), dict) else entry
    name, key = _first(inner, ("name", "tool")), next((each for each in _ARGUMENTS if each in inner), None)
    # Arguments under some other key would escape the rules that limit them.
    if not (name and isinstance(name, str)) or (key is None and inner.keys() - _BESIDE_ARGUMENTS):
        return None
    arguments = {} if key is None or inner[key] is None else inner[key]
    return with_outcome(ToolCall.parse(str(_first(entry, ("call_id", "id")) or ""), name, arguments), entry)


def _place_of(id_: Any, calls: list[ToolCall]) -> int | None:
    """Finds the call with this id that has no result yet."""
    waiting = (place for place, each in enumerate(calls) if id_ and each.id == str(id_) and not each.has_run)
    return next(waiting, None)


def _first(entry: Mapping[str, Any], keys: Iterable[str]) -> Any:
    return next((entry[key] for key in keys if entry.get(key) is not None), None)
