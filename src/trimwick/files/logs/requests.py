"""Reads a record that holds a conversation, or a request and its response, from OpenAI, Anthropic or ShareGPT."""

import re
from typing import Any

from trimwick.files.logs.messages import (
    is_messages,
    passages,
    read_input,
    read_messages,
    read_output,
    split_history,
)
from trimwick.files.logs.types import Exchange, Said, ShapeError
from trimwick.files.logs.unread import unread_fields, with_extras
from trimwick.files.logs.values import described, dumped, error_of, first_of, name_of, parsed, seconds

_MESSAGES = ("messages", "conversations", "conversation", "input_messages", "prompt", "input")
_REQUESTS = ("request", "request_body", "body", "params", "input")
_RESPONSES = ("response", "response_body", "completion", "output", "reply", "result")
_SESSIONS = (
    "conversation_id",
    "conversationId",
    "session_id",
    "sessionId",
    "thread_id",
    "chat_id",
    "session",
)
_USERS = ("user_id", "userId", "user", "safety_identifier", "end_user")
_TIMES = ("timestamp", "created_at", "createdAt", "created", "start_time", "startTime", "ts", "date", "time")
_CONTEXTS = ("context", "documents", "retrieved")
_REQUEST_IDS = ("chatcmpl", "msg_", "req_", "req-", "resp_")
_COLUMNS = frozenset(
    {"version", "list", "expect", "answer", "fact", "hint", "term", "family", "language", "group", "pair"}
    | {"expect_call", "refusal", "refused", "leaked", "correct", "helpfulness"}
)
_NOT_BARE = frozenset({*_RESPONSES, "choices", "error"})
_A_DAY = 86_400
_ERROR_FIELDS = frozenset({"error", "type", "status", "status_code", "request_id", "id", "headers"})
_OTHER_REPLIES = ("chosen", "rejected", "responses", "outputs", "assistant", "generation")
# What a record holds of its request and its circumstances. Any other text in it may have been shown.
_NOT_OUTPUT = frozenset(
    {*_MESSAGES, *_REQUESTS, *_SESSIONS, *_USERS, *_TIMES, *_CONTEXTS, *_COLUMNS - {"answer"}}
    | {
        "system",
        "system_prompt",
        "system_message",
        "system_instruction",
        "instructions",
        "history",
        "chat_history",
    }
    | {"tools", "functions", "tool_choice", "function_call", "response_format", "stop", "reasoning_effort"}
    | {"metadata", "headers", "request_headers", "method", "url", "endpoint", "error", "choices", "tags"}
    | {"level", "service", "env", "environment", "host", "region"}
)
_REPLY_NAME = re.compile(
    r"(assistant|bot|ai|model|llm|agent|final|generated)?_?(answer|reply|response|output|completion|result)?_?(text|message|content)?",
    re.IGNORECASE,
)


def is_request(record: dict[str, Any]) -> bool:
    """Whether the record has messages, at its top or in a request, or is a result of a batch."""
    if any(is_messages(record.get(name)) for name in _MESSAGES[:-2]):
        return True
    if "choices" in record and record.get("object") == "chat.completion":
        return True
    if "custom_id" in record and not record.keys().isdisjoint(("response", "result", "body", "params")):
        return True
    if record.keys().isdisjoint((*_RESPONSES, "error", "request")):
        return False  # Messages under `prompt` or `input` with no reply are a list of questions.
    request = _request(record)
    return any(is_messages(request.get(name)) for name in _MESSAGES) or "model" in request.keys() - record


def read_request(record: dict[str, Any], place: str) -> Exchange:
    if len(record) == 1 and "messages" in record:
        return _checked(Exchange(read_messages(parsed(record["messages"])), place, is_request=False))
    is_bare = "messages" in record and _NOT_BARE.isdisjoint(record)
    request = record if is_bare else _request(record)
    name = next((name for name in _MESSAGES if is_messages(request.get(name))), None)
    if name is None and (request is record and "messages" in record):
        name = "messages"
    asked = (
        read_messages(parsed(request[name])) if name else read_input(first_of(request, ("input", "prompt")))
    )
    response, error = (None, "") if is_bare else _response(record)
    others = _others(record, asked, response)
    is_open = not asked or asked[-1].role != "assistant"
    if response in (None, "") and is_open and (key := next(filter(_REPLY_NAME.fullmatch, others), None)):
        response = others.pop(key)
        record = {name: value for name, value in record.items() if name != key}
        request = record if is_bare or "messages" in record else request
    asked, answered = split_history(asked, read_output(response))
    if answered and not any(each.text or each.calls for each in answered) and _is_unknown(answered):
        raise ShapeError(f"its response is {described(response)}")
    if response is None and (other := next((each for each in _OTHER_REPLIES if record.get(each)), None)):
        raise ShapeError(f"it has `{other}` beside its messages, where a reply is read from `response`")
    if asked and len(answered) == 1 and asked[-1][:3] == answered[0][:3]:
        answered = with_extras(
            answered, asked.pop().extras
        )  # The app added the reply to the messages before it logged them.
    if extras := tuple((key, dumped(value)) for key, value in others.items()):
        if answered:
            answered = with_extras(answered, extras)
        elif any(each.role == "assistant" for each in asked):
            asked = with_extras(asked, extras)
        elif not error:
            raise ShapeError(f"it has `{extras[0][0]}` and no reply, which is read from `response`")
    body = response if isinstance(response, dict) else {}
    about: dict[str, Any] = {}
    for each in (record,) if is_bare else (body, request, record):
        if isinstance(metadata := each.get("metadata"), dict):
            about |= metadata
        about |= {key: value for key, value in each.items() if value is not None and value != ""}
    if isinstance(about.get("time"), int | float) and about["time"] < _A_DAY:
        del about["time"]  # How long it took.
    if context := first_of(about, _CONTEXTS):
        asked.append(Said("context", passages(context)))
    session = first_of(about, _SESSIONS)
    if not session and name != "conversation" and not isinstance(about.get("conversation"), list):
        session = about.get("conversation")
    if not session and not (
        asked and answered
    ):  # A batch has its requests and its results in separate records.
        session = record.get("custom_id")
    id_ = name_of(first_of(about, ("custom_id", "id", "request_id")))
    is_one = response is not None or request is not record or "request_id" in record
    exchange = Exchange(
        asked + answered,
        place,
        id_,
        name_of(session),
        name_of(first_of(about, _USERS)),
        seconds(first_of(about, _TIMES)),
        error,
        tuple((key, _cell(record[key])) for key in record if key in _COLUMNS and record[key] is not None),
        is_one or bool(error) or id_.startswith(_REQUEST_IDS),
    )
    return _checked(exchange)


def _others(record: dict[str, Any], asked: list[Said], response: Any) -> dict[str, Any]:
    """The text beside the response, in the record or in an envelope, that does not only repeat a message."""
    name = (
        None
        if "choices" in record
        else next((each for each in _RESPONSES if first_of(record, (each,)) is not None), None)
    )
    # Beside `expect`, `answer` is trimwick's column for the right answer.
    others = unread_fields(record, {*_NOT_OUTPUT, name or "", "answer" if "expect" in record else ""})
    if name and isinstance(envelope := record[name], dict) and envelope is not response:
        others |= unread_fields(envelope, ("body", "message", "headers", "error"))
    said = [each.text for each in asked if each.role == "user"] + [each.text for each in asked[-1:]]
    return {key: value for key, value in others.items() if value not in said}


def _checked(exchange: Exchange) -> Exchange:
    if not exchange.messages and not exchange.error:
        raise ShapeError("it has no message from a user or an assistant")
    return exchange


def _is_unknown(answered: list[Said]) -> bool:
    return any(name == "output" for each in answered for name, _ in each.extras)


def _cell(value: Any) -> str:
    return " | ".join(map(dumped, value)) if isinstance(value, list) else dumped(value)


def _request(record: dict[str, Any]) -> dict[str, Any]:
    for name in _REQUESTS if "messages" not in record else ():
        if isinstance(request := parsed(record.get(name)), dict):
            return body if isinstance(body := parsed(request.get("body")), dict) else request
    return record


def _response(record: dict[str, Any]) -> tuple[Any, str]:
    """The body of the response, out of any envelope, and the error if the request failed."""
    error = error_of(record.get("error"))
    if "choices" in record:
        return {"choices": record["choices"]}, error
    response = first_of(record, _RESPONSES)
    if response is None and record.keys() & {"response", "completion"} and not error:
        return "" if "" in (record.get("response"), record.get("completion")) else None, ""
    if (
        isinstance(body := parsed(response), dict) and body.keys() & {"choices", "role", "object", "error"}
    ) or is_messages(body):
        response = body
    if not isinstance(response, dict):
        return response, error
    status = first_of(response, ("status_code", "status"))
    if response.get("type") in ("canceled", "expired"):
        return None, f"the request is {response['type']}"
    if "body" in response or response.get("type") == "succeeded":
        response = parsed(first_of(response, ("body", "message")))
    if isinstance(response, dict):
        error = error or error_of(response.get("error"))
    if isinstance(status, int) and status >= 400:
        error = error or f"HTTP {status}"
    is_only_error = error and isinstance(response, dict) and response.keys() <= _ERROR_FIELDS
    return None if is_only_error else response, error
