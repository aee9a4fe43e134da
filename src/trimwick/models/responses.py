"""The wire format of OpenAI's Responses API."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from trimwick.core.types import Message, Reply, Stop, ToolCall, ToolSpec
from trimwick.models.faults import as_text
from trimwick.models.history import arguments_of, valid_name
from trimwick.models.parts import ReplyParts, served_by, stop_of, token_counts
from trimwick.models.provider import Api, Json
from trimwick.models.streams import join_pieces

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
# For each kind of piece: the type of the item that it belongs to, and the field that it adds to.
_PIECES = {
    "output_text": ("message", "text"),
    "refusal": ("message", "refusal"),
    "audio.transcript": ("message", "text"),
    "reasoning_text": ("reasoning", "text"),
    "reasoning_summary_text": ("reasoning", "summary"),
    "function_call_arguments": ("function_call", "arguments"),
    "mcp_call_arguments": ("mcp_call", "arguments"),
    "custom_tool_call_input": ("custom_tool_call", "input"),
    "code_interpreter_call_code": ("code_interpreter_call", "code"),
    "shell_call_command": ("shell_call", "command"),
}
_RUN_BY_THE_PROVIDER = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp")
_RESULTS = ("output", "outputs", "results", "result")
_BOOKKEEPING = ("id", "call_id", "type", "name", "status", "error", "caller", "container_id", "fingerprint")
_NOT_OUTPUT = ("mcp_list_tools", "additional_tools", "tool_search_output", "compaction")


class Responses(Api):
    """The request and response format of the Responses API."""

    answer_name = "a response"
    reserved = ("input", "background", "previous_response_id", "conversation")
    renamed: Mapping[str, str] = {"max_tokens": "max_output_tokens"}
    defaults: Mapping[str, Any] = {"store": False}
    """The provider would otherwise keep each request, with the secret in it."""

    def conversation(self, messages: Sequence[Message]) -> Json:
        return {"input": [item for each in messages for item in _items_of(each)]}

    def tool(self, tool: ToolSpec) -> Json:
        # Unless told otherwise, this API makes a schema strict, and so every argument required.
        return {"type": "function", **tool._asdict(), "strict": False}

    def state_of(self, body: Json, events: Sequence[Json]) -> str:
        output = body["output"]
        if events and "streamed" not in body:
            output = [each["item"] for each in events if each.get("type") == "response.output_item.done"]
        thoughts = [each for each in output if each["type"] == "reasoning"]
        # The provider stores nothing, so an item that is only an id would not be found.
        is_whole = all(each.get("encrypted_content") or each.get("content") for each in thoughts)
        return json.dumps(output) if thoughts and is_whole else ""

    def with_schema(self, request: Json, schema: Mapping[str, Any]) -> Json:
        wanted = {"type": "json_schema", "name": "verdict", "strict": True, "schema": schema}
        return request | {"text": {"format": wanted} | (request.get("text") or {})}

    def assemble(self, events: Sequence[Json]) -> tuple[Json, bool]:
        body: Json = {}
        items: dict[Any, Json] = {}
        pieces: defaultdict[Any, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        has_ended = False
        for event in events:
            kind, item = event.get("type") or "", event.get("item") or {}
            place = event.get("output_index", event.get("item_id", item.get("id") or item.get("call_id")))
            if isinstance(event.get("response"), dict):
                body, has_ended = event["response"], kind in _ENDINGS
                if has_ended and not body.get("status"):
                    body = body | {"status": kind.removeprefix("response.")}
            elif kind in ("response.output_item.added", "response.output_item.done"):
                items[place] = dict(item)
            elif kind == "response.output_text.annotation.added":
                annotations = items.setdefault("annotations", {"type": "annotations", "found": []})
                annotations["found"] += [event["annotation"]]
            elif piece := _PIECES.get(kind.removeprefix("response.").removesuffix(".delta")):
                place = piece[0] if place is None else place
                items.setdefault(place, {"type": piece[0]})
                pieces[place][piece[1]].append(event["delta"])
        streamed = [_with_pieces(item, pieces[place]) for place, item in items.items()]
        if not (has_ended and body.get("output")):
            return body | {"output": streamed}, has_ended
        return body | {"streamed": streamed}, True

    def error(self, body: Json) -> Any:
        return body.get("error") or (body.get("status") == "failed" and "the response failed")

    def read(self, body: Json) -> Reply:
        parts = _parts_of(body["output"])
        if "streamed" in body:
            _add_what_was_taken_back(parts, _parts_of(body["streamed"]))
        stop: Stop = stop_of(body.get("status"))
        if stop_of((body.get("incomplete_details") or {}).get("reason")) == "blocked":
            stop = "blocked"
        prompt_tokens, completion_tokens = token_counts(body.get("usage"), "input_tokens", "output_tokens")
        return parts.reply(
            stop, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens, served_by=served_by(body)
        )


def _items_of(message: Message) -> list[Json]:
    text = message["content"]
    if "call" in message:
        return [{"type": "function_call_output", "call_id": message["call"].id, "output": text}]
    # OpenAI can do without the type, and llama.cpp cannot.
    said = [{"type": "message", "role": message["role"], "content": text}]
    if not (calls := message.get("calls")):
        return said
    items = {
        each.id: {
            "type": "function_call",
            "call_id": each.id,
            "name": valid_name(each.name),
            "arguments": arguments_of(each),
        }
        for each in calls
    }
    # A reasoning item is refused without the items that followed it, so all go back or none does.
    output: list[Json] = json.loads(message.get("state") or "[]")
    given = _parts_of(output).reply("finished")
    if given.text == text and [each.id for each in given.calls] == list(items):
        return [each | items.get(each.get("call_id", ""), {}) for each in output]
    return [*said * bool(text), *items.values()]


def _with_pieces(item: Json, pieces: Mapping[str, list[str]]) -> Json:
    texts: Json = {name: "".join(each) for name, each in pieces.items()}
    for name in pieces.keys() & {"text", "refusal", "summary"}:
        texts[name], texts[f"earlier_{name}"] = join_pieces(pieces[name])
    if texts and item.get("type") == "message":
        annotations = ({"annotations": each.get("annotations")} for each in item.get("content") or ())
        return item | {"content": [texts, *annotations]}
    return item | texts


def _add_what_was_taken_back(parts: ReplyParts, streamed: ReplyParts) -> None:
    """Adds what was streamed but is not in the last event's copy of the response, which a filter may have emptied."""
    final, sent = parts.reply("finished"), streamed.reply("finished")
    if sent.text not in final.text:
        parts.extras.append(("streamed_text", sent.text))
    if not final.reasoning:
        parts.thoughts.append(sent.reasoning)
    known = {text for _, text in final.extras}
    parts.extras += [each for each in sent.extras if each[1] not in known]
    parts.calls += sent.calls[len(final.calls) :]


def _parts_of(output: Sequence[Json]) -> ReplyParts:
    parts = ReplyParts()
    for index, item in enumerate(output):
        kind = item["type"]
        if kind == "message":
            parts.texts += ["\n"] * bool(parts.texts)
            content = item.get("content") or ()
            given: list[Json] = [{"text": content}] if isinstance(content, str) else list(map(dict, content))
            for part in given:
                parts.texts.append(part.pop("text", None) or "")
                parts.refusals.append(part.pop("refusal", None) or "")
                parts.add_other(f"output.{index}", part | {"logprobs": None})
        elif kind == "reasoning":
            parts.add_thought(item)
        elif kind.endswith("_call") or kind in ("mcp_approval_request", "program"):
            parts.calls.append(_call_of(item))
        elif kind not in _NOT_OUTPUT:
            ids = [each.id for each in parts.calls]
            if kind.endswith("_output") and item.get("call_id") in ids:
                place = ids.index(item["call_id"])
                parts.calls[place] = replace(parts.calls[place], result=_result_of(item) or "completed")
            else:
                parts.add_other(f"output.{index}", item)
    return parts


def _call_of(item: Json) -> ToolCall:
    tool = item["type"].removesuffix("_call")
    id_, name = str(item.get("call_id") or item.get("id") or ""), str(item.get("name") or tool)
    if "arguments" in item:
        call = ToolCall.parse(id_, name, item["arguments"] or "")
    else:
        given = {key: value for key, value in item.items() if value and key not in (*_BOOKKEEPING, *_RESULTS)}
        if isinstance(given.get("action"), dict):  # The pages that a search found are its result.
            given["action"] = {key: value for key, value in given["action"].items() if key != "sources"}
        call = ToolCall(id_, name, given)
    if tool not in _RUN_BY_THE_PROVIDER:
        return call
    result = "" if tool == "image_generation" else _result_of(item)
    return replace(
        call, result=result or str(item.get("status") or "ran"), error=as_text(item.get("error") or "")
    )


def _result_of(item: Json) -> str:
    return "\n".join(as_text(item[name]) for name in _RESULTS if item.get(name))
