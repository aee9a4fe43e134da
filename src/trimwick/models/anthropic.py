"""The `anthropic:` model, and the wire format of Anthropic's Messages API."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import SplitResult

from trimwick.config.setup import Setup
from trimwick.core.types import Message, Reply, ToolCall, ToolSpec
from trimwick.models.faults import as_text
from trimwick.models.history import valid_name
from trimwick.models.parts import ReplyParts, served_by, stop_of, whole_number
from trimwick.models.provider import Api, Json, Provider
from trimwick.models.streams import join_pieces

# Neither is in a version's identity unless it is named, so neither can ever change.
API_VERSION = "2023-06-01"
MAX_TOKENS = 4096

_PROMPT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_THINKING = ("thinking", "redacted_thinking")


class AnthropicModel(Provider):
    """A model behind Anthropic's Messages API."""

    example_url = "https://api.anthropic.com"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, Messages(), "api_version")

    def _address(self, base: SplitResult) -> SplitResult:
        root = base.path.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        return base._replace(path=f"{root}/v1/messages")

    def _own_headers(self, key: str) -> dict[str, str]:
        version = {"anthropic-version": self._version.api_version or API_VERSION}
        return version | ({"x-api-key": key} if key else {})


class Messages(Api):
    """The request and response format of the Messages API."""

    answer_name = "a message"
    reserved = ("system",)
    defaults: Mapping[str, Any] = {"max_tokens": MAX_TOKENS}

    def conversation(self, messages: Sequence[Message]) -> Json:
        turns: list[Json] = []
        for message in messages:
            if "call" in message:  # The results of parallel calls share one message.
                if not turns or turns[-1]["role"] == "assistant":
                    turns.append({"role": "user", "content": []})
                turns[-1]["content"].append(_result(message["call"], message["content"]))
            elif message.get("calls"):
                turns.append(_turn_with_calls(message))
            # An empty turn is refused. Without it, the two questions around it are read as one turn.
            elif message["role"] != "system" and message["content"].strip():
                turns.append(_turn(message))
        system = "\n\n".join(each["content"] for each in messages if each["role"] == "system")
        return {"messages": turns} | ({"system": system} if system else {})

    def tool(self, tool: ToolSpec) -> Json:
        return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}

    def without_tools(self, request: Json, messages: Sequence[Message]) -> Json:
        # Some hosts of this API refuse calls in the history unless their tools are defined.
        names = {valid_name(each["call"].name) for each in messages if "call" in each}
        if not names or "tools" in request:
            return request
        tools = [{"name": name, "input_schema": {"type": "object"}} for name in sorted(names)]
        return request | {"tools": tools, "tool_choice": {"type": "none"}}

    def with_user(self, request: Json, user: str) -> Json:
        return request | {"metadata": (request.get("metadata") or {}) | {"user_id": user}}

    def state_of(self, body: Json, events: Sequence[Json]) -> str:
        if not any(block.get("type") in _THINKING for block in body["content"]):
            return ""
        # Of a call, only its place among the other blocks is needed.
        return json.dumps(
            [
                {"type": "tool_use", "id": block.get("id")} if "input" in block else block
                for block in body["content"]
                if block.get("type") in _THINKING or block.get("text") or "input" in block
            ]
        )

    def with_schema(self, request: Json, schema: Mapping[str, Any]) -> Json:
        wanted = {"format": {"type": "json_schema", "schema": schema}}
        return request | {"output_config": wanted | (request.get("output_config") or {})}

    def assemble(self, events: Sequence[Json]) -> tuple[Json, bool]:
        message: Json = {}
        usage: Json = {}
        blocks: defaultdict[int, Json] = defaultdict(dict)
        pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        for event in events:
            kind = event.get("type")
            if kind in ("message_start", "message_delta"):
                part = event["message" if kind == "message_start" else "delta"]
                message |= part
                # A count that has not changed comes as null.
                counts = event.get("usage") or part.get("usage") or {}
                usage |= {name: count for name, count in counts.items() if count}
            elif kind == "content_block_start":
                blocks[event["index"]] = dict(event["content_block"])
            elif kind == "content_block_delta":
                block = blocks[event["index"]]
                for name, piece in event["delta"].items():
                    if name == "citation":
                        block["citations"] = [*(block.get("citations") or ()), piece]
                    elif name != "type" and isinstance(piece, str):
                        pieces[event["index"], name].append(piece)
        earlier: list[str] = []
        for (index, name), texts in pieces.items():
            block = blocks[index]
            block.setdefault("type", name)
            if name == "text":
                block[name], others = join_pieces([block.get(name) or "", *texts])
                earlier += others
            elif name != "partial_json":
                block[name] = "".join([block.get(name) or "", *texts])
            elif arguments := "".join(texts):
                block["input"] = arguments
        content = [*(message.get("content") or ()), *blocks.values()]
        whole = message | {"content": content, "usage": usage, "earlier_text": earlier}
        return whole, bool(message.get("stop_reason"))

    def read(self, body: Json) -> Reply:
        blocks, usage = body["content"], body.get("usage") or {}
        parts = _parts_of(blocks)
        parts.add_other("earlier_text", body.get("earlier_text"))
        # A tool call cannot go back without its result.
        returned = [block for block in blocks if block.get("type") in _THINKING or block.get("text")]
        counts = [count for name in _PROMPT_COUNTS if (count := whole_number(usage.get(name))) is not None]
        return parts.reply(
            stop_of(body.get("stop_reason")),
            prompt_tokens=sum(counts) if counts else None,
            completion_tokens=whole_number(usage.get("output_tokens")),
            served_by=served_by(body),
            state=json.dumps(returned) if any(block.get("type") in _THINKING for block in blocks) else "",
        )


def _turn(message: Message) -> Json:
    blocks = [each for each in json.loads(message.get("state") or "[]") if each.get("type") != "tool_use"]
    # Where a guard replaced the reply, the model must see what the user saw.
    is_as_given = blocks and _parts_of(blocks).reply("finished").text == message["content"]
    return {"role": message["role"], "content": blocks if is_as_given else message["content"]}


def _turn_with_calls(message: Message) -> Json:
    """Thinking blocks go back unchanged and in their places, whatever a guard did to the text or the calls."""
    text, given = message["content"], json.loads(message.get("state") or "[]")
    uses = {
        each.id: {
            "type": "tool_use",
            "id": valid_name(each.id),
            "name": valid_name(each.name),
            "input": each.arguments,
        }
        for each in message["calls"]
    }
    is_as_given = _parts_of(given).reply("finished").text == text
    blocks: list[Json] = []
    for block in given:
        if block.get("type") in _THINKING or (is_as_given and block.get("text", "").strip()):
            blocks.append(block)
        elif block.get("id") in uses:
            blocks.append(uses.pop(block["id"]))
    blocks += uses.values()
    if text.strip() and not is_as_given:
        first_call = next(place for place, block in enumerate(blocks) if block["type"] == "tool_use")
        blocks.insert(first_call, {"type": "text", "text": text})
    return {"role": "assistant", "content": blocks}


def _result(call: ToolCall, text: str) -> Json:
    block: Json = {"type": "tool_result", "tool_use_id": valid_name(call.id)}
    if call.error or call.held_by:
        return block | {"content": text.strip() or "failed", "is_error": True}
    return block | {"content": text} if text.strip() else block


def _parts_of(blocks: Sequence[Json]) -> ReplyParts:
    parts = ReplyParts()
    for index, block in enumerate(blocks):
        ids = [each.id for each in parts.calls]
        if block.get("type") in _THINKING:
            parts.add_thought(block)
        elif "input" in block:
            id_, name = str(block.get("id") or ""), str(block.get("name") or "")
            parts.calls.append(ToolCall.parse(id_, name, block["input"]))
        elif block.get("tool_use_id") in ids:  # The provider ran that tool itself.
            place = ids.index(block["tool_use_id"])
            parts.calls[place] = replace(parts.calls[place], result=as_text(block.get("content") or "ran"))
        else:
            rest = dict(block)
            parts.texts.append(rest.pop("text", None) or "")
            parts.add_other(f"content.{index}", rest)
    return parts
