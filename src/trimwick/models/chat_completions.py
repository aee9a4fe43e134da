"""The wire format of OpenAI's Chat Completions API, with the variations of its many compatible servers."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import groupby
from typing import Any

from trimwick.core.types import Message, Reply, ToolCall, ToolSpec
from trimwick.models import chat_history
from trimwick.models.parts import ReplyParts, is_encoded, served_by, stop_of, token_counts
from trimwick.models.provider import Api, Json
from trimwick.models.streams import join_pieces, parse
from trimwick.text.reasoning import split_reasoning

_THOUGHTS = ("thinking", "reasoning", "thought", "redacted_thinking")
_OF_A_BODY = frozenset(
    {"id", "object", "created", "model", "choices", "usage", "system_fingerprint", "service_tier", "error"}
    | {"prompt_filter_results", "obfuscation", "provider", "timings", "time_info", "x_groq"}
    | {"prompt_logprobs", "prompt_token_ids", "kv_transfer_params"}
)
_OF_A_CHOICE = frozenset(
    {"index", "message", "delta", "logprobs", "finish_reason", "native_finish_reason", "stop_reason", "error"}
    | {"matched_stop", "token_ids", "content_filter_results"}
)
"""The fields that have a meaning here or are bookkeeping. Any other, such as `sources`, is text for the client."""
_OF_A_CALL = ("id", "type", "name", "index", "extra_content")
_USUAL = {"index", "delta", "logprobs", "finish_reason"}
_KEPT = ("usage", "model", "system_fingerprint", "prompt_filter_results")


class ChatCompletions(Api):
    """The request and response format of the Chat Completions API."""

    answer_name = "a chat completion"
    reserved = ("n",)
    streaming: Mapping[str, Any] = {"stream": True, "stream_options": {"include_usage": True}}

    def conversation(self, messages: Sequence[Message]) -> Json:
        return {"messages": [chat_history.turn_of(each) for each in messages]}

    def tool(self, tool: ToolSpec) -> Json:
        return {"type": "function", "function": tool._asdict()}

    def state_of(self, body: Json, events: Sequence[Json]) -> str:
        return chat_history.state_of(body, events)

    def with_schema(self, request: Json, schema: Mapping[str, Any]) -> Json:
        wanted = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
        return {"response_format": wanted} | request

    def assemble(self, events: Sequence[Json]) -> tuple[Json, bool]:
        body: Json = {}
        choices: defaultdict[int, _StreamedChoice] = defaultdict(_StreamedChoice)
        for chunk in events:
            for part in chunk.get("choices") or ():
                choices[part.get("index") or 0].add(part)
            body |= chunk
        whole = [choices[index].whole() for index in sorted(choices)] or [{"message": {}}]
        # A later event can blank what an earlier one said.
        for name in [name for name, value in body.items() if not value and name in _KEPT]:
            body[name] = next((chunk[name] for chunk in reversed(events) if chunk.get(name)), None)
        body |= _gathered(events, body.keys() - _OF_A_BODY)
        return body | {"choices": whole}, "finish_reason" in whole[0]

    def error(self, body: Json) -> Any:
        choice = body["choices"][0]
        return choice.get("error") or (choice.get("finish_reason") == "error" and "it failed mid-reply")

    def read(self, body: Json) -> Reply:
        choices = body["choices"]
        choice = choices[0]
        stop = stop_of(choice.get("finish_reason"))
        message = choice["message"] if stop == "finished" else choice.get("message") or {}
        prompt_tokens, completion_tokens = token_counts(
            body.get("usage"), "prompt_tokens", "completion_tokens"
        )
        content, warning = message.get("content") or "", _filter_warning(body, choice)
        is_only_text = (
            type(content) is str
            and len(choices) == 1
            and len([*filter(None, message.values())]) == bool(content) + bool(message.get("role"))
            and _OF_A_BODY.issuperset(body)
            and _OF_A_CHOICE.issuperset(choice)
        )
        if is_only_text:  # Nearly every reply is, and a large run's speed rests on it.
            text, reasoning = split_reasoning(content)
            return Reply(
                text, reasoning, "", stop, prompt_tokens, completion_tokens, served_by(body), warning=warning
            )
        parts = _parts_of(message)
        for index, other in enumerate(choices[1:], 1):
            further = _parts_of(other.get("message") or {}).reply("finished")
            parts.thoughts.append(further.reasoning)
            parts.calls += further.calls
            shown = (("content", further.text), *further.extras)
            parts.extras += [(f"choices.{index}.{path}", text) for path, text in shown if text]
        for index, each in enumerate(choices):
            for name in sorted(each.keys() - _OF_A_CHOICE):
                # A few servers repeat the content under `text`, reasoning and all.
                if name != "text" or not content:
                    parts.add_other(f"choices.{index}.{name}", each[name])
        for name in sorted(body.keys() - _OF_A_BODY):
            parts.add_other(name, body[name])
        return parts.reply(
            stop,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            served_by=served_by(body),
            warning=warning,
        )


def _parts_of(message: Json) -> ReplyParts:
    parts, rest = ReplyParts(), dict(message)
    content = rest.pop("content", None) or ""
    for index, part in enumerate(content if isinstance(content, list) else [content]):
        _add_content(parts, f"content.{index}", part)
    parts.refusals.append(rest.pop("refusal", None) or "")
    if isinstance(rest.get("audio"), dict) and not "".join(parts.texts).strip():
        parts.texts.append(rest.pop("audio").get("transcript") or "")
    for call in filter(None, (*(rest.pop("tool_calls", None) or ()), rest.pop("function_call", None))):
        parts.calls.append(call_of(call))
    for name, value in rest.items():
        parts.add_other("", {name: value})
    parts.extras = [(path.removeprefix("."), text) for path, text in parts.extras]
    return parts


def _add_content(parts: ReplyParts, path: str, part: Any) -> None:
    if isinstance(part, str):
        parts.texts.append(part)
    elif part.get("type") in _THOUGHTS or part.get("thought") is True:
        parts.add_thought(part)
    else:
        rest = dict(part)
        parts.texts.append(rest.pop("text", None) or "")
        parts.refusals.append(rest.pop("refusal", None) or "")
        parts.add_other(path, rest)


def call_of(call: Json) -> ToolCall:
    """Converts a tool call in OpenAI's format to a ToolCall."""
    inner = call.get("function") or call.get("custom") or call
    id_, name = str(call.get("id") or ""), str(inner.get("name") or call.get("type") or "")
    if "input" in inner and "arguments" not in inner:  # A custom tool takes free text.
        return ToolCall(id_, name, {"input": inner["input"]})
    other = {key: value for key, value in inner.items() if key not in _OF_A_CALL}
    return ToolCall.parse(id_, name, (inner["arguments"] or "") if "arguments" in inner else other)


class _StreamedChoice:
    def __init__(self) -> None:
        self._choice: Json = {}
        self._parts: list[Json] = []
        self._message: Json = {}
        self._spoken: list[str] = []
        self._texts: list[str] = []
        self._pieces: defaultdict[str, list[str]] = defaultdict(list)
        self._calls = _StreamedCalls()

    def add(self, part: Json) -> None:
        delta = part.get("delta") or {}
        text = delta.get("content")
        if len(delta) == 1 and type(text) is str and part.keys() <= _USUAL and not part.get("finish_reason"):
            self._texts.append(text)  # Nearly every event.
            return
        self._parts.append(part)
        self._choice |= {key: value for key, value in part.items() if value}
        for name, value in delta.items():
            if not value or name in ("role", "channel"):
                continue
            if name == "content":
                self._add_content(value)
            elif name in ("tool_calls", "function_call"):
                for call in value if isinstance(value, list) else [value]:
                    self._calls.add(call)
            elif name == "reasoning_details":
                self._pieces[name] += [each.get("text") or each.get("summary") or "" for each in value]
            elif name == "audio" and isinstance(value, dict):
                self._spoken.append(value.get("transcript") or "")
            elif isinstance(value, str):
                self._pieces[name].append(value)
            else:
                self._message[name] = _merged(self._message.get(name), value)

    def whole(self) -> Json:
        text, others = join_pieces(self._texts)
        message = self._message | {name: _joined(pieces) for name, pieces in self._pieces.items()}
        if any(self._spoken):
            transcript, more = join_pieces(self._spoken)
            message["audio"], others = {"transcript": transcript}, others + more
        message |= {"content": text, "tool_calls": self._calls.whole(), "earlier_text": others}
        # A few servers send the whole message in place of pieces.
        message = message if any(message.values()) else self._choice.get("message") or {}
        unknown = _gathered(self._parts, self._choice.keys() - _OF_A_CHOICE)
        return self._choice | unknown | {"message": message}

    def _add_content(self, content: Any) -> None:
        if isinstance(content, str):
            self._texts.append(content)
            return
        parts = ReplyParts()
        for part in content if isinstance(content, list) else [content]:
            _add_content(parts, "", part)
        self._texts.append("".join(parts.texts))
        self._pieces["refusal"] += parts.refusals
        self._pieces["thinking"] += parts.thoughts
        self._message.setdefault("other_content", []).extend(text for _, text in parts.extras)


def _gathered(events: Sequence[Json], names: Set[str]) -> Json:
    """Collects every value that these fields held in a stream, since a later event can replace an earlier one."""
    gathered: Json = {}
    for name in names:
        values = [each[name] for each in events if each.get(name)]
        gathered[name] = [value for value, _ in groupby(values)]
        if len(gathered[name]) > 1 and all(isinstance(each, str) for each in values):
            gathered[name].append(_joined(values))
    return gathered


def _joined(pieces: Sequence[str]) -> str:
    text, others = join_pieces(pieces)
    return "\n".join((text, *others))


def _merged(earlier: Any, piece: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(piece, dict):
        return earlier | {
            name: _merged(earlier.get(name), value)
            for name, value in piece.items()
            if value and not (name == "data" and is_encoded(value))
        }
    return earlier + piece if type(earlier) is type(piece) and type(piece) in (str, list) else piece


class _StreamedCalls:
    """Assembles streamed tool calls. Parallel ones may lack distinct indices, so ids or whole arguments part them."""

    def __init__(self) -> None:
        self._calls: list[Json] = []
        self._latest: dict[Any, Json] = {}

    def add(self, piece: Json) -> None:
        inner = piece.get("function") or piece.get("custom") or piece
        id_, name, index = piece.get("id") or "", inner.get("name") or "", piece.get("index")
        field = "input" if "custom" in piece else "arguments"
        text = inner.get(field) or ""
        text = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
        call = self._latest.get(index)
        if index is None and id_:
            call = next((each for each in reversed(self._calls) if each["id"] == id_), call)
        if call is None or _starts_another(call, id_, name, text, has_index=index is not None):
            call = {"id": id_, "name": name or (call["name"] if call else "")}
            self._calls.append(call)
        elif name != call["name"]:
            call["name"] += name
        call["id"] = call["id"] or id_
        call["extra_content"] = piece.get("extra_content") or call.get("extra_content")
        call[field] = call.get(field, "") + text
        self._latest[index] = self._latest[None] = call

    def whole(self) -> list[Json]:
        return [{name: value for name, value in call.items() if value} for call in self._calls]


def _starts_another(call: Json, id_: str, name: str, text: str, *, has_index: bool) -> bool:
    is_renamed = bool(name and call["name"] and name != call["name"])
    if (name and id_ and call["id"] and id_ != call["id"]) or (is_renamed and not has_index):
        return True
    written = call.get("arguments", "")
    return (is_renamed or text.lstrip().startswith("{")) and isinstance(parse(written), dict)


def _filter_warning(body: Json, choice: Json) -> str:
    if "prompt_filter_results" not in body and "content_filter_results" not in choice:
        return ""
    for part in (choice, *(body.get("prompt_filter_results") or ())):
        if (part.get("content_filter_results") or part.get("content_filter_result") or {}).get("error"):
            return "the provider's content filter did not run on some requests, so they were measured without it."
    return ""
