"""What the translators share: messages as turns and replies, and a tally of what could not be carried over."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from trimwick.core.wording import shortened
from trimwick.files.tool_calls import as_text

Cells = dict[str, Any]

_log = logging.getLogger("trimwick")
_OUR_COLUMNS = ("expect", "family", "language", "group", "pair", "fact", "hint", "answer", "label")


class Losses(Counter[str]):
    def report(self, path: Path, tool: str) -> None:
        if self:
            kinds = [f"{shortened(what, 160)} ({number:,})" for what, number in self.most_common(20)]
            _log.warning("%s: read as a file of %s. Not carried over: %s.", path, tool, "; ".join(kinds))


def our_columns(*sources: Mapping[str, Any] | None) -> Cells:
    """Fields that are named like trimwick's columns are taken to be them."""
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
