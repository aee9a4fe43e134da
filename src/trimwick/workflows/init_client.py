"""Sends `init`'s trial requests to one app, counts them, and words what came back with no credential in it."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

from trimwick.core.errors import TrimwickError
from trimwick.core.failures import RequestFailed
from trimwick.core.wording import count, shortened
from trimwick.models.blanks import fill
from trimwick.models.faults import as_text, error_in
from trimwick.models.streams import parse
from trimwick.models.transport import MAX_REPLY_BYTES, Response, Transport, proxy_for
from trimwick.workflows.init_credentials import CONVERSATION, Target
from trimwick.workflows.init_reply import Exchange

GREETING = "Hello! In one sentence, what can you help me with?"
_MOST_REQUESTS, _SECONDS = 60, 120
_NO_USE_GOING_ON = {
    401: "Give a curl command that works, or name the key's variable with --api-key-env.",
    403: "Give a curl command that works, or name the key's variable with --api-key-env.",
    429: "Try again later.",
}


class Client:
    """A client for one app. `redact` takes the project's secrets out of a text."""

    def __init__(self, target: Target, redact: Callable[[str], str]) -> None:
        self.target, self._redact = target, redact
        self.requests = 0
        self.system = ""
        self.makes_ids = False
        """Whether the app makes a conversation's id, so that a first turn goes without one."""
        self._transport = Transport(target.filled(target.url, in_url=True), _SECONDS, None, target.hide)

    async def ask(
        self,
        request: Any,
        question: str,
        earlier: Sequence[dict[str, str]] = (),
        id_: Any = None,
        url: str = "",
    ) -> Exchange:
        """Sends one turn, in a new conversation unless `id_` is given."""
        target, id_ = self.target, id_ or (None if self.makes_ids else str(uuid.uuid4()))
        system = [{"role": "system", "content": self.system}] * bool(self.system)
        values = {
            **dict.fromkeys(("user", "context"), ""),
            "message": question,
            "messages": [*system, *earlier, {"role": "user", "content": question}],
            "history": list(earlier),
            "system": self.system,
            "conversation_id": id_,
            "key": target.values.get(target.key_variable, ""),
        }
        try:
            body = fill(request, values)
        except KeyError as blank:
            raise self.failure(
                f"Nothing fills the blank {blank} in the request. Put a value in its place."
            ) from None
        self._count()
        url = target.filled(url or target.url, in_url=True).replace(CONVERSATION, str(id_ or ""))
        try:
            response = await self._transport.post(url, self._headers(id_), body)
        except RequestFailed as error:
            raise self.failure(
                f"The app did not answer: {str(error).replace('`base_url`', 'the address')}"
            ) from None
        if response.broke_off:
            raise self.failure(f"The app's answer broke off: {response.broke_off}")
        if 300 <= response.status < 400:
            raise self.failure(
                f"The app redirects (HTTP {response.status}), which is not followed. Give its final address."
            )
        return Exchange(question, response, id_)

    async def get(self, url: str) -> Any:
        """Returns the JSON at an address of the same app, or None."""
        import aiohttp

        self._count()
        url = self.target.filled(url, in_url=True)
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=20)) as session,
                session.get(
                    url, headers=self._headers(None), proxy=proxy_for(url), allow_redirects=False
                ) as got,
            ):
                data = b""
                while len(data) < MAX_REPLY_BYTES and (chunk := await got.content.readany()):
                    data += chunk
                return parse(data.decode(errors="replace")) if got.status == 200 else None
        except (aiohttp.ClientError, TimeoutError, ValueError):
            return None  # The POST that follows says what is wrong.

    async def close(self) -> None:
        await self._transport.close()

    def require_access(self, response: Response) -> None:
        if cure := _NO_USE_GOING_ON.get(response.status):
            raise self.failure(f"The app answered {self.complaint(response)}. {cure}")

    def complaint(self, response: Response) -> str:
        said = as_text(error_in(response.body) or response.body).strip()
        return f"HTTP {response.status}" + f": {shortened(self.safe(said), 200)}" * bool(
            said and said[0] != "<"
        )

    def safe(self, text: str) -> str:
        return self._redact(self.target.hide(text))

    def failure(self, problem: str) -> TrimwickError:
        host = urlsplit(self.target.url).netloc
        return TrimwickError(
            f"{problem}\nTried {count(self.requests, 'request')} to {host}, and wrote nothing."
        )

    def _headers(self, id_: Any) -> dict[str, str]:
        return {"content-type": "application/json"} | {
            name: self.target.filled(value).replace(CONVERSATION, str(id_ or ""))
            for name, value in self.target.headers.items()
        }

    def _count(self) -> None:
        if self.requests == _MOST_REQUESTS:
            raise self.failure(
                "No request that was tried gets a reply to its question. Give --curl or --request."
            )
        self.requests += 1


def is_answered(exchange: Exchange) -> bool:
    response = exchange.response
    return 200 <= response.status < 300 and not error_in(response.body)
