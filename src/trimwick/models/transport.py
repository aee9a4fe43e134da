"""Posts JSON for every remote model: one attempt, bounded in time and size, with no key in any error."""

import asyncio
import ipaddress
import re
import ssl
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from trimwick.core import quickjson
from trimwick.core.failures import RequestFailed
from trimwick.models.streams import Events, parse

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 16 * 2**20
MAX_STREAM_BYTES = 64 * 2**20
"""A stream spends a hundred bytes or more on each token."""
_KEPT_OF_AN_ENDLESS_REPLY = 2**20
_CONNECT_SECONDS = 10
_STREAMS = ("text/event-stream", "application/x-ndjson")
_ADDRESS = re.compile(r"\b[a-z][a-z0-9]*://[^\s'\"]+")

OnChunk = Callable[[bytes], Awaitable[None]]


class Response(NamedTuple):
    """An HTTP response, as far as it came."""

    status: int
    headers: Mapping[str, str]
    body: Any
    """Parsed JSON, Events, or else the text."""
    text: str
    broke_off: RequestFailed | None = None
    """Why the rest of the body did not come, if it did not."""

    @property
    def worth_retrying(self) -> bool:
        advice = self.headers.get("x-should-retry")
        return advice == "true" if advice else self.status in (408, 409, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        for header, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
            with suppress(KeyError, ValueError):
                return max(0.0, float(self.headers[header]) / scale)
        with suppress(KeyError, ValueError):
            return max(0.0, parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time())
        return None


class Transport:
    """An HTTP client for the host of `url`. `hide` removes credentials from a text."""

    def __init__(
        self, url: str, timeout: float, tls: ssl.SSLContext | None, hide: Callable[[str], str]
    ) -> None:
        self._url, self._timeout, self._tls, self._hide = url, timeout, tls, hide
        self._proxy = proxy_for(url)
        self._session: aiohttp.ClientSession | None = None

    async def probe(self) -> None:
        """Connect and hang up, which costs nothing and shows a wrong address."""
        parts = urlsplit(self._proxy or self._url)
        try:
            port = parts.port or (443 if parts.scheme == "https" else 80)
            async with asyncio.timeout(_CONNECT_SECONDS):
                _, writer = await asyncio.open_connection(parts.hostname, port)
        except (OSError, ValueError) as error:
            raise self._unreachable(error) from None
        writer.close()

    async def post(
        self, url: str, headers: Mapping[str, str], payload: Any, on_chunk: OnChunk | None = None
    ) -> Response:
        """Posts the payload. Raises if no response began; one that broke off is returned as far as it came.

        `on_chunk` gets the bytes of a successful stream as they arrive.
        """
        session = self._session or self._open()
        response: aiohttp.ClientResponse | None = None
        chunks: list[bytes] = []
        failure = None
        try:
            # A redirect would carry the secret to an address that the project never named.
            async with (
                asyncio.timeout(self._timeout),
                session.post(
                    url,
                    data=self._body(quickjson.dumps(payload)),
                    # Not on the session, whose headers aiohttp also sends to a proxy, in the clear.
                    headers=headers,
                    proxy=self._proxy,
                    allow_redirects=False,
                ) as response,
            ):
                kind = response.headers.get("Content-Type", "")
                limit = MAX_STREAM_BYTES if kind.startswith(_STREAMS) else MAX_REPLY_BYTES
                is_live = response.status == 200 and kind.startswith(_STREAMS)
                await _read(response, limit, chunks, on_chunk if is_live else None)
        except Exception as error:
            failure = error if isinstance(error, RequestFailed) else self._explain(error)
            if response is None:
                raise failure from None
            # Once the connection has failed, aiohttp offers no way to read what it still holds.
            chunks += getattr(response.content, "_buffer", ())
            if failure is error:  # It ran past the limit.
                chunks = [b"".join(chunks)[:_KEPT_OF_AN_ENDLESS_REPLY]]
        text = _decode(b"".join(chunks), response)
        body = Events(text, as_lines="ndjson" in kind) if kind.startswith(_STREAMS) else parse(text)
        return Response(response.status, response.headers, body, text, failure)

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None

    def _open(self) -> "aiohttp.ClientSession":
        import aiohttp

        # Given bare bytes, aiohttp looks up this class for each request.
        self._body = partial(aiohttp.BytesPayload, content_type="application/json")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls or True),
            timeout=aiohttp.ClientTimeout(total=None),
            # A shared cookie would let one conversation see another.
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._session

    def _explain(self, error: Exception) -> RequestFailed:
        """Converts a connection error to RequestFailed, and raises any other error again."""
        import aiohttp

        match error:
            case TimeoutError():
                return RequestFailed(
                    f"timed out after {self._timeout:g} s. If the model is slow, raise `timeout`.",
                    retry=True,
                    cause="hung",
                )
            case aiohttp.ClientConnectorCertificateError():
                cause = self._safe(getattr(error.certificate_error, "verify_message", "")).rstrip(".")
                cure = (
                    "If a private authority signed it, name that authority's certificate in `ca_file`."
                    if re.search("issuer|self.signed|first certificate", cause)
                    else "Check `base_url`, and the server's certificate."
                )
                return RequestFailed(f"the certificate is not trusted ({cause}). {cure}", fatal=True)
            case aiohttp.ClientSSLError():
                return RequestFailed(
                    f"TLS failed: {self._safe(error.os_error)}. Check `base_url`.", fatal=True
                )
            case aiohttp.ClientConnectorError():
                return self._unreachable(error.os_error)
            case aiohttp.ClientHttpProxyError():
                return RequestFailed(
                    f"the proxy refused to connect, with HTTP {error.status}. Check `https_proxy` and its login, or "
                    "add the host to `no_proxy`.",
                    retry=error.status not in (403, 407),
                    fatal=True,
                )
            case aiohttp.InvalidURL():
                return RequestFailed(
                    "the address is not valid. Check `base_url`, and any proxy's.", fatal=True
                )
            case aiohttp.ClientError():
                # A malformed answer is quoted in it.
                said = error.message if isinstance(error, aiohttp.ClientResponseError) else error
                return RequestFailed(
                    f"the connection broke: {self._safe(said)}.",
                    unquoted=f"the connection broke ({type(error).__name__}).",
                    cause="unreachable",
                    retry=True,
                )
        raise error

    def _safe(self, said: object) -> str:
        return self._hide(_ADDRESS.sub(lambda url: _without_login_or_query(url[0]), str(said)))

    def _unreachable(self, error: Exception) -> RequestFailed:
        refused = isinstance(error, ConnectionRefusedError) or "Connect call failed" in str(error)
        cause = "connection refused" if refused else self._safe(error) or "no answer"
        through = " through the proxy" if self._proxy else ""
        return RequestFailed(
            f"cannot connect to {self._safe(self._url)}{through} ({cause}). Start the server, or correct `base_url`.",
            cause="unreachable",
            retry=True,
            fatal=True,
        )


def _without_login_or_query(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", url.partition("?")[0], count=1)


async def _read(
    response: "aiohttp.ClientResponse", limit: int, chunks: list[bytes], on_chunk: OnChunk | None
) -> None:
    """Reads the body into `chunks`, so that the caller has what came before any failure."""
    if response.content.is_eof() and response.content.total_bytes <= limit:  # It came with its headers.
        chunks.append(response.content.read_nowait())
        return
    size = 0
    while chunk := await response.content.readany():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise RequestFailed(f"the reply ran past the limit of {limit >> 20} MiB. Set `max_tokens`.")
        if on_chunk:
            await on_chunk(chunk)


def _decode(data: bytes, response: "aiohttp.ClientResponse") -> str:
    """Decode a response as UTF-8, which servers often mislabel, or else in the charset that it declares."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        with suppress(LookupError):
            return data.decode(response.charset or "utf-8", errors="replace")
        return data.decode(errors="replace")


def stays_on_this_machine(url: str) -> bool:
    """Whether requests to this URL go to loopback, with no proxy."""
    host = urlsplit(url).hostname or ""
    try:
        loopback = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
    return loopback and proxy_for(url) is None


def proxy_for(url: str) -> str | None:
    """Returns the URL's proxy, if any. aiohttp's `trust_env` would look it up in a thread for every request."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
