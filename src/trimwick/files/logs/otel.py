"""Reads OpenTelemetry's spans and log events, with the GenAI attributes of today and of earlier conventions."""

import re
from typing import Any

from trimwick.files.logs.messages import (
    make_call,
    passages,
    read_input,
    read_messages,
    read_output,
    split_history,
    with_alternatives,
)
from trimwick.files.logs.types import Said, ShapeError, Span, SpanKind
from trimwick.files.logs.unread import unread_fields
from trimwick.files.logs.values import dumped, first_of, parsed, seconds

_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "completion"), "model"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow"), "agent"),
    **dict.fromkeys(("embeddings", "embedding", "create_agent", "rerank"), "other"),
    "execute_tool": "tool",
    "retrieval": "retrieval",
}
_SESSIONS = ("gen_ai.conversation.id", "session.id", "traceloop.association.properties.session_id")
_USERS = ("user.id", "enduser.id", "gen_ai.user.id", "traceloop.association.properties.user_id", "llm.user")
_STARTS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timeUnixNano")
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d+)\.(?:tool_calls\.(\d+)\.)?(?:function\.)?(.+)")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def is_span(record: dict[str, Any]) -> bool:
    if "spanId" in record or "span_id" in record:
        return not record.keys().isdisjoint(
            ("attributes", "body", "startTimeUnixNano", "start_time_unix_nano")
        )
    if "attributes" in record and isinstance(context := record.get("context"), dict):
        return "span_id" in context  # As the Python SDK prints it.
    return "timeUnixNano" in record or "observedTimeUnixNano" in record


def read_span(record: dict[str, Any], place: str) -> Span:
    ids = record | record["context"] if isinstance(record.get("context"), dict) else record
    attributes = _attributes(record.get("attributes"))
    operation = dumped(first_of(attributes, ("gen_ai.operation.name", "llm.request.type")))
    kind, is_event = _KINDS.get(operation), "name" not in record
    events = [_event(each) for each in ([record] if is_event else record.get("events") or [])]
    for _, fields in events:  # Messages may be on an event instead of the span.
        attributes = {key: value for key, value in fields.items() if key.startswith("gen_ai.")} | attributes
    asked: list[Said] = []
    if kind == "tool":
        answered = _tool(record, attributes, dict(events))
    elif kind == "retrieval":
        answered = [Said("context", passages(attributes.get("gen_ai.retrieval.documents")))]
    elif kind == "other":
        answered = []
    else:
        asked, answered = split_history(*_messages(attributes, events))
        kind = "event" if is_event else kind or ("model" if asked or answered else "other")
    trace, id_ = dumped(first_of(ids, ("traceId", "trace_id"))), dumped(first_of(ids, ("spanId", "span_id")))
    if not trace and (asked or answered) and not (asked and answered):
        raise ShapeError("it is a message with no trace id, so nothing ties it to a conversation")
    return Span(
        trace,
        id_,
        dumped(first_of(record, ("parentSpanId", "parent_span_id", "parent_id"))),
        kind,
        place,
        asked,
        answered,
        dumped(first_of(attributes, _SESSIONS)),
        dumped(first_of(attributes, _USERS)),
        seconds(first_of(record, _STARTS)),
        _error(record, attributes),
    )


def _attributes(listed: Any) -> dict[str, Any]:
    if isinstance(listed, list):
        return {each["key"]: _value(each.get("value")) for each in listed}
    return dict(parsed(listed) or {})


def _value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict) or len(value) != 1:
        return value or None
    ((kind, inner),) = value.items()
    if kind == "arrayValue":
        return [_value(each) for each in inner.get("values", [])]
    if kind == "kvlistValue":
        return _attributes(inner.get("values", []))
    return int(inner) if kind == "intValue" else inner if kind.endswith("Value") else value


def _event(event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    fields = _attributes(event.get("attributes"))
    body = parsed(_value(event.get("body")) or fields.get("gen_ai.event.content"))
    name = first_of(event, ("name", "eventName", "event_name")) or fields.get("event.name")
    return dumped(name), fields | body if isinstance(body, dict) else fields


def _messages(
    attributes: dict[str, Any], events: list[tuple[str, dict[str, Any]]]
) -> tuple[list[Said], list[Said]]:
    asked = read_input(first_of(attributes, ("gen_ai.input.messages", "gen_ai.prompt")))
    output = parsed(first_of(attributes, ("gen_ai.output.messages", "gen_ai.completion")))
    if isinstance(output, str) and "gen_ai.output.messages" in attributes and output.startswith("[{"):
        raise ShapeError("its messages are JSON that was cut short")
    answered = read_output(output)
    if asked and answered:
        return asked, answered
    prompts, completions = _numbered(attributes)
    for name, fields in events:
        if role := _MESSAGE_EVENT.fullmatch(name):
            if fields.keys() & {"content", "tool_calls"}:
                prompts.append({"role": role[1]} | fields | {"content": _content(fields.get("content"))})
        elif name == "gen_ai.choice" and (message := _content(first_of(fields, ("message", "content")))):
            is_whole = isinstance(message, dict)
            stop = unread_fields(fields, ("message", "content")) | {
                "finish_reason": fields.get("finish_reason")
            }
            completions.append(stop | (message if is_whole else {"content": message}))
    choices = [read_messages([each], "assistant") for each in completions]
    return asked or read_messages(prompts, "user"), answered or with_alternatives(choices)


def _content(content: Any) -> Any:
    """An attribute holds a message or its parts as JSON. Any other JSON is the text itself."""
    inner = parsed(content)
    if isinstance(inner, dict) and inner.keys() & {"role", "tool_calls"}:
        return inner
    is_parts = isinstance(inner, list) and all(
        isinstance(each, dict) and each.keys() & {"type", "text", "toolUse", "toolResult"} for each in inner
    )
    return inner if is_parts else content


def _numbered(attributes: dict[str, Any]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The messages in attributes such as `gen_ai.prompt.0.content`."""
    sides: dict[str, dict[int, dict[str, Any]]] = {"prompt": {}, "completion": {}}
    for key, value in attributes.items():
        if match := _NUMBERED.fullmatch(key):
            side, number, call, name = match.groups()
            message = sides[side].setdefault(int(number), {})
            if call or name.startswith("function_call."):
                calls = message.setdefault("calls", {})
                calls.setdefault(int(call or 0), {})[name.removeprefix("function_call.")] = value
            else:
                message[name] = _content(value) if name == "content" else value
    prompts, completions = (
        [
            {key: value for key, value in each.items() if key != "calls"}
            | {"tool_calls": [call for _, call in sorted(each["calls"].items())]}
            if "calls" in each
            else each
            for _, each in sorted(side.items())
        ]
        for side in sides.values()
    )
    return prompts, completions


def _tool(
    record: dict[str, Any], attributes: dict[str, Any], events: dict[str, dict[str, Any]]
) -> list[Said]:
    name = attributes.get("gen_ai.tool.name") or dumped(record.get("name")).removeprefix("execute_tool ")
    arguments = attributes.get(
        "gen_ai.tool.call.arguments", events.get("gen_ai.tool.message", {}).get("content")
    )
    result = attributes.get("gen_ai.tool.call.result", events.get("gen_ai.choice", {}).get("message"))
    call, error = (
        make_call(attributes.get("gen_ai.tool.call.id"), name, arguments),
        _error(record, attributes),
    )
    outcome = Said("tool", error or passages(result), call_id=call.id, name=call.name, has_failed=bool(error))
    return [Said("assistant", "", (call,)), outcome]


def _error(record: dict[str, Any], attributes: dict[str, Any]) -> str:
    status = record["status"] if isinstance(record.get("status"), dict) else {}
    has_failed = first_of(status, ("code", "status_code")) in (2, "STATUS_CODE_ERROR", "ERROR")
    if not has_failed and not attributes.get("error.type"):
        return ""
    return dumped(first_of(status, ("message", "description")) or attributes.get("error.type") or "it failed")
