"""The `azure:` model."""

import re
from urllib.parse import SplitResult, parse_qsl, quote, urlencode

from trimwick.config.setup import Setup
from trimwick.models.openai import OpenAIModel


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
