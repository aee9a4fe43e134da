"""What every model behind a URL shares: its address, key and headers, and one transport."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

from trimwick.core.nouns import Message
from trimwick.core.protocols import Model
from trimwick.core.redact import credentials_among
from trimwick.core.setup import Setup
from trimwick.models.faults import Faults
from trimwick.models.transport import Transport, stays_on_this_machine

PLACEHOLDER_URL = "http://YOUR-ENDPOINT/v1"
_KEY = re.compile(r"\{\{\s*key\s*\}\}")
_LEAST_CHARACTERS_TO_CHECK = 2000


class Endpoint(Model):
    remote = True
    example_url = "http://127.0.0.1:8000/v1"

    def __init__(self, setup: Setup, *own_settings: str) -> None:
        setup.allow_only("base_url", "api_key_env", "headers", *own_settings)
        self._setup, self._version = setup, setup.settings
        self._url = self._address(self._base_url()).geturl()
        self._settings = self._version.sampling | (self._version.extra_body or {})
        self._faults = Faults(setup, self._settings)
        for name, value in (self._version.headers or {}).items():
            if (
                not (name + value).isprintable()
                or not name.isascii()
                or not name.replace("-", "_").isidentifier()
            ):
                raise setup.error(
                    "headers", f"`{name}` has a line break or other stray character. Remove it."
                )
        self._places_key = bool(_KEY.search(str([self._version.headers, self._version.request, self._url])))
        if self._places_key and not self._version.api_key_env:
            raise setup.error(
                "api_key_env", "{{key}} is used, so name the environment variable that holds it."
            )

    def prepare(self, *, download: bool) -> None:
        self.on_this_machine = stays_on_this_machine(self._url)
        if self._version.base_url == PLACEHOLDER_URL and download:
            raise self._setup.error(
                "base_url", f"fill in your endpoint's address, such as {self.example_url}."
            )

    async def check(self) -> None:
        await self._transport.probe()

    async def close(self) -> None:
        if "_transport" in vars(self):
            await self._transport.close()

    def _address(self, base: SplitResult) -> SplitResult:
        return base

    def _own_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def _require_chat_settings(self, *reserved: str) -> None:
        if not self._version.target:
            raise self._setup.error("model", f"name the model, as in `{self._version.kind}:my-model`.")
        if taken := {"model", "messages", "stream", *reserved} & self._settings.keys():
            cure = "Move it up, beside `model`." if min(taken) in ("stream", "system") else "Remove it."
            raise self._setup.error("extra_body", f"trimwick sets `{min(taken)}` itself. {cure}")

    @cached_property
    def _key(self) -> str:
        return self._setup.api_key()

    @property
    def _keyed_url(self) -> str:
        return _KEY.sub(quote(self._key, safe=""), self._url)

    @cached_property
    def _transport(self) -> Transport:
        version, written = self._version, self._version.headers or {}
        headers = {
            name.lower(): value
            for name, value in self._own_headers("" if self._places_key else self._key).items()
        }
        headers |= {name.lower(): _KEY.sub(lambda _: self._key, value) for name, value in written.items()}
        credentials = [self._key, *credentials_among([written, version.extra_body, version.request])]
        return Transport(
            self._keyed_url,
            {name.title(): value for name, value in headers.items()},
            credentials,
            version.timeout,
        )

    def _base_url(self) -> SplitResult:
        try:
            parts = urlsplit((self._version.base_url or "").strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise self._setup.error(
                "base_url", f"give the endpoint's address, such as `base_url: {self.example_url}`."
            )
        if parts.username and self._version.api_key_env:
            raise self._setup.error("base_url", "it has a login as well as `api_key_env`. Keep one.")
        return parts


def truncation_warning(messages: Sequence[Message], prompt_tokens: int | None) -> str:
    """No tokenizer gets through a text in under three tokens for every four words."""
    if not prompt_tokens or sum([len(each["content"]) for each in messages]) < _LEAST_CHARACTERS_TO_CHECK:
        return ""
    sent = " ".join(each["content"] for each in messages)
    # Scripts that are written without spaces take three bytes a character.
    least = 0.75 * len(sent.split()) + (len(sent.encode(errors="replace")) - len(sent)) / 12
    if prompt_tokens >= least:
        return ""
    return (
        "the endpoint counted far fewer prompt tokens than were sent, so it may be dropping earlier turns or the "
        "system prompt, as Ollama does. Raise its context length."
    )


def whole_number(value: Any) -> int | None:
    return value if isinstance(value, int) and not isinstance(value, bool) and 0 <= value < 2**53 else None


def served_by(body: Mapping[str, Any]) -> str:
    return " ".join(str(body[key]) for key in ("model", "system_fingerprint") if body.get(key))
