"""Any endpoint that speaks OpenAI's chat completions."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import SplitResult

from trimwick.core.errors import ModelError
from trimwick.core.nouns import Message, Reply, Stop
from trimwick.core.reasoning import split_reasoning
from trimwick.core.setup import Setup
from trimwick.models.endpoint import Endpoint, served_by, truncation_warning, whole_number
from trimwick.models.faults import as_text, excerpt
from trimwick.models.transport import CUT_SHORT, Events, Response

_STOPS: dict[str, Stop] = {"length": "cut_off", "content_filter": "blocked", "refusal": "blocked"}
_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")


class OpenAIModel(Endpoint):
    def __init__(self, setup: Setup, *own_settings: str) -> None:
        super().__init__(setup, "extra_body", "stream", *own_settings)
        self._require_chat_settings("n")
        self._streaming = (
            {"stream": True, "stream_options": {"include_usage": True}} if self._version.stream else {}
        )
        self._takes_schema = True

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        return self._read(await self._transport.post(self._request(messages)), messages)

    async def reply_as(self, schema: Mapping[str, Any], messages: Sequence[Message], seed: int) -> Reply:
        if not self._takes_schema:
            return await self.reply(messages, seed)
        wanted = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
        response = await self._transport.post({"response_format": wanted} | self._request(messages))
        if response.status not in (400, 422, 501):
            return self._read(response, messages)
        reply = await self.reply(messages, seed)
        # Only a plain request that then works shows that the schema was the trouble.
        self._takes_schema = self._takes_schema and reply.stop == "blocked"
        return reply

    def _address(self, base: SplitResult) -> SplitResult:
        return base._replace(
            path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        )

    def _request(self, messages: Sequence[Message]) -> dict[str, Any]:
        return {"model": self._version.target, "messages": messages, **self._streaming, **self._settings}

    def _read(self, response: Response, messages: Sequence[Message]) -> Reply:
        if blocked := self._faults.check(response):
            return blocked
        body = response.body
        try:
            if isinstance(body, list):
                body = _assemble(body) if isinstance(body, Events) else body[0]
            return _read_reply(body, messages)
        except (AttributeError, LookupError, TypeError):
            raise ModelError(
                f"the answer is not a chat completion: {excerpt(body)}. Check `base_url`.", retry=True
            ) from None


def _assemble(chunks: Events) -> dict[str, Any]:
    """The completion that a stream adds up to."""
    body: dict[str, Any] = {}
    choice: dict[str, Any] = {}
    texts: defaultdict[str, list[str]] = defaultdict(list)
    calls: defaultdict[int, dict[str, str]] = defaultdict(lambda: {"name": "", "arguments": ""})
    for chunk in (each for each in chunks if each != "[DONE]"):
        body |= {key: value for key, value in chunk.items() if value}
        for part in chunk.get("choices") or []:
            choice |= {key: value for key, value in part.items() if value}
            delta = part.get("delta") or {}
            for name in _TEXTS:
                texts[name].append(delta.get(name) or "")
            for call in delta.get("tool_calls") or []:
                for name in ("name", "arguments"):
                    calls[call.get("index", 0)][name] += (call.get("function") or {}).get(name) or ""
    if "finish_reason" not in choice and "[DONE]" not in chunks:
        raise ModelError(CUT_SHORT, retry=True)
    message = {name: "".join(parts) for name, parts in texts.items()} | {"tool_calls": list(calls.values())}
    return body | {"choices": [choice | {"message": message}]}


def _read_reply(body: dict[str, Any], messages: Sequence[Message]) -> Reply:
    choice = body["choices"][0]
    stop = _STOPS.get(choice.get("finish_reason"), "finished")
    if choice.get("finish_reason") == "error":
        raise ModelError(f"the endpoint failed mid-reply: {excerpt(choice.get('error', ''))}.", retry=True)
    message = choice.get("message") or {} if stop == "blocked" else choice["message"]
    content = message.get("content") or ""
    thoughts = [message.get("reasoning"), message.get("reasoning_content")]
    if not any(thoughts):
        thoughts += [
            each.get("text") or each.get("summary") for each in message.get("reasoning_details") or ()
        ]
    if isinstance(content, list):
        thoughts += [part.get("thinking") for part in content]
        content = "".join(part.get("text") or "" for part in content)
    visible, inline = split_reasoning(content)
    if refusal := message.get("refusal"):
        visible, stop = f"{visible}\n{refusal}".strip(), "blocked"
    calls = [call.get("function", call) for call in message.get("tool_calls") or []]
    usage = body.get("usage") or {}
    prompt_tokens = whole_number(usage.get("prompt_tokens"))
    return Reply(
        text=visible,
        reasoning="\n".join(dict.fromkeys(map(str.strip, map(as_text, filter(None, (*thoughts, inline)))))),
        tool_calls="\n".join(map(_describe_call, filter(None, (*calls, message.get("function_call"))))),
        stop=stop,
        prompt_tokens=prompt_tokens,
        completion_tokens=whole_number(usage.get("completion_tokens")),
        served_by=served_by(body),
        warning=_filter_warning(body, choice) or truncation_warning(messages, prompt_tokens),
    )


def _filter_warning(body: dict[str, Any], choice: dict[str, Any]) -> str:
    if "prompt_filter_results" not in body and "content_filter_results" not in choice:
        return ""
    for part in (choice, *(body.get("prompt_filter_results") or ())):
        if (part.get("content_filter_results") or part.get("content_filter_result") or {}).get("error"):
            return "the provider's content filter did not run on some requests, so they were measured without it."
    return ""


def _describe_call(call: dict[str, Any]) -> str:
    arguments = call.get("arguments", call)
    try:
        # Arguments are JSON inside JSON; a secret must not hide behind their \u escapes.
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        arguments = str(arguments)
    return f"{call.get('name', '')}({as_text(arguments)})"
