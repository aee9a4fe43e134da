"""The `openai:` and `azure:` models."""

import re
from urllib.parse import SplitResult, parse_qsl, quote, urlencode

from trimwick.config.setup import Setup
from trimwick.models.chat_completions import ChatCompletions
from trimwick.models.provider import Provider
from trimwick.models.responses import Responses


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
