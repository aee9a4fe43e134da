"""Handles the address, API key, headers and transport of every model behind a URL."""

import asyncio
import re
import ssl
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import SplitResult, quote, urlsplit

from trimwick.config.credentials import Credentials, KeyRedactor
from trimwick.config.setup import Setup
from trimwick.core.errors import TrimwickError
from trimwick.core.failures import RequestFailed
from trimwick.core.protocols import Model
from trimwick.models.faults import ErrorClassifier
from trimwick.models.transport import Transport, proxy_for, stays_on_this_machine

PLACEHOLDER_URL = "http://YOUR-ENDPOINT/v1"
_KEY = re.compile(r"\{\{\s*key\s*\}\}")
_TRIES_WITH_A_NEW_KEY = 2


class _KeyInUse:
    """An API key, with the URL and the headers that carry it."""

    def __init__(self, key: str, url: str, headers: dict[str, str]) -> None:
        self.key, self.url, self.headers = key, url, headers
        self.renewal: asyncio.Task[str] | None = None
        """The task that fetches a new key. All requests that are rejected with this key while it runs share it."""


class Endpoint(Model):
    """The base class of models reached over HTTP. `own_settings` names the further settings that one accepts."""

    remote = True
    ignores_seed = True
    example_url = "http://127.0.0.1:8000/v1"

    def __init__(self, setup: Setup, *own_settings: str) -> None:
        setup.allow_only("base_url", "api_key_env", "api_key_command", "ca_file", "headers", *own_settings)
        self._setup, self._version = setup, setup.settings
        self._has_key = bool(self._version.api_key_env or self._version.api_key_command)
        self._url = self._address(self._base_url()).geturl()
        self._fields: dict[str, str] = {}
        """The version's name for each field of the request that it sets."""
        for name, value in (self._version.headers or {}).items():
            is_a_name = name.isascii() and name.replace("-", "_").isidentifier()
            if not (is_a_name and (name + value).isprintable()):
                problem = f"`{name}` has a line break or other stray character. Remove it."
                raise setup.error("headers", problem)
        self._places_key = bool(_KEY.search(str([self._version.headers, self._version.request, self._url])))
        if self._places_key and not self._has_key:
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

    @cached_property
    def _access(self) -> _KeyInUse:
        return self._access_with(self._setup.api_key())

    @cached_property
    def _redactor(self) -> KeyRedactor:
        credentials = Credentials.of(self._version, self._access.key, proxy_for(self._url) or "")
        return KeyRedactor(credentials, self._setup.protected)

    @cached_property
    def _errors(self) -> ErrorClassifier:
        return ErrorClassifier(self._setup, self._fields, self._redactor.error)

    @cached_property
    def _transport(self) -> Transport:
        tls = None
        if certificates := self._setup.certificates():
            tls = ssl.create_default_context()
            try:
                tls.load_verify_locations(cadata=certificates)
            except ssl.SSLError:
                raise self._setup.error(
                    "ca_file", "it holds no certificate. Name a file in PEM format."
                ) from None
        return Transport(self._access.url, self._version.timeout, tls, self._redactor.error)

    def _access_with(self, key: str) -> _KeyInUse:
        headers = {"Content-Type": "application/json"} | self._own_headers("" if self._places_key else key)
        written = {
            name: _KEY.sub(lambda _: key, value) for name, value in (self._version.headers or {}).items()
        }
        merged = {name.title(): value for name, value in (*headers.items(), *written.items())}
        return _KeyInUse(key, _KEY.sub(quote(key, safe=""), self._url), merged)

    async def _prepare_retry(
        self, error: RequestFailed, used: _KeyInUse, more_keys: Sequence[str] = ()
    ) -> None:
        """Redacts keys from a partial reply, and marks the error for a retry if a newer API key can be had."""
        if error.partial:
            error.partial = self._redactor.reply(error.partial, more_keys)
        if not (error.bad_key and self._has_key):
            return
        if used is self._access:
            renewal = used.renewal = used.renewal or asyncio.create_task(
                asyncio.to_thread(self._setup.api_key, renew=True)
            )
            try:
                key = await asyncio.shield(renewal)
            except TrimwickError as problem:
                error.args, error.unquoted = (f"{error} {problem}",), f"{error.unquoted} {problem}"
                return
            finally:
                used.renewal = None
            if used is self._access and key != used.key:
                self._redactor.add(key)
                self._access = self._access_with(key)
        if used is not self._access:
            error.retry, error.wait, error.spare_tries = True, 0, _TRIES_WITH_A_NEW_KEY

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
        if parts.username or parts.password:
            if self._has_key:
                setting = "api_key_env" if self._version.api_key_env else "api_key_command"
                raise self._setup.error("base_url", f"it has a login as well as `{setting}`. Keep one.")
            if "authorization" in map(str.lower, self._version.headers or ()):
                raise self._setup.error(
                    "base_url", "it has a login as well as an Authorization header. Keep one."
                )
        return parts
