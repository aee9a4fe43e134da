"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult

from trimwick.core.errors import ModelError
from trimwick.core.nouns import Message, Reply, Stop
from trimwick.core.reasoning import split_reasoning
from trimwick.core.setup import Setup
from trimwick.models.endpoint import Endpoint, served_by, whole_number
from trimwick.models.faults import as_text, excerpt
from trimwick.models.transport import CUT_SHORT, Events

# Neither is in a version's identity unless it is named, so neither can ever change.
API_VERSION = "2023-06-01"
MAX_TOKENS = 4096

_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
    "refusal": "blocked",
}
_PROMPT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_THINKING = ("thinking", "redacted_thinking")


class AnthropicModel(Endpoint):
    example_url = "https://api.anthropic.com"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, "extra_body", "stream", "api_version")
        self._require_chat_settings("system")

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        request = {"model": self._version.target, "max_tokens": MAX_TOKENS, **self._settings}
        # An empty turn is refused. Without it, the two questions around it are read as one turn.
        request["messages"] = [
            _turn(each) for each in messages if each["role"] != "system" and each["content"].strip()
        ]
        if system := "\n\n".join(each["content"] for each in messages if each["role"] == "system"):
            request["system"] = system
        if self._version.stream:
            request["stream"] = True
        response = await self._transport.post(request)
        try:
            body = response.body
            return self._faults.check(response) or _read_reply(
                _assemble(body) if isinstance(body, Events) else body
            )
        except (AttributeError, LookupError, TypeError):
            raise ModelError(
                f"the answer is not a message: {excerpt(body)}. Check `base_url`.", retry=True
            ) from None

    def _address(self, base: SplitResult) -> SplitResult:
        root = base.path.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        return base._replace(path=f"{root}/v1/messages")

    def _own_headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": self._version.api_version or API_VERSION} | (
            {"x-api-key": key} if key else {}
        )


def _turn(message: Message) -> dict[str, Any]:
    blocks = json.loads(message.get("state", "[]"))
    # Where a guard replaced the reply, the model must see what the user saw.
    is_as_given = blocks and _read_reply({"content": blocks}).text == message["content"]
    return {"role": message["role"], "content": blocks if is_as_given else message["content"]}


def _assemble(events: Events) -> dict[str, Any]:
    """The message that a stream adds up to."""
    message: dict[str, Any] = {"usage": {}}
    blocks: dict[int, dict[str, Any]] = {}
    for event in events:
        if event["type"] == "message_start":
            message |= event["message"]
        elif event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for name in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                block[name] = block.get(name, "") + event["delta"][name]
        elif event["type"] == "message_delta":
            message |= event["delta"] | {"usage": message["usage"] | event.get("usage", {})}
    if not message.get("stop_reason"):
        raise ModelError(CUT_SHORT, retry=True)
    for block in (each for each in blocks.values() if each.get("partial_json")):
        block["input"] = block["partial_json"]
        with suppress(ValueError, RecursionError):
            block["input"] = json.loads(block["input"])
    return message | {"content": list(blocks.values())}


def _read_reply(body: dict[str, Any]) -> Reply:
    blocks, usage = body["content"], body.get("usage") or {}
    visible, inline = split_reasoning("".join(block["text"] for block in blocks if block["type"] == "text"))
    thoughts = [block["thinking"] for block in blocks if block["type"] == "thinking"]
    # A tool call cannot go back without its result.
    returned = [block for block in blocks if block["type"] in _THINKING or block.get("text")]
    counts = [count for name in _PROMPT_COUNTS if (count := whole_number(usage.get(name))) is not None]
    return Reply(
        text=visible,
        reasoning="\n".join(filter(None, (*thoughts, inline))),
        tool_calls="\n".join(
            f"{each.get('name', '')}({as_text(each['input'])})" for each in blocks if "input" in each
        ),
        stop=_STOPS.get(body.get("stop_reason", ""), "finished"),
        prompt_tokens=sum(counts) if counts else None,
        completion_tokens=whole_number(usage.get("output_tokens")),
        served_by=served_by(body),
        state=json.dumps(returned) if any(block["type"] in _THINKING for block in blocks) else "",
    )
