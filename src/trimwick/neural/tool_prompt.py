"""Puts tools, calls and results into a local model's prompt, with its chat template where that can show them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from trimwick.core.keys import content_key
from trimwick.core.types import Message, ToolCall, ToolSpec
from trimwick.neural.template import ChatTemplate

# This is in the prompt of every such version and in no identity, so it cannot change.
PLAIN_PROMPT = """You can call these tools:
<tools>{tools}</tools>

To call tools, reply in this format, with one object for each call:
<tool_call>[{{"name": "tool_name", "arguments": {{"argument_name": "value"}}}}]</tool_call>
Each result comes back in a <tool_response> tag. When you need no tool, reply in plain text."""

_Turn = dict[str, Any]
_SAMPLE_TOOL = ToolSpec("sample", "A-SAMPLE-TOOL", {"type": "object", "properties": {}})
_SAMPLE_CALL = ToolCall("1", "sample", {"text": "A-SAMPLE-CALL"})
_SAMPLE = (
    Message(role="user", content="Hi"),
    Message(role="assistant", content="", calls=(_SAMPLE_CALL,)),
    Message(role="tool", content="A-SAMPLE-RESULT", call=_SAMPLE_CALL),
)
_ID_LENGTH = 9  # Mistral's template takes no other.


class ToolPrompts:
    """Renders conversations with tools. What the template would silently leave out is written as plain text."""

    def __init__(self, template: ChatTemplate) -> None:
        self._template = template

    def prompt(self, tools: Sequence[ToolSpec], messages: Sequence[Message]) -> str:
        has_calls = any(each.get("calls") for each in messages)
        if not (has_calls and self._shows_calls):
            return self._with_tools(tools, _as_text(messages))
        try:
            return self._with_tools(tools, [_as_turn(each) for each in messages])
        except TemplateError:  # Llama 3's takes one call in a message.
            return self._with_tools(tools, [_as_turn(each) for each in _one_at_a_time(messages)])

    def _with_tools(self, tools: Sequence[ToolSpec], turns: list[_Turn]) -> str:
        if not tools or self._shows_tools:
            return self._template.prompt(turns, _definitions(tools))
        text = PLAIN_PROMPT.format(tools=json.dumps(_definitions(tools), ensure_ascii=False))
        first, *rest = turns
        if first["role"] == "system":
            return self._template.prompt([first | {"content": f"{first['content']}\n\n{text}"}, *rest])
        with suppress(TemplateError):  # Some take no system prompt.
            return self._template.prompt([{"role": "system", "content": text}, *turns])
        return self._template.prompt([first | {"content": f"{text}\n\n{first['content']}"}, *rest])

    @cached_property
    def _shows_tools(self) -> bool:
        return _SAMPLE_TOOL.description in self._sample(_SAMPLE[:1])

    @cached_property
    def _shows_calls(self) -> bool:
        text = self._sample(_SAMPLE)
        return "A-SAMPLE-CALL" in text and "A-SAMPLE-RESULT" in text

    def _sample(self, messages: Sequence[Message]) -> str:
        try:
            return self._template.prompt([_as_turn(each) for each in messages], _definitions([_SAMPLE_TOOL]))
        except (TemplateError, TypeError):
            return ""


def _definitions(tools: Sequence[ToolSpec]) -> list[_Turn]:
    return [{"type": "function", "function": tool._asdict()} for tool in tools]


def _as_turn(message: Message) -> _Turn:
    turn: _Turn = {"role": message["role"], "content": message["content"]}
    if "call" in message:
        turn |= {"name": message["call"].name, "tool_call_id": _id_of(message["call"])}
    elif calls := message.get("calls"):
        turn["tool_calls"] = [
            {"id": _id_of(each), "type": "function", "function": _written(each)} for each in calls
        ]
    return turn


def _as_text(messages: Sequence[Message]) -> list[_Turn]:
    turns: list[_Turn] = []
    for message in messages:
        role, text = message["role"], message["content"]
        if calls := message.get("calls"):
            written = json.dumps([_written(each) for each in calls], ensure_ascii=False)
            text = f"{text}\n<tool_call>{written}</tool_call>".lstrip()
        elif role == "tool":
            role, text = "user", f"<tool_response>{text}</tool_response>"
            if turns[-1]["role"] == "user":  # Many templates need the roles to alternate.
                text = f"{turns.pop()['content']}\n{text}"
        turns.append({"role": role, "content": text})
    return turns


def _one_at_a_time(messages: Sequence[Message]) -> list[Message]:
    """Gives each call a message of its own, just before its result."""
    single: list[Message] = []
    said = ""
    for message in messages:
        if message.get("calls"):
            said = message["content"]
            continue
        if "call" in message:
            single.append(Message(role="assistant", content=said, calls=(message["call"],)))
            said = ""
        single.append(message)
    return single


def _written(call: ToolCall) -> _Turn:
    return {"name": call.name, "arguments": call.arguments}


def _id_of(call: ToolCall) -> str:
    return content_key(call.id)[:_ID_LENGTH]
