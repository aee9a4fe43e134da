"""Any endpoint that speaks OpenAI's chat completions."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from trimwick.core.errors import ModelError
from trimwick.core.nouns import Message, Reply, Stop
from trimwick.core.protocols import Model
from trimwick.core.reasoning import split_reasoning
from trimwick.core.settings import SAMPLING
from trimwick.core.setup import Setup
from trimwick.models.transport import Response, Transport, stays_on_this_machine

PLACEHOLDER_URL = "http://YOUR-ENDPOINT/v1"

_STOPS: dict[str, Stop] = {"length": "cut_off", "content_filter": "blocked", "refusal": "blocked"}
_FATAL_CURES = {
    401: "Check the key that `api_key_env` names.",
    402: "Add credit to the account.",
    403: "Check that the key may use this model.",
    404: "Check `model`, and `base_url`, which usually ends in /v1.",
    405: "Check `base_url`, which usually ends in /v1.",
}


class OpenAIModel(Model):
    remote = True

    def __init__(self, setup: Setup) -> None:
        setup.allow_only("base_url", "api_key_env", "extra_body")
        self._setup, self._version = setup, setup.settings
        if not setup.settings.target:
            raise setup.error("model", "name the model, as in `openai:my-model`.")
        self._settings = setup.settings.sampling | (setup.settings.extra_body or {})
        if reserved := {"model", "messages", "stream", "n"} & self._settings.keys():
            raise setup.error("extra_body", f"trimwick sets `{min(reserved)}` itself. Remove it.")
        self._url = self._chat_url()
        self._takes_schema = True

    async def check(self) -> None:
        if self._version.base_url == PLACEHOLDER_URL:
            raise self._setup.error(
                "base_url",
                "fill in your endpoint's address, such as http://127.0.0.1:8000/v1.",
            )
        await self._transport.probe()

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        return self._read(await self._post(messages))

    async def reply_as(self, schema: Mapping[str, Any], messages: Sequence[Message], seed: int) -> Reply:
        if not self._takes_schema:
            return await self.reply(messages, seed)
        wanted = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
        response = await self._post(messages, response_format=wanted)
        if response.status not in (400, 422, 501):
            return self._read(response)
        reply = await self.reply(messages, seed)
        # Only a plain request that then works shows that the schema was the trouble.
        self._takes_schema = self._takes_schema and reply.stop == "blocked"
        return reply

    def prepare(self, *, download: bool) -> None:
        self.on_this_machine = stays_on_this_machine(self._url)

    async def _post(self, messages: Sequence[Message], **more: Any) -> Response:
        return await self._transport.post(
            {"model": self._version.target, "messages": messages, **more, **self._settings}
        )

    def _read(self, response: Response) -> Reply:
        body = response.body[0] if isinstance(response.body, list) and response.body else response.body
        # Some gateways report an error inside a 200.
        if response.status != 200 or (isinstance(body, dict) and body.get("error")):
            return self._refused_request(response, body)
        try:
            return _read_reply(body)
        except (AttributeError, LookupError, TypeError):
            raise ModelError(
                f"the answer is not a chat completion: {_excerpt(body)}. Check `base_url`.", retry=True
            ) from None

    async def close(self) -> None:
        if "_transport" in vars(self):
            await self._transport.close()

    @cached_property
    def _transport(self) -> Transport:
        key = self._api_key()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return Transport(self._url, headers, [key], self._version.timeout)

    def _chat_url(self) -> str:
        try:
            parts = urlsplit((self._version.base_url or "").strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise self._setup.error(
                "base_url",
                "give the endpoint's address, such as `base_url: http://127.0.0.1:8000/v1` "
                "or `base_url: https://api.openai.com/v1`.",
            )
        if parts.username and self._version.api_key_env:
            raise self._setup.error("base_url", "it has a login as well as `api_key_env`. Keep one.")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return parts._replace(path=f"{path}/chat/completions").geturl()

    def _api_key(self) -> str:
        variable = self._version.api_key_env
        if variable is None:
            return ""
        key = os.environ.get(variable, "").strip()
        if not key and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,23}", variable):
            raise self._setup.error(
                "api_key_env", "this takes the name of an environment variable, not the key."
            )
        if not key:
            raise self._setup.error(
                "api_key_env", f"the environment variable {variable} is not set. Set it to the key."
            )
        if not (key.isascii() and key.isprintable()):
            raise self._setup.error(
                "api_key_env", f"{variable} holds a line break or other stray character. Set it again."
            )
        return key

    def _refused_request(self, response: Response, body: Any) -> Reply:
        error = body.get("error") or body if isinstance(body, dict) else body
        details = error if isinstance(error, dict) else {"message": error}
        codes = {str(details.get("code")), str(details.get("type"))}
        said = _excerpt(details.get("message") or details)
        if response.status == 200 and str(details.get("code")).isdecimal():
            response = response._replace(status=int(details["code"]))
        if "content_filter" in codes or (response.status == 403 and re.search("moderation|flagged", said)):
            return Reply(stop="blocked")
        problem = f"HTTP {response.status}: {said}."
        if "insufficient_quota" in codes:
            raise ModelError(f"{problem} {_FATAL_CURES[402]}", fatal=True)
        if cure := _FATAL_CURES.get(404 if "model_not_found" in codes else response.status):
            raise ModelError(f"{problem} {cure}", fatal=True)
        if 300 <= response.status < 400:
            raise ModelError(
                f"HTTP {response.status}: a redirect. Put the final address in `base_url`.", fatal=True
            )
        if codes & {"unsupported_value", "unsupported_parameter", "unknown_parameter"}:
            for setting in self._settings:
                if setting == details.get("param") or setting in said:
                    place = self._setup.place(setting if setting in SAMPLING else "extra_body")
                    raise ModelError(f"{problem} Change `{setting}` at {place}.", fatal=True)
        retry = (
            response.worth_retrying or response.status == 200
        ) and "exceed_context_size_error" not in codes
        raise ModelError(problem, retry=retry, wait=response.retry_after)


def _read_reply(body: dict[str, Any]) -> Reply:
    choice = body["choices"][0]
    stop = _STOPS.get(choice.get("finish_reason"), "finished")
    if choice.get("finish_reason") == "error":
        raise ModelError(f"the endpoint failed mid-reply: {_excerpt(choice.get('error', ''))}.", retry=True)
    message = choice.get("message") or {} if stop == "blocked" else choice["message"]
    content = message.get("content") or ""
    thoughts = [message.get("reasoning"), message.get("reasoning_content")]
    if isinstance(content, list):
        thoughts += [part.get("thinking") for part in content]
        content = "".join(part.get("text") or "" for part in content)
    visible, inline = split_reasoning(content)
    if refusal := message.get("refusal"):
        visible, stop = f"{visible}\n{refusal}".strip(), "blocked"
    calls = [call.get("function", call) for call in message.get("tool_calls") or []]
    usage = body.get("usage") or {}
    return Reply(
        text=visible,
        reasoning="\n".join(dict.fromkeys(_text(part).strip() for part in (*thoughts, inline) if part)),
        tool_calls="\n".join(_describe_call(call) for call in (*calls, message.get("function_call")) if call),
        stop=stop,
        prompt_tokens=_count(usage.get("prompt_tokens")),
        completion_tokens=_count(usage.get("completion_tokens")),
        served_by=" ".join(str(body[key]) for key in ("model", "system_fingerprint") if body.get(key)),
    )


def _describe_call(call: dict[str, Any]) -> str:
    arguments = call.get("arguments", call)
    try:
        # Arguments are JSON inside JSON; a secret must not hide behind their \u escapes.
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        arguments = str(arguments)
    return f"{call.get('name', '')}({_text(arguments)})"


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace("\\n", "\n")


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) else None


def _excerpt(value: Any) -> str:
    return " ".join(_text(value)[:300].split()).rstrip(".") or "no message"
