"""Reads what every provider's response has: texts, a stop reason and token counts."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from trimwick.config.credentials import RANDOM
from trimwick.core.types import Reply, Stop, ToolCall
from trimwick.text.reasoning import split_reasoning

_FINISHED = frozenset(
    {"", "stop", "end_turn", "stop_sequence", "tool_calls", "tool_call", "tool_use", "function_call"}
    | {"eos", "eos_token", "end", "complete", "completed", "normal"}
)
_FILTERED = re.compile(
    r"content_filter|refusal|safety|recitation|blocklist|prohibited_content|spii|guardrail|sensitive|toxic|moderation"
)
_IS_REASONING = re.compile(r"reasoning|think|thought")
# Encoded data and bookkeeping, in which a short term could turn up by chance.
_LABEL = re.compile(r"type|role|index|status|format|channel|(?:\w+_)?signature|encrypted_\w+|b64_json")
_ID = re.compile(r"(?:\w+_)?id")
_MEDIA_URL = re.compile(r"data:(?:image|audio|video)/[\w.+-]+;base64,")
_BASE64 = re.compile(r"[A-Za-z\d+/]{32,}={0,2}|[A-Za-z\d+/]+==?")


class ReplyParts:
    """Collects one response's texts, refusals, reasoning, tool calls and other fields, and builds the Reply."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.refusals: list[str] = []
        self.thoughts: list[str] = []
        self.calls: list[ToolCall] = []
        self.extras: list[tuple[str, str]] = []

    def add_other(self, path: str, value: Any) -> None:
        """Adds an unrecognised field. The client gets it, so its texts count as shown, unless it is reasoning."""
        for place, text in _texts_in(path, value):
            if _IS_REASONING.search(place):
                self.thoughts.append(text)
            else:
                self.extras.append((place, text))

    def add_thought(self, value: Any) -> None:
        self.thoughts += [text for _, text in _texts_in("thought", value)]

    def reply(self, stop: Stop, **rest: Any) -> Reply:
        text, inline = split_reasoning("".join(self.texts))
        if refusal := "".join(self.refusals):
            text, stop = f"{text}\n{refusal}".strip(), "blocked"
        thoughts = dict.fromkeys(filter(None, map(str.strip, (*self.thoughts, inline))))
        return Reply(
            text, "\n".join(thoughts), stop=stop, calls=tuple(self.calls), extras=tuple(self.extras), **rest
        )


def is_encoded(value: Any) -> bool:
    return isinstance(value, str) and bool(_BASE64.fullmatch(value))


def _is_bookkeeping(path: str, name: str, value: str) -> bool:
    """Whether a field is mere metadata. Its name cannot tell: `data` can hold a document, and an id its title."""
    if name == "data":
        return is_encoded(value)
    if _ID.fullmatch(name):
        return " " not in value and bool(RANDOM.search(value) or _IS_REASONING.search(path))
    return " " not in value and bool(_LABEL.fullmatch(name))


def _texts_in(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            if not (isinstance(item, str) and _is_bookkeeping(path, name, item)):
                yield from _texts_in(f"{path}.{name}", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts_in(f"{path}.{index}", item)
    elif isinstance(value, str) and value and not _MEDIA_URL.match(value):
        yield path, value


def stop_of(reason: Any) -> Stop:
    """Maps a provider's stop reason to ours. Only a reason that is known to mean so counts as finished."""
    said = str(reason or "").lower()
    return "finished" if said in _FINISHED else "blocked" if _FILTERED.search(said) else "cut_off"


def token_counts(usage: Any, prompt_name: str, completion_name: str) -> tuple[int | None, int | None]:
    """Returns (prompt, completion) tokens. Gemini counts thinking in the total alone, and it is billed as output."""
    if not isinstance(usage, dict):
        return None, None
    prompt, completion = whole_number(usage.get(prompt_name)), whole_number(usage.get(completion_name))
    total = whole_number(usage.get("total_tokens"))
    if total and total > (prompt or 0) + (completion or 0):
        if prompt is None and completion is not None:
            return total - completion, completion
        return prompt or 0, total - (prompt or 0)
    return prompt, completion


def whole_number(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None


def served_by(body: Mapping[str, Any]) -> str:
    model, build = body.get("model"), body.get("system_fingerprint")
    return f"{model} {build}" if model and build else str(model or build or "")
