"""Recognises an endpoint that speaks OpenAI's, Azure's or Anthropic's API, and finds its model's name."""

import re
from typing import Any
from urllib.parse import urlsplit

from trimwick.core.wording import shortened
from trimwick.models.anthropic import API_VERSION, MAX_TOKENS
from trimwick.workflows.init_client import GREETING, Client, is_answered
from trimwick.workflows.init_credentials import CONVERSATION, KEY, NAMES_A_CONVERSATION, Target
from trimwick.workflows.init_request import MESSAGES, Json, leaves, name_of, system_prompt_in

_OWN_HEADER = {
    "openai": ("authorization", f"Bearer {KEY}"),
    "azure": ("api-key", KEY),
    "anthropic": ("x-api-key", KEY),
}
_ROUTES = ("/chat/completions", "/responses", "/v1/messages")
_MARKS = {"/chat/completions": '"choices"', "/responses": '"output"', "/v1/messages": '"content"'}
_OF_THE_SAMPLE = {"model", "messages", "input", "system", "instructions", "stream", "stream_options", "store"}
_OF_THE_SAMPLE |= {"previous_response_id", "conversation"}
_SAMPLING = ("temperature", "top_p", "max_tokens")


async def as_provider(client: Client, model: str | None) -> Json | None:
    """Returns a version's settings, or None if the app is no such endpoint."""
    target, body = client.target, client.target.body or {}
    parts = urlsplit(target.url)
    path, host = parts.path.rstrip("/"), parts.hostname or ""
    deployment = re.search("/openai/deployments/([^/]+)", path)
    kind = "azure" if deployment or host.endswith(".azure.com") else "openai"
    if path.endswith("/v1/messages") or host == "api.anthropic.com":
        kind = "anthropic"
    route = next((each for each in _ROUTES if path.endswith(each)), "")
    is_a_root = not path or path.endswith(("/v1", "/openai")) or deployment
    if not (route or (is_a_root and not body)) or _needs_a_template(target):
        return None
    if body and not (body.keys() & {"messages", "input"} and (body.get("model") or deployment)):
        return None
    root = path.removesuffix(route) if route else path or ("/openai/v1" if kind == "azure" else "/v1")
    if kind == "anthropic":
        root, route = root.removesuffix("/v1"), "/v1/messages"
    route = route or "/chat/completions"
    before, (header, value) = dict(target.headers), _OWN_HEADER[kind]
    if target.key_variable and KEY not in f"{target.url}{target.headers}":
        target.headers[header] = value
    if kind == "anthropic":
        target.headers.setdefault("anthropic-version", API_VERSION)
    model = model or body.get("model") or (deployment and deployment[1])
    listing = parts._replace(path=f"{root}{'/v1' * (kind == 'anthropic')}/models").geturl()
    model = model or await _only_model(client, listing)
    extra = {name: value for name, value in body.items() if name not in _OF_THE_SAMPLE}
    request = {"model": model or "default", "input" if route == "/responses" else "messages": MESSAGES}
    request |= (
        {"max_tokens": MAX_TOKENS}
        if kind == "anthropic"
        else {"store": False}
        if route == "/responses"
        else {}
    )
    streams = {"stream": True} if body.get("stream") else {}
    url = parts._replace(path=root + route).geturl()
    exchange = await client.ask(request | extra | streams, GREETING, url=url)
    response = exchange.response
    if not (is_answered(exchange) and _MARKS[route] in response.text):
        if path and not body:
            client.require_access(response)
        if not model and response.status != 200 and "model" in response.text:
            raise client.failure(
                f"The endpoint answered {client.complaint(response)}. Name the model with --model."
            )
        target.headers = before
        return None
    served = next((part.get("model") for part in exchange.parts if isinstance(part, dict)), None)
    headers = dict(target.headers)
    if headers.get(header) == value and str([target.url, headers]).count(KEY) == 1:
        del headers[header]  # The provider puts the key there.
    prompts = [
        text
        for name in ("system", "instructions")
        for place, text in leaves(body.get(name))
        if name_of(place) in ("", "text")
    ]
    return {
        "model": f"{kind}:{model or served or 'default'}",
        "base_url": url,
        "api_version": headers.pop("anthropic-version", None),
        "headers": headers,
        "system": "\n\n".join(filter(None, [*prompts, system_prompt_in(body)])),
        **{name: extra.pop(name, None) for name in _SAMPLING},
        **streams,
        "extra_body": extra,
    }


def _needs_a_template(target: Target) -> bool:
    """Only an `http` version can put a key in the body, or give each conversation its own id and cookies."""
    return (
        "cookie" in target.headers
        or CONVERSATION in f"{target.url}{target.headers}"
        or any(
            value == KEY or NAMES_A_CONVERSATION.fullmatch(name_of(place))
            for place, value in leaves(target.body)
        )
    )


async def _only_model(client: Client, url: str) -> str | None:
    listing: Any = await client.get(url)
    models = listing.get("data") if isinstance(listing, dict) else None
    names = (
        [str(each["id"]) for each in models if isinstance(each, dict) and "id" in each]
        if isinstance(models, list)
        else []
    )
    if len(names) > 1:
        raise client.failure(
            f"The endpoint has several models. Name one with --model: {shortened(client.safe(', '.join(names)), 300)}"
        )
    return names[0] if names else None
