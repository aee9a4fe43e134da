"""The `openai:` and `azure:` models."""

import re
from collections.abc import Sequence
from urllib.parse import SplitResult, parse_qsl, quote, urlencode

from trimwick.config.setup import Setup
from trimwick.core.failures import RequestFailed
from trimwick.core.types import Message, Reply, ToolSpec
from trimwick.models.chat_completions import ChatCompletions
from trimwick.models.provider import Provider
from trimwick.models.responses import Responses

_BUILD_OF_LLAMA_CPP = re.compile(r" b\d+-[\da-f]{7,}$")


class OpenAIModel(Provider):
    """A model at any endpoint that speaks one of OpenAI's APIs: Chat Completions or Responses."""

    def __init__(self, setup: Setup, *own_settings: str) -> None:
        version = setup.settings
        address = (version.base_url or "").strip()
        is_in_address = bool(re.match(r"[^?#]*[^/?#]/responses/*(?:[?#]|$)", address))
        if is_in_address and version.responses_api is False:
            raise setup.error("responses_api", "`base_url` ends in /responses. Remove one of the two.")
        self._is_responses = is_in_address or bool(version.responses_api)
        api = Responses() if self._is_responses else ChatCompletions()
        super().__init__(setup, api, "responses_api", *own_settings)
        self._shows_tools = False

    async def reply_with(self, tools: Sequence[ToolSpec], messages: Sequence[Message], seed: int) -> Reply:
        reply = await super().reply_with(tools, messages, seed)
        if tools and not self._shows_tools and _BUILD_OF_LLAMA_CPP.search(reply.served_by):
            await self._require_tools_in_prompt(tools)
            self._shows_tools = True
        return reply

    async def _require_tools_in_prompt(self, tools: Sequence[ToolSpec]) -> None:
        """llama.cpp silently drops tools that its template ignores, and a model with no tools breaks no rule."""
        access = self._access
        url = re.sub(r"(?:/v1)?/chat/completions(?=\?|$)", "/apply-template", access.url)
        plain = {"model": self._version.target, "messages": [{"role": "user", "content": "Hi"}]}
        prompts = []
        for request in (plain, plain | {"tools": [self._api.tool(each) for each in tools]}):
            try:
                body = (await self._transport.post(url, access.headers, request)).body
            except RequestFailed:  # After a stream, the server closes the connection without saying so.
                body = (await self._transport.post(url, access.headers, request)).body
            prompts.append(body.get("prompt") if isinstance(body, dict) else None)
        if prompts[0] and prompts[0] == prompts[1]:
            raise RequestFailed(
                "the server's chat template leaves the tools out of the prompt. Start llama-server with --jinja "
                "and a --chat-template-file that has tools.",
                fatal=True,
            )

    def _address(self, base: SplitResult) -> SplitResult:
        root = base.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
        return base._replace(path=f"{root}/responses" if self._is_responses else f"{root}/chat/completions")


class AzureModel(OpenAIModel):
    """A deployment on Azure OpenAI: OpenAI's format, at another address and with another header for the key."""

    example_url = "https://MY-RESOURCE.openai.azure.com"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, "api_version")

    def _address(self, base: SplitResult) -> SplitResult:
        query = dict(parse_qsl(base.query))
        if self._version.api_version:
            query["api-version"] = self._version.api_version
        path = base.path.rstrip("/")
        if "/openai/" not in path:  # Otherwise it is the whole address, as the portal gives it.
            is_dated = query.get("api-version", "v1") not in ("v1", "preview")
            route = f"deployments/{quote(self._version.target, safe='')}" if is_dated else "v1"
            path = f"{path.removesuffix('/openai')}/openai/{route}"
        if self._is_responses:  # This API takes the deployment in the request.
            path = re.sub("/openai/deployments/.*", "/openai", path)
        return super()._address(base._replace(path=path, query=urlencode(query)))

    def _own_headers(self, key: str) -> dict[str, str]:
        return {"api-key": key} if key else {}
