"""Writes tool calls and their results as Chat Completions messages, with the reasoning that servers want back.

Gemini refuses a call without its thought signature, OpenRouter needs `reasoning_details`, and DeepSeek needs
`reasoning_content`. Each is returned only to a server that sent it.
"""

import json
from collections.abc import Sequence

from trimwick.core.types import Message
from trimwick.models.history import arguments_of, valid_name
from trimwick.models.provider import Json

_RETURNED = ("reasoning_content", "reasoning_details", "extra_content")
_IN_PIECES = ("text", "summary")


def turn_of(message: Message) -> Json:
    if "call" in message:
        return {"role": "tool", "tool_call_id": message["call"].id, "content": message["content"]}
    if not message.get("calls"):
        return {"role": message["role"], "content": message["content"]}
    kept: Json = json.loads(message.get("state") or "{}")
    signatures = kept.pop("signatures", {})
    calls: list[Json] = []
    for call in message["calls"]:
        function = {"name": valid_name(call.name), "arguments": arguments_of(call)}
        calls.append({"id": call.id, "type": "function", "function": function})
        if call.id in signatures:
            calls[-1]["extra_content"] = signatures[call.id]
    if signatures:  # The first call must have one, also if the call that brought it had no id or was dropped.
        calls[0].setdefault("extra_content", next(iter(signatures.values())))
    return kept | {"role": "assistant", "content": message["content"] or None, "tool_calls": calls}


def state_of(body: Json, events: Sequence[Json]) -> str:
    """Returns what has to go back with the calls of this response, as JSON."""
    message = body["choices"][0]["message"]
    kept = {name: message[name] for name in _RETURNED if message.get(name)}
    if events and (details := _streamed_details(events)):
        kept["reasoning_details"] = details
    for call in message.get("tool_calls") or ():
        if call and call.get("extra_content"):
            kept.setdefault("signatures", {}).setdefault(str(call.get("id") or ""), call["extra_content"])
    return json.dumps(kept) if kept else ""


def _streamed_details(events: Sequence[Json]) -> list[Json]:
    details: list[Json] = []
    for choice in (choice for event in events for choice in event.get("choices") or ()):
        for piece in (choice.get("delta") or {}).get("reasoning_details") or ():
            last = details[-1] if details else None
            if (
                not last
                or "data" in piece
                or any(last.get(key) != piece.get(key) for key in ("type", "index"))
            ):
                details.append(dict(piece))
                continue
            for name, value in piece.items():
                if value:
                    last[name] = (last.get(name) or "") + value if name in _IN_PIECES else value
    return details
