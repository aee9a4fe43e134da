"""JSON over HTTP for every remote model: one attempt, bounded in time and size, with no key in any error."""

import asyncio
import ipaddress
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from trimwick.core import quickjson
from trimwick.core.errors import ModelError
from trimwick.core.redact import credentials_in, public_url, redact, spellings

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 16 * 2**20
MAX_STREAM_BYTES = 64 * 2**20
"""A stream spends a hundred bytes or more on each token."""
CUT_SHORT = "the stream ended before the reply did."
_CONNECT_SECONDS = 10
_STREAMS = ("text/event-stream", "application/x-ndjson")


class Events(list[Any]):
    """A streamed answer: each event's data, parsed if it is JSON."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = list(texts)
        super().__init__(map(_parse, self.texts))


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Any
    """Parsed JSON, Events, or else the text."""
    text: str

    @property
    def worth_retrying(self) -> bool:
        advice = self.headers.get("x-should-retry")
        return advice == "true" if advice else self.status in (408, 409, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        for header, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
            try:
                return max(0.0, float(self.headers[header]) / scale)
            except (KeyError, ValueError):
                continue
        try:
            return max(0.0, parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time())
        except (KeyError, ValueError):
            return None


class Transport:
    def __init__(self, url: str, headers: Mapping[str, str], keys: Sequence[str], timeout: float) -> None:
        self._url = url
        self._headers = {"Content-Type": "application/json", **headers}
        self._timeout = timeout
        self._proxy = _proxy_for(url)
        self._credentials = spellings([*keys, *credentials_in(url), *credentials_in(self._proxy or "")])
        self._session: aiohttp.ClientSession | None = None

    async def probe(self) -> None:
        """Connect and hang up, which costs nothing and shows a wrong address."""
        parts = urlsplit(self._proxy or self._url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                _, writer = await asyncio.open_connection(parts.hostname, port)
        except (OSError, UnicodeError) as error:
            raise self._unreachable(error) from None
        writer.close()

    async def post(self, payload: Any, url: str | None = None) -> Response:
        """`url` is for another path on the same host."""
        import aiohttp

        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(total=None),
                # A shared cookie would let one conversation see another.
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        try:
            # A redirect would carry the secret to an address that the project never named.
            async with (
                asyncio.timeout(self._timeout),
                self._session.post(
                    url or self._url,
                    data=quickjson.dumps(payload),
                    # Not on the session, whose headers aiohttp also sends to a proxy, in the clear.
                    headers=self._headers,
                    proxy=self._proxy,
                    allow_redirects=False,
                ) as response,
            ):
                is_stream = response.headers.get("Content-Type", "").startswith(_STREAMS)
                data = await _read(response, MAX_STREAM_BYTES if is_stream else MAX_REPLY_BYTES)
            text = redact(_decode(data, response), self._credentials)
            return Response(
                response.status, response.headers, _events(text) if is_stream else _parse(text), text
            )
        except TimeoutError:
            raise ModelError(
                f"timed out after {self._timeout:g} s. If the model is slow, raise `timeout`.", retry=True
            ) from None
        except aiohttp.ClientSSLError as error:
            raise ModelError(f"TLS failed: {self._safe(error)}. Check `base_url`.", fatal=True) from None
        except aiohttp.ClientConnectorError as error:
            raise self._unreachable(error.os_error) from None
        except aiohttp.ClientError as error:
            raise ModelError(f"the connection broke: {self._safe(error)}.", retry=True) from None

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None

    def _safe(self, error: Exception) -> str:
        return redact(str(error), self._credentials)

    def _unreachable(self, error: Exception) -> ModelError:
        refused = isinstance(error, ConnectionRefusedError) or "Connect call failed" in str(error)
        cause = "connection refused" if refused else self._safe(error) or "no answer"
        through = " through the proxy" if self._proxy else ""
        return ModelError(
            f"cannot connect to {redact(public_url(self._url), self._credentials)}{through} ({cause}). "
            "Start the server, or correct `base_url`.",
            retry=True,
            fatal=True,
        )


async def _read(response: "aiohttp.ClientResponse", limit: int) -> bytes:
    if response.content.is_eof() and response.content.total_bytes <= limit:  # It came with its headers.
        return response.content.read_nowait()
    chunks, size = [], 0
    while chunk := await response.content.readany():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise ModelError(f"the reply ran past the limit of {limit >> 20} MiB. Set `max_tokens`.")
    return b"".join(chunks)


def _decode(data: bytes, response: "aiohttp.ClientResponse") -> str:
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        with suppress(LookupError):
            return data.decode(response.charset or "utf-8", errors="replace")
        return data.decode(errors="replace")


def _parse(text: str) -> Any:
    try:
        return quickjson.loads(text)
    except (ValueError, RecursionError):
        return text


def _events(text: str) -> Events:
    text = re.sub("\r\n?", "\n", text)
    if text.lstrip().startswith("{"):
        return Events(line for line in text.split("\n") if line.strip())
    blocks = (re.findall("^data: ?(.*)", block, re.MULTILINE) for block in text.split("\n\n"))
    return Events("\n".join(lines) for lines in blocks if lines)


def stays_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        loopback = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
    return loopback and _proxy_for(url) is None


def _proxy_for(url: str) -> str | None:
    """Looked up once: aiohttp's `trust_env` would do it again, in a thread, for every request."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
