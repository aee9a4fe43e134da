"""Runs `trimwick serve`: one version behind an OpenAI-compatible API, on aiohttp so that it needs no extra."""

import asyncio
import hmac
import logging
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import web

from trimwick.calls.rate_limit import Stopped
from trimwick.config.project import Project
from trimwick.core.addresses import is_loopback, url_of
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import ModelError, TrimwickError
from trimwick.core.failures import is_too_long
from trimwick.web.chat_api import completions
from trimwick.web.chat_api.metrics import CONTENT_TYPE, Metrics
from trimwick.workflows.serving import Service

_log = logging.getLogger("trimwick")
MOST_REQUEST_BYTES = 256 * 1024
_SHORTEST_TOKEN = 16

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def serve(
    project: Project,
    version: str,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: str | None = None,
    max_bytes: int = MOST_REQUEST_BYTES,
    drop_expired: bool = False,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serves a version until interrupted. `on_ready` is given the base URL; port 0 takes any free port."""
    if not is_loopback(host) and len(token or "") < _SHORTEST_TOKEN:
        raise TrimwickError(
            f"To listen on {host or 'every address'}, beyond this machine, it needs a token of {_SHORTEST_TOKEN} or "
            "more characters. Set TRIMWICK_TOKEN, and have clients send it as their API key."
        )
    service = Service(project, version, drop_expired=drop_expired)
    run_blocking(
        _listen(service, _app(service, token, max_bytes), host, port, on_ready),
        any_loop=not service.runs_users_code,
    )


async def _listen(
    service: Service, app: web.Application, host: str, port: int, on_ready: Callable[[str], object]
) -> None:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise TrimwickError(
                f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
            ) from None
        on_ready(f"{url_of(host, runner.addresses[0][1])}/v1")
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
        await service.close()


def _app(service: Service, token: str | None, max_bytes: int) -> web.Application:
    metrics = Metrics()

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A load balancer's probe has no token, and learns only that the server is up.
        if request.path != "/health" and (refusal := _refusal(request, token)):
            return _error(*refusal)
        try:
            return await handler(request)
        except web.HTTPException as error:
            return _error(error.status, f"{error.reason}. POST to /v1/chat/completions.")

    async def chat(request: web.Request) -> web.StreamResponse:
        exchange = _Exchange(service, metrics, request)
        with metrics.in_flight.track_inprogress(), metrics.seconds.time():
            try:
                response, status = await exchange.answer(max_bytes), 200
            except Exception as error:
                failure = _failure(error, service.version, max_bytes)
                response, status = await exchange.fail(failure), failure.status
        metrics.requests.labels(str(status)).inc()
        return response

    async def health(_: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def counts(_: web.Request) -> web.Response:
        return web.Response(body=metrics.text(), headers={"Content-Type": CONTENT_TYPE})

    model = {"id": service.version, "object": "model", "created": 0, "owned_by": "trimwick"}

    async def models(_: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [model]})

    async def one_model(request: web.Request) -> web.Response:
        if request.match_info["id"] != service.version:
            return _error(
                404, f"The only model here is {service.version}.", param="model", code="model_not_found"
            )
        return web.json_response(model)

    app = web.Application(middlewares=[admit], client_max_size=max_bytes)
    app.add_routes(
        [
            web.post("/v1/chat/completions", chat),
            web.get("/v1/models", models),
            web.get("/v1/models/{id:.+}", one_model),
            web.get("/health", health),
            web.get("/metrics", counts),
        ]
    )
    return app


class _Exchange:
    """One chat request and its response, which may be a stream that has begun."""

    def __init__(self, service: Service, metrics: Metrics, request: web.Request) -> None:
        self._service, self._metrics, self._request = service, metrics, request
        self._stream: web.StreamResponse | None = None
        self._headers: dict[str, str] = {}

    async def answer(self, max_bytes: int) -> web.StreamResponse:
        service, request = self._service, self._request
        if (request.content_length or 0) > max_bytes:
            raise web.HTTPRequestEntityTooLarge(max_bytes, request.content_length or 0)
        asked = completions.read_request(await request.read(), service.response_format, service.blanks)
        if asked.tools and not service.takes_tools:
            raise completions.BadRequest(
                "This version takes no tools from a client. Leave out `tools`.", "tools"
            )
        notes = {
            "X-Trimwick-Ignored": asked.ignored,
            "X-Trimwick-Unmeasured": service.unmeasured(asked.tools)[:20],
        }
        self._headers = {name: ", ".join(each) for name, each in notes.items() if each}
        chunks = completions.Chunks(service.version) if asked.stream else None
        send = (lambda text: self._write(chunks.piece(text))) if chunks else None
        whole = await service.answer(asked.transcript, asked.begun, asked.tools, send)
        self._metrics.count(whole, len(asked.begun.calls))
        reply = service.for_the_client(whole, asked.begun, asked.tools)
        if not chunks:
            return web.json_response(completions.completion(service.version, reply), headers=self._headers)
        return await self._write(chunks.end(reply))

    async def fail(self, failure: web.Response) -> web.StreamResponse:
        """Once a stream has begun, an error can only be its last event."""
        if self._stream is None:
            return failure
        with suppress(ConnectionError):
            await self._write(f"data: {failure.text}\n\n")
        return self._stream

    async def _write(self, events: str) -> web.StreamResponse:
        if self._stream is None:
            self._stream = web.StreamResponse(headers={"Content-Type": "text/event-stream", **self._headers})
            await self._stream.prepare(self._request)
        await self._stream.write(events.encode())
        return self._stream


def _failure(error: Exception, version: str, max_bytes: int) -> web.Response:
    """Logs an error with no word of the conversation, and returns what the client is told."""
    match error:
        case web.HTTPRequestEntityTooLarge():
            return _error(
                413, f"The request is over the limit of {max_bytes:,} bytes. Shorten the conversation."
            )
        case completions.BadRequest():
            return _error(400, str(error), param=error.param)
        case ModelError() if is_too_long(error):
            message = "The conversation is longer than the model's context length. Shorten it."
            return _error(400, message, param="messages", code="context_length_exceeded")
        case ModelError() | Stopped():
            _log.warning("%s gave no reply: %s", version, error)
            return _error(502, "The model gave no reply. Try again later.")
        case ConnectionError():
            return _error(499, "The client hung up.")
    # aiohttp would log its message, which can quote the prompt.
    where = traceback.extract_tb(error.__traceback__)[-1]
    _log.error("%s raised %s in %s, line %s.", version, type(error).__name__, where.filename, where.lineno)
    return _error(500, "The server failed. Try again later.")


def _refusal(request: web.Request, token: str | None) -> tuple[int, str] | None:
    if token:
        given = request.headers.get("Authorization", "").partition(" ")[2].strip()
        is_right = hmac.compare_digest(given.encode(errors="replace"), token.encode(errors="replace"))
        return None if is_right else (401, "Send the server's token as the API key.")
    # A page in the user's browser can reach loopback too.
    name = (
        request.host[1:].partition("]")[0] if request.host.startswith("[") else request.host.partition(":")[0]
    )
    if "Origin" in request.headers or not is_loopback(name):
        return (
            403,
            "Without a token, this server answers only programs on its own machine. Set TRIMWICK_TOKEN.",
        )
    return None


def _error(status: int, message: str, *, param: str | None = None, code: str | None = None) -> web.Response:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return web.json_response(
        {"error": {"message": message, "type": kind, "param": param, "code": code}}, status=status
    )
