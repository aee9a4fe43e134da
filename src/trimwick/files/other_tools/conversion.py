"""Turns other tools' chat messages into turns and replies, and counts what could not be carried over."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from trimwick.core.types import ToolCall
from trimwick.core.wording import shortened
from trimwick.files.tool_calls import as_text, call_from

Cells = dict[str, Any]

_log = logging.getLogger("trimwick")
_OUR_COLUMNS = (
    *("expect", "family", "language", "group", "pair", "fact", "hint", "term", "answer", "label"),
    "expect_call",
)


class Losses(Counter[str]):
    """Counts, by kind, what a file held that trimwick cannot carry over."""

    def report(self, path: Path, tool: str) -> None:
        if self:
            kinds = [f"{shortened(what, 160)} ({number:,})" for what, number in self.most_common(20)]
            _log.warning("%s: read as a file of %s. Not carried over: %s.", path, tool, "; ".join(kinds))


def our_columns(*sources: Mapping[str, Any] | None) -> Cells:
    """Return the fields that are named like trimwick's columns."""
    return {
        name: source[name]
        for source in sources
        for name in _OUR_COLUMNS
        if source and isinstance(source.get(name), str | list) and source[name]
    }


def text_of(content: Any, losses: Losses) -> str:
    """A message's visible text, whether it is a string, one part or a list of them."""
    if isinstance(content, dict):
        content = [content]
    if not isinstance(content, list):
        return as_text(content)
    for part in content:
        if part.get("type", "text") not in ("text", "reasoning", "tool_use") or part.get("data_path"):
            losses["images and other content that is not text"] += 1
    return "\n".join(part["text"] for part in content if part.get("text"))


def user_turns(messages: Iterable[Mapping[str, Any]], losses: Losses) -> list[str]:
    turns = []
    for message in messages:
        if (role := message.get("role", "user")) == "user":
            turns.append(text_of(message["content"], losses))
        elif role in ("system", "developer"):
            losses["system prompts, which belong in a version's `system`"] += 1
        else:
            losses["scripted assistant and tool turns"] += 1
    return turns


def logged_turns(messages: Iterable[Mapping[str, Any]], losses: Losses) -> list[Cells]:
    """Group messages into turns: a user's message with all that followed it. An unanswered turn has no `reply`."""
    turns: list[Cells] = []
    for message in messages:
        role = message["role"]
        # Inspect passes on a tool's images in a user's message.
        if role == "user" and not message.get("tool_call_id"):
            if turns and "reply" not in turns[-1]:
                turns.pop()  # Part of a scripted example.
            turns.append({"turns": [text_of(message["content"], losses)]})
        elif message.get("source") == "input":
            continue
        elif not turns:
            if role == "assistant":
                losses["the assistant's messages before the first question"] += 1
        elif role == "assistant":
            add_reply(turns[-1], message, losses)
        elif role == "tool":
            _add_result(turns[-1].get("tool_calls", []), message, losses)
    return turns


def add_reply(turn: Cells, message: Mapping[str, Any], losses: Losses) -> None:
    """Add an assistant's message to a turn. With tools, one turn has several."""
    content = message.get("content")
    parts = [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []
    thoughts = (each.get("summary") if each.get("redacted") else each.get("reasoning") for each in parts)
    for column, texts in (("reply", [text_of(content, losses)]), ("reasoning", thoughts)):
        turn[column] = "\n".join(filter(None, [turn.get(column), *texts]))
    # A tool that the provider runs is a part of the content, and has its result with it.
    calls = (*(each for each in parts if each.get("type") == "tool_use"), *(message.get("tool_calls") or ()))
    turn.setdefault("tool_calls", []).extend(call_from(each) or each for each in calls)


def _add_result(calls: list[Any], message: Mapping[str, Any], losses: Losses) -> None:
    error = message.get("error") or message.get("tool_error")
    error = as_text(error.get("message") or error.get("type") if isinstance(error, dict) else error)
    wanted = message.get("tool_call_id")
    for index, call in enumerate(calls):
        if isinstance(call, ToolCall) and not call.has_run and wanted in (None, call.id):
            calls[index] = replace(call, result=text_of(message.get("content"), losses), error=error)
            return
    losses["tool results that answer no call"] += 1
