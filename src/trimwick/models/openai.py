"""The `openai:` model."""

import re
from urllib.parse import SplitResult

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
