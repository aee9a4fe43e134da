"""Authenticates and logs every request, and applies the CSRF check and the size limit."""

import hashlib
import hmac
import re
import secrets
from urllib.parse import parse_qs

from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trimwick.store.site.people import log_access
from trimwick.web.app.pages import COOKIE, Services, address_of, go_to, problem_page

MOST_REQUEST_BYTES = 256 * 1024
_OPEN = re.compile(r"/(login|health|openapi\.json|invite/.*|static/.*)")
_UNLOGGED = re.compile(r"/(health|alerts|desk/\w+/wait|static/.*|favicon\.ico)")
_LOGGED_IDS = re.compile(r"[AF]\d{1,9}(?:-[0-9A-F]{6})?")
_HEADERS = {
    b"content-security-policy": b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-opener-policy": b"same-origin",
}


class AccessMiddleware:
    """ASGI middleware that identifies the user, refuses bad requests, and sets the cookie and security headers."""

    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app, self._site, self._is_secure = app, services.site, services.url.startswith("https:")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, path = Request(scope, receive), scope["path"]
        state, given = request.state, request.cookies.get(COOKIE, "")
        # Before signing in, the cookie is only a random value for forms to prove that they know.
        state.token = given or secrets.token_urlsafe(32)
        state.csrf = hashlib.sha256(f"form {state.token}".encode(errors="replace")).hexdigest()
        state.person = self._site.people.signed_in(given) if given else None
        state.name = state.person and state.person.name

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers(request, given)]
                if not _UNLOGGED.fullmatch(path):
                    route, address = _described(scope), address_of(request)
                    log_access(self._site.database, state.name, route, message["status"], address)
            await send(message)

        outcome = await self._admit(request)
        if isinstance(outcome, Response):
            return await outcome(scope, receive, send_with_headers)
        unread = [{"type": "http.request", "body": outcome}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send_with_headers)

    async def _admit(self, request: Request) -> Response | bytes:
        """Returns the request's body, or the response that refuses it."""
        is_reading = request.method in ("GET", "HEAD")
        if not request.state.person and not _OPEN.fullmatch(request.scope["path"]):
            return (
                go_to("/login")
                if is_reading
                else problem_page(request, 401, "You are signed out. Sign in again.")
            )
        if is_reading:
            return b""
        body: bytes = b""
        while True:
            message = await request.receive()
            if len(body := body + bytes(message.get("body", b""))) > MOST_REQUEST_BYTES:
                return problem_page(
                    request, 413, f"That is over the limit of {MOST_REQUEST_BYTES >> 10} KiB. Shorten it."
                )
            if not message.get("more_body"):
                break
        fields = request.scope["state"].get("fields") or parse_qs(body.decode("latin-1"))
        proof = request.headers.get("x-csrf-token") or fields.get("csrf", [""])[0]
        is_ours = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
        if not (is_ours and hmac.compare_digest(proof.encode(errors="replace"), request.state.csrf.encode())):
            return problem_page(
                request, 403, "That form was out of date, or not from this site. Send it again from here."
            )
        return body

    def _headers(self, request: Request, given: str) -> list[tuple[bytes, bytes]]:
        is_static = request.scope["path"].startswith("/static/")
        headers = [*_HEADERS.items(), (b"cache-control", b"max-age=600" if is_static else b"no-store")]
        if self._is_secure:
            headers.append((b"strict-transport-security", b"max-age=31536000"))
        if request.state.token != given and not _UNLOGGED.fullmatch(request.scope["path"]):
            cookie = f"{COOKIE}={request.state.token}; Path=/; HttpOnly; SameSite=Lax{'; Secure' * self._is_secure}"
            headers.append((b"set-cookie", cookie.encode()))
        return headers


def _described(scope: Scope) -> str:
    """Describes a request for the log by its route, since the URL itself could hold a token or typed text."""
    path = getattr(scope.get("route"), "path", "(no page)")
    for name, value in scope.get("path_params", {}).items():
        path = path.replace(f"{{{name}}}", value) if _LOGGED_IDS.fullmatch(value) else path
    return f"{scope['method'][:8]} {path}"
