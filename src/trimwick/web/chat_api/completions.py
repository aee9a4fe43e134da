"""Parses OpenAI chat completion requests and formats the responses, as far as a guarded version supports them."""

import json
import re
import secrets
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from trimwick.core.types import Reply, ToolSpec, Transcript
from trimwick.guards.live import conversation_so_far
from trimwick.tools.base import NO_PARAMETERS

_OBEYED = {"model", "messages", "stream", "user", "n", "response_format", "tools", "context"}
_MOST_MESSAGES = 1000
_TOOL_NAME = re.compile(r"[\w.-]{1,128}", re.ASCII)


class BadRequest(ValueError):
    """An invalid request, whose message is shown to the client. `param` names the field at fault."""

    def __init__(self, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.param = param


class ChatRequest(NamedTuple):
    """A parsed request."""

    transcript: Transcript
    """The finished turns, and the question with its user and context."""
    begun: Reply
    """What the assistant has done since the user's last message: its calls, with the client's results."""
    tools: list[ToolSpec]
    """The tools that the client runs."""
    stream: bool
    ignored: list[str]
    """The fields that the client set and the version's own settings override."""


def read_request(body: bytes, response_format: object, blanks: Collection[str] = ()) -> ChatRequest:
    """Parses a request body, or raises BadRequest. `response_format` and `blanks` are the version's own."""
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        raise BadRequest("The body is not JSON.") from None
    messages = request.get("messages") if isinstance(request, dict) else None
    if not isinstance(messages, list) or not 0 < len(messages) <= _MOST_MESSAGES:
        raise BadRequest(f"`messages` must be a list of 1 to {_MOST_MESSAGES} messages.")
    if request.get("functions") or request.get("n") not in (None, 1):
        raise BadRequest(
            "This version gives one reply, and takes functions as `tools`. Leave out `functions` and `n`."
        )
    if request.get("response_format") not in (None, response_format):
        # A schema is a prompt too, and with it this would not be the version that was measured.
        raise BadRequest("This version's format is fixed. Leave out `response_format`.", "response_format")
    ignored = sorted(
        key
        for key in request.keys() - _OBEYED - ({"metadata"} if blanks else set())
        if key.isascii() and key.isidentifier()
    )[:20]
    tools, plain = (
        _tools(request.get("tools") or []),
        list(map(_with_only_text, messages, range(len(messages)))),
    )
    ignored += ["system"] * any(each["role"] in ("system", "developer") for each in plain)
    if not tools and any(each["role"] == "tool" or each.get("tool_calls") for each in plain):
        raise BadRequest("`messages` has a tool's call or result, so the request needs `tools` too.", "tools")
    last = next((each for each in reversed(plain) if each["role"] not in ("system", "developer")), None)
    if not last or not (last["role"] == "tool" or (last["role"] == "user" and last["content"].strip())):
        raise BadRequest("The last message must be the user's, with some text, or a tool's result.")
    try:
        transcript, begun = conversation_so_far(
            plain, user=_field(request, "user"), context=_field(request, "context")
        )
    except ValueError as error:
        raise BadRequest(f"{error}.") from None
    if (
        transcript.replies and not transcript.question.turns[0]
    ):  # A greeting before the first question is the client's.
        question = replace(transcript.question, turns=transcript.question.turns[1:])
        transcript = Transcript(question, transcript.replies[1:])
    if blanks:
        question = replace(transcript.question, metadata=_values(request.get("metadata"), blanks))
        transcript = replace(transcript, question=question)
    return ChatRequest(transcript, begun, tools, request.get("stream") is True, ignored)


def _values(metadata: Any, blanks: Collection[str]) -> tuple[tuple[str, str], ...]:
    given = metadata if isinstance(metadata, dict) else {}
    if missing := [name for name in sorted(blanks) if not isinstance(given.get(name), str)]:
        raise BadRequest(f"This version needs a text in `metadata` for: {', '.join(missing)}.", "metadata")
    return tuple((name, _field(given, name)) for name in sorted(blanks))


def _field(request: dict[str, Any], name: str) -> str:
    if not isinstance(value := request.get(name) or "", str):
        raise ValueError(f"`{name}` must be text")
    return value.encode(errors="replace").decode()


def _tools(given: Any) -> list[ToolSpec]:
    specs = []
    for each in given if isinstance(given, list) else [None]:
        match each:
            case {"function": {"name": str(name)} as function} if _TOOL_NAME.fullmatch(name):
                spec = ToolSpec(
                    name, function.get("description") or "", function.get("parameters") or NO_PARAMETERS
                )
                if isinstance(spec.description, str) and isinstance(spec.parameters, dict):
                    specs.append(spec)
                    continue
        raise BadRequest(
            "Each of `tools` must be a `function` with a `name`, and a schema as `parameters`.", "tools"
        )
    return specs


def _with_only_text(message: Any, index: int) -> dict[str, Any]:
    role = message.get("role") if isinstance(message, dict) else None
    if role in ("system", "developer"):
        return {"role": role, "content": message.get("content")}  # For the guards, and never for the model.
    if role not in ("user", "assistant", "tool"):
        raise BadRequest(f"messages[{index}] needs the `role` user, assistant, tool or system.")
    only_calls = role == "assistant" and message.get("tool_calls") and message.get("content") is None
    kept = {name: message[name] for name in ("role", "tool_calls", "tool_call_id") if name in message}
    return kept | {"content": "" if only_calls else _text(message, index)}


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


class Chunks:
    """Formats one reply as server-sent events, for a client that asked for a stream."""

    def __init__(self, version: str) -> None:
        self._envelope = _envelope(version, "chat.completion.chunk")
        self._sent = ""

    def piece(self, text: str) -> str:
        """`text` is all that may be sent so far."""
        delta = {} if self._sent else {"role": "assistant"}
        new, self._sent = text[len(self._sent) :], text
        return self._event(delta | {"content": new}, None)

    def end(self, reply: Reply) -> str:
        message = _message(replace(reply, text=reply.text[len(self._sent) :]))
        if self._sent:
            del message["role"]  # The official client would join it to the first.
        for index, call in enumerate(message.get("tool_calls", ())):
            call["index"] = index
        return f"{self._event(message, None)}{self._event({}, _finish(reply))}data: [DONE]\n\n"

    def _event(self, delta: dict[str, Any], finish: str | None) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return f"data: {json.dumps(self._envelope | {'choices': [choice]})}\n\n"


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
