"""Reads a conversation in OpenAI's chat messages as the user's turns and the assistant's replies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from trimwick.core.types import Reply, Step, ToolCall
from trimwick.files.tool_calls import as_text

NO_OUTPUT = "(no output)"
"""The result of a tool that returned nothing, since a call with an empty result is one that did not run."""


@dataclass
class _Turn:
    """A user's message, and all that followed it up to the next one."""

    asked: str
    said: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)

    def reply(self) -> Reply:
        text, reasoning = ("\n\n".join(filter(None, each)) for each in (self.said, self.reasoning))
        return Reply(text, reasoning, calls=tuple(self.calls), steps=tuple(self.steps))


def read_messages(messages: Any) -> tuple[tuple[str, ...], tuple[Reply, ...]]:
    """Return the user's turns, and a reply for each that the assistant began to answer.

    Only the last turn can have no reply, or one that ends at a call or a result. User's messages in a row are one
    turn, and system messages are left out. If the assistant speaks first, the first turn is empty.
    A ValueError names the index of a message that has another shape.
    """
    if not isinstance(messages, list | tuple):
        raise ValueError("`messages` should be a list")
    turns: list[_Turn] = []
    for index, message in enumerate(messages):
        try:
            _add(turns, message)
        except ValueError as error:
            raise ValueError(f"messages[{index}]: {error}") from None
    return tuple(turn.asked for turn in turns), tuple(turn.reply() for turn in turns if turn.said)


def system_texts(messages: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the texts of the system and developer messages, which `read_messages` leaves out."""
    texts = (_text(each.get("content")) for each in messages if each["role"] in ("system", "developer"))
    return list(filter(None, texts))


def _add(turns: list[_Turn], message: Any) -> None:
    role = message.get("role") if isinstance(message, Mapping) else None
    if role == "user":
        text = _text(message.get("content"))
        if turns and not turns[-1].said:
            turns[-1].asked += f"\n\n{text}"
        else:
            turns.append(_Turn(text))
    elif role == "assistant":
        if not turns:
            turns.append(_Turn(""))
        _add_response(turns[-1], message)
    elif role in ("tool", "function"):
        _add_result(turns[-1].calls if turns else [], message)
    elif role not in ("system", "developer"):
        raise ValueError("it should be an object whose `role` is system, developer, user, assistant or tool")


def _add_response(turn: _Turn, message: Mapping[str, Any]) -> None:
    text, calls = _text(message.get("content") or message.get("refusal")), message.get("tool_calls") or []
    if not isinstance(calls, list | tuple):
        raise ValueError("`tool_calls` should be a list")
    if message.get("function_call"):
        calls = [*calls, {"function": message["function_call"]}]
    turn.said.append(text)
    turn.reasoning.append(as_text(message.get("reasoning_content") or message.get("reasoning")))
    if calls:
        turn.steps.append(Step(text))
        turn.calls += [replace(_call(each), step=len(turn.steps)) for each in calls]


def _call(item: Any) -> ToolCall:
    inner = item.get("function") or item.get("custom") if isinstance(item, Mapping) else None
    if not isinstance(inner, Mapping) or not isinstance(inner.get("name"), str) or not inner["name"]:
        raise ValueError("each of `tool_calls` should have a `function` with a `name`")
    return ToolCall.parse(
        as_text(item.get("id")), inner["name"], inner.get("arguments", inner.get("input")) or {}
    )


def _add_result(calls: list[ToolCall], message: Mapping[str, Any]) -> None:
    id_, content = as_text(message.get("tool_call_id")), message.get("content")
    result = as_text(content) if isinstance(content, Mapping) else _text(content)
    for index, call in enumerate(calls):
        is_its_own = call.id == id_ if id_ else message.get("name") in (None, call.name)
        if is_its_own and not call.has_run:
            calls[index] = replace(call, result=result or NO_OUTPUT)
            return
    raise ValueError("it is the result of no call in its turn. Check its `tool_call_id`")


def _text(content: Any) -> str:
    """The text of a message. Parts of other kinds, such as images, have none."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list | tuple) or not all(isinstance(part, Mapping) for part in content):
        raise ValueError("`content` should be text, or a list of parts")
    if any(part.get("type") in ("tool_use", "tool_result") for part in content):
        # Read as text, a call would go unchecked, and a result could pass for the user's words.
        raise ValueError("a call belongs in `tool_calls`, and its result in a message of the role `tool`")
    texts = [part.get("text") or part.get("refusal") or "" for part in content]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("a part's `text` should be text")
    return "\n".join(filter(None, texts))
