"""Makes every form happen once, end in a redirect, and come back filled in if it is refused.

Routes do nothing for this: they redirect, return a page or raise. A post with no stamp is a script's, and gets the
route's own status and page.

A page's own script can send a form with the header `x-fragment`. A route may then answer with a part of the page that
it names in `location`. Any other answer is a 204 with the `location` to go to, since a script cannot read a redirect.
"""

import asyncio
import hashlib
import logging
import re
import time
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trimwick.store.site.database import SiteDatabase
from trimwick.web.app.form_markup import STAMP, Typed, refilled, refusal_in, stamped
from trimwick.web.app.form_memory import Kept, KeptPages, SentForms
from trimwick.web.app.pages import COOKIE

_log = logging.getLogger("trimwick")
_UNSENT, _FRAGMENT = "_unsent", "x-fragment"
_KEPT = re.compile(r"(?:^|&)kept=(\w*)")
_MOST_BYTES_READ, _MOST_REMEMBERED, _SECONDS_OF_A_DOUBLE_CLICK = 2**21, 2000, 3
_REPEATED = "That was already sent, so it was not done a second time."
_FAILED = "The server could not finish that. Its log says why. What you typed is kept."
_SIGNED_OUT = "Your sign-in has ended. Sign in again, and you will be back at your form, with what you typed."
_SIGNED_IN = "This was not sent, because your sign-in had ended. Send it again."


@dataclass
class _Answer:
    """A whole response, held back so that it can be changed."""

    status: int = 500
    headers: MutableHeaders = field(default_factory=MutableHeaders)
    body: bytes = b""
    at: float = field(default_factory=time.monotonic)

    @property
    def is_a_page(self) -> bool:
        is_html = self.headers.get("content-type", "").startswith("text/html")
        return is_html and "content-disposition" not in self.headers

    @property
    def is_a_fragment(self) -> bool:
        return self.status == 200 and "location" in self.headers

    def take(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, self.headers = message["status"], MutableHeaders(raw=list(message["headers"]))
        else:
            self.body += message.get("body", b"")

    def redirected(self, to: str) -> "_Answer":
        headers = self.headers.mutablecopy()
        headers["location"] = to
        return _Answer(303, headers)

    async def send_to(self, send: Send) -> None:
        if self.status == 204:
            del self.headers["content-length"]
        else:
            self.headers["content-length"] = str(len(self.body))
        await send({"type": "http.response.start", "status": self.status, "headers": self.headers.raw})
        await send({"type": "http.response.body", "body": self.body})


class FormMiddleware:
    """ASGI middleware, outside the access checks, that stamps each page's forms and handles their posts."""

    def __init__(self, app: ASGIApp, url: str = "", database: SiteDatabase | None = None) -> None:
        """`url` is the public address. Without a database, a restart forgets which forms were sent."""
        self._app, self._host = app, urlsplit(url).netloc
        self._kept, self._sent = KeptPages(), SentForms(database) if database else set[str]()
        self._running: dict[str, asyncio.Task[_Answer]] = {}
        self._done: OrderedDict[str, _Answer] = OrderedDict()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] not in ("GET", "POST"):
            return await self._app(scope, receive, send)
        scope.setdefault("state", {})
        if scope["method"] == "GET":
            return await self._show(scope, receive, send)
        request, body = Request(scope), b""
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            if not message.get("more_body") or len(body) > _MOST_BYTES_READ:
                break
        is_encoded = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
        fields = _fields(body.decode(errors="replace")) if is_encoded else {}
        unsent = [typed for each in fields.pop(_UNSENT, ()) if (typed := Typed.of(_fields(each)))]
        if (typed := Typed.of(fields)) and len(body) <= _MOST_BYTES_READ:
            stamp = fields.pop(STAMP)
            body = urlencode(fields, doseq=True).encode()
        else:
            stamp = []
        if not (typed and self._is_from_a_page(request)):
            return await self._app(scope, _giving(body, receive), send)
        wants_a_fragment = _FRAGMENT in request.headers
        scope["state"].update(fields=fields, wants_a_fragment=wants_a_fragment)
        # The body has the token that is tied to the cookie, so nobody else's form has this digest.
        what = repr((scope["path"], scope["query_string"], stamp, body))
        digest = hashlib.sha256(what.encode()).hexdigest()
        if not (answer := self._repeated(digest, scope, typed)):
            if digest not in self._running:
                doing = self._carry_out(digest, scope, _giving(body, receive), typed, unsent)
                self._running[digest] = asyncio.create_task(doing)
                self._running[digest].add_done_callback(lambda _: self._running.pop(digest))
            answer = await asyncio.shield(self._running[digest])
        if answer.is_a_fragment and not wants_a_fragment:  # The same form came both ways at once.
            answer = answer.redirected(answer.headers["location"])
        elif answer.status == 303 and wants_a_fragment:
            answer = _Answer(204, answer.headers.mutablecopy())
        return await answer.send_to(send)

    def _is_from_a_page(self, request: Request) -> bool:
        """Another site's post must not come back as a form that is filled in and ready to send."""
        headers = request.headers
        is_a_navigation = headers.get("sec-fetch-mode", "navigate") == "navigate"
        if "x-csrf-token" in headers or not (is_a_navigation or _FRAGMENT in headers):
            return False
        if site := headers.get("sec-fetch-site"):
            return site in ("same-origin", "none")
        return "origin" not in headers or headers["origin"].partition("//")[2] in (
            self._host,
            headers.get("host"),
        )

    def _repeated(self, digest: str, scope: Scope, typed: Typed) -> _Answer | None:
        """Returns the answer to a form that was carried out before."""
        if (first := self._done.get(digest)) and time.monotonic() < first.at + _SECONDS_OF_A_DOUBLE_CLICK:
            return first
        if not first and digest not in self._sent:
            return None
        to = first.headers["location"] if first else typed.stamp.page
        if "kept=" not in to:
            to = _with_kept(
                to, self._kept.add(Kept(Request(scope).cookies.get(COOKIE, ""), typed.stamp.who, _REPEATED))
            )
        return _Answer().redirected(to)

    async def _carry_out(
        self, digest: str, scope: Scope, receive: Receive, typed: Typed, unsent: list[Typed]
    ) -> _Answer:
        answer = _Answer()

        async def take(message: Message) -> None:
            answer.take(message)

        try:
            await self._app(scope, receive, take)
        except Exception:
            _log.exception("A form could not be carried out.")
            answer = _Answer()
        kept = Kept(*_visitor(scope), unsent=unsent)
        if answer.status >= 400:
            return answer.redirected(self._after_refusal(answer, replace(kept, refused=typed), typed))
        self._sent.add(digest)
        if not (answer.is_a_page or "location" in answer.headers):
            return answer
        if answer.is_a_fragment:  # The page stays, with all that is typed in it.
            to = answer.headers["location"]
            answer.body = stamped(answer.body.decode(), to, kept.name).encode()
            self._done[digest] = answer.redirected(to)
        else:
            answer = self._done[digest] = answer.redirected(self._after_success(answer, kept, typed, scope))
        if len(self._done) > _MOST_REMEMBERED:
            self._done.popitem(last=False)
        return answer

    def _after_refusal(self, answer: _Answer, kept: Kept, typed: Typed) -> str:
        if typed.stamp.who and not kept.name:
            self._kept.add(replace(kept, awaits_sign_in=True))
            return _with_kept("/login", self._kept.add(Kept(kept.cookie, "", _SIGNED_OUT)))
        if typed.stamp.who not in ("", kept.name):  # Someone else has signed in at this browser.
            kept = Kept(kept.cookie, kept.name)
        said = answer.body.decode(errors="replace")
        kept.message = (refusal_in(said) if answer.is_a_page else said) or _FAILED
        return _with_kept(typed.stamp.page, self._kept.add(kept), "refusal")

    def _after_success(self, answer: _Answer, kept: Kept, typed: Typed, scope: Scope) -> str:
        if not (to := answer.headers.get("location")):
            return _with_kept(typed.stamp.page, self._kept.add(replace(kept, page=answer.body.decode())))
        before, name = Request(scope).cookies.get(COOKIE, ""), _digest_of(scope["state"].get("name"))
        if before != kept.cookie and name and (left := self._kept.interrupted(before, name)) and left.refused:
            resumed = Kept(kept.cookie, name, _SIGNED_IN, left.refused, left.unsent)
            return _with_kept(left.refused.stamp.page, self._kept.add(resumed), "refusal")
        return _with_kept(to, self._kept.add(kept)) if kept.unsent and "kept=" not in to else to

    async def _show(self, scope: Scope, receive: Receive, send: Send) -> None:
        query, answer = scope["query_string"].decode("latin-1"), _Answer()
        id_, query = "".join(_KEPT.findall(query)[-1:]), _KEPT.sub("", query).lstrip("&")
        scope["query_string"] = query.encode("latin-1")

        async def edit(message: Message) -> None:
            if message["type"] == "http.response.start":
                answer.take(message)
                if id_ and "location" in answer.headers:
                    answer.headers["location"] = _with_kept(answer.headers["location"], id_)
                    message["headers"] = answer.headers.raw
            if not answer.is_a_page:
                return await send(message)
            if message["type"] == "http.response.start":
                return None
            answer.take(message)
            if message.get("more_body"):
                return None
            page, (cookie, name) = answer.body.decode(), _visitor(scope)
            if kept := self._kept.find(id_, cookie, name):
                page = kept.page if kept.page and answer.status == 200 else page
                if kept.message or kept.unsent:
                    page = refilled(page, kept.message, kept.refused, kept.unsent)
            address = quote(scope["path"]) + f"?{query}" * bool(query) if answer.status < 400 else "/"
            answer.body = stamped(page, address, name).encode()
            return await answer.send_to(send)

        await self._app(scope, receive, edit)


def _fields(encoded: str) -> dict[str, list[str]]:
    return parse_qs(encoded, keep_blank_values=True)


def _visitor(scope: Scope) -> tuple[str, str]:
    """Returns the cookie and the digest of the name that the access checks found."""
    state = scope["state"]
    return state.get("token", ""), _digest_of(state["person"].name if state.get("person") else "")


def _digest_of(name: str | None) -> str:
    """A stamp is added after its page is redacted, so it holds no name."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:24] if name else ""


def _with_kept(address: str, id_: str, fragment: str = "") -> str:
    parts = urlsplit(address)
    query = f"{parts.query}&kept={id_}".lstrip("&")
    return parts._replace(query=query, fragment=fragment or parts.fragment).geturl()


def _giving(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
