"""Admits only the browser that opened the viewer's private link, and only requests from the viewer's own pages."""

import hmac
from urllib.parse import parse_qs, urlencode

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trimwick.web.results.common import Viewer
from trimwick.web.results.peers import is_of_another_account

MOST_REQUEST_BYTES = 2**20
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
_LOOPBACK = ("127.0.0.1", "localhost")


class LinkMiddleware:
    """ASGI middleware that turns the link's token into a cookie, refuses all else, and sets security headers."""

    def __init__(self, app: ASGIApp, viewer: Viewer) -> None:
        self._app, self._viewer = app, viewer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        outcome = await self._admit(Request(scope, receive))
        if isinstance(outcome, Response):
            return await outcome(scope, receive, send_with_headers)
        unread = [{"type": "http.request", "body": outcome}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send_with_headers)

    async def _admit(self, request: Request) -> Response | bytes:
        """Returns the request's body, or the response that answers in place of a route."""
        viewer, host = self._viewer, request.headers.get("host", "")
        # Any port will do, so that a tunnel works. Any other name is a site that points itself at this machine.
        if host.partition(":")[0] not in _LOOPBACK:
            return PlainTextResponse("The viewer answers only at 127.0.0.1 and localhost.", 403)
        # Browsers send the cookie to every port of the host, so another account's server can come by it.
        if is_of_another_account(request.scope["client"], request.scope["server"]):
            return PlainTextResponse("The viewer answers only the account that started it.", 403)
        is_reading = request.method in ("GET", "HEAD")
        if is_reading and _equal(request.query_params.get("token", ""), viewer.token):
            rest = urlencode([each for each in request.query_params.multi_items() if each[0] != "token"])
            response = RedirectResponse(f"/?{rest}".removesuffix("?"), 303)
            response.set_cookie(viewer.cookie, viewer.session, httponly=True, samesite="lax")
            return response
        if not _equal(request.cookies.get(viewer.cookie, ""), viewer.session):
            return PlainTextResponse(
                "Open the link that `trimwick view` printed. Each start makes a new one.", 403
            )
        # A page on another port of this machine is "same-site", and its requests carry the cookie.
        is_ours = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        is_ours &= request.headers.get("origin", f"http://{host}") == f"http://{host}"
        # The link can be clicked on another site's page, which gets nothing from the tab that it opens.
        is_entering = request.scope["path"] == "/" and request.headers.get("sec-fetch-dest") == "document"
        if not (is_ours or (is_reading and is_entering)):
            return PlainTextResponse("Other sites cannot use the viewer. Open it from the address bar.", 403)
        if is_reading:
            return b""
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MOST_REQUEST_BYTES:
                return PlainTextResponse("That is over the limit of 1 MiB. Go back and shorten it.", 413)
        proof = request.headers.get("x-csrf-token") or parse_qs(body.decode("latin-1")).get("csrf", [""])[0]
        if not _equal(proof, viewer.csrf):
            return PlainTextResponse("That form is out of date. Go back and reload its page.", 403)
        return body


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
