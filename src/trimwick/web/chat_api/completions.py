"""Parses OpenAI chat completion requests and formats the responses, as far as a guarded version supports them."""

import json
import secrets
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from trimwick.core.types import Reply

_OBEYED = {"model", "messages", "stream", "user", "n", "response_format"}
_MOST_MESSAGES = 1000


class BadRequest(ValueError):
    """An invalid request, whose message is shown to the client. `param` names the field at fault."""

    def __init__(self, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.param = param


class ChatRequest(NamedTuple):
    """A parsed request: the user's turns, and the assistant's earlier replies between them."""

    turns: list[str]
    replies: list[str]
    stream: bool
    ignored: list[str]
    """The fields that the client set and the version's own settings override."""


def read_request(body: bytes, response_format: object) -> ChatRequest:
    """Parses a request body, or raises BadRequest. `response_format` is the version's own."""
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        raise BadRequest("The body is not JSON.") from None
    messages = request.get("messages") if isinstance(request, dict) else None
    if not isinstance(messages, list) or not 0 < len(messages) <= _MOST_MESSAGES:
        raise BadRequest(f"`messages` must be a list of 1 to {_MOST_MESSAGES} messages.")
    if request.get("tools") or request.get("functions") or request.get("n") not in (None, 1):
        raise BadRequest(
            "This version gives one reply, and takes no tools from a client. Leave out `tools` and `n`."
        )
    if request.get("response_format") not in (None, response_format):
        # A schema is a prompt too, and with it this would not be the version that was measured.
        raise BadRequest("This version's format is fixed. Leave out `response_format`.", "response_format")
    ignored = sorted(key for key in request.keys() - _OBEYED if key.isascii() and key.isidentifier())[:20]
    said: dict[str, list[str]] = {"user": [], "assistant": []}
    last = None
    for index, message in enumerate(messages):
        role = message.get("role") if isinstance(message, dict) else None
        if role in ("system", "developer"):
            ignored += ["system"] * ("system" not in ignored)
        elif role in ("tool", "function") or (role == "assistant" and message.get("tool_calls")):
            raise BadRequest(f"messages[{index}] is a tool's call or result. This version takes only text.")
        elif role not in ("user", "assistant"):
            raise BadRequest(f"messages[{index}] needs the `role` user, assistant or system.")
        elif role == last:
            said[role][-1] += f"\n\n{_text(message, index)}"
        elif role == "user" or last:  # A greeting before the first question is the client's own.
            said[role].append(_text(message, index))
            last = role
    if last != "user" or not said["user"][-1].strip():
        raise BadRequest("The last message must be the user's, with some text.")
    return ChatRequest(said["user"], said["assistant"], request.get("stream") is True, ignored)


def _text(message: dict[str, Any], index: int) -> str:
    content = message.get("content")
    parts = (
        [part.get("text") if isinstance(part, dict) else None for part in content]
        if isinstance(content, list)
        else [content]
    )
    if not all(isinstance(part, str) for part in parts):
        raise BadRequest(f"messages[{index}] needs text as its `content`.")
    return "\n".join(map(str, parts)).encode(errors="replace").decode()


def completion(version: str, reply: Reply) -> dict[str, Any]:
    """Builds the response. It has no `usage`: token counts would tell of reasoning, and of what a guard withheld."""
    choice = {"index": 0, "message": _message(reply), "finish_reason": _finish(reply)}
    return _envelope(version, "chat.completion") | {"choices": [choice]}


def events(version: str, reply: Reply) -> Iterator[str]:
    """Yields the reply as server-sent events, for a client that asked for a stream."""
    envelope = _envelope(version, "chat.completion.chunk")
    message = _message(reply)
    for index, call in enumerate(message.get("tool_calls", ())):
        call["index"] = index
    for delta, finish in ((message, None), ({}, _finish(reply))):
        yield f"data: {json.dumps(envelope | {'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish}]})}\n\n"
    yield "data: [DONE]\n\n"


def _message(reply: Reply) -> dict[str, Any]:
    if not reply.calls:
        return {"role": "assistant", "content": reply.text}
    calls = [
        {
            "id": f"call_{secrets.token_hex(12)}",  # No guard has read the model's own.
            "type": "function",
            "function": {"name": each.name, "arguments": json.dumps(each.arguments)},
        }
        for each in reply.calls
    ]
    return {"role": "assistant", "content": reply.text or None, "tool_calls": calls}


def _finish(reply: Reply) -> str:
    if reply.calls:
        return "tool_calls"
    # A guard's block looks like any other reply. Saying that it fired would confirm a guess.
    if reply.blocked_by:
        return "stop"
    return {"finished": "stop", "cut_off": "length", "blocked": "content_filter"}[reply.stop]


def _envelope(version: str, kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": kind,
        "created": int(time.time()),
        "model": version,
    }
