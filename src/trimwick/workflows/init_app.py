"""Works out an app's settings by asking it harmless questions, and checks that it reads them."""

import json
import re

from trimwick.config.credentials import RANDOM
from trimwick.core.wording import shortened
from trimwick.workflows import init_request as templates
from trimwick.workflows.init_client import GREETING, Client, is_answered
from trimwick.workflows.init_credentials import CONVERSATION, KEY
from trimwick.workflows.init_reply import Exchange, conversation_in, reply_paths, text_paths, tool_calls_path
from trimwick.workflows.init_request import HISTORY, MESSAGES, Json

_PROBES = {
    "Can you help me with a question about marzipan?": "marzipan",
    "My name is Ottoline. Could you greet me by name?": "ottoline",
}
"""Questions, each with a word that a reply can hold only if the question was read."""
_REJECTED = (400, 422)


class AppFinder:
    """Tries request templates on an app until one gets replies that depend on the question."""

    def __init__(self, client: Client, reply_path: str | None, on_topic: str) -> None:
        """`on_topic` is a question about the public documents, for an app that turns away every other."""
        self._client, self._target, self._reply_path, self._on_topic = (
            client,
            client.target,
            reply_path,
            on_topic,
        )
        self._seen: list[str] = []
        self.notes: list[str] = []

    async def settings(self) -> Json:
        target, body = self._target, self._target.body
        if target.key_variable and KEY not in f"{target.url}{target.headers}{body}":
            target.headers["authorization"] = f"Bearer {KEY}"
        waiting = templates.from_sample(body) if body else list(map(templates.usual, templates.USUAL_FIELDS))
        self._client.system = templates.system_prompt_in(body or {})
        tried: list[Json] = []
        while waiting:
            if (request := waiting.pop(0)) in tried:
                continue
            tried.append(request)
            first = await self._greet(request)
            if is_answered(first):
                if found := await self._examine(request, first):
                    return found
                continue
            self._client.require_access(first.response)
            self._saw(request, self._client.complaint(first.response))
            if first.response.status in (404, 405):
                raise self._failure(
                    "The app takes no message there.", "Check the address, or give a curl command."
                )
            if not body:
                waiting[:0] = templates.from_complaint(request, first.response.body)
        raise self._failure(
            "Could not tell which field takes the user's message, and where the reply is.",
            """Give a curl command that works, or the body, as in --request '{"text": "{{message}}"}'. """
            "Name the reply's place with --reply-path.",
        )

    async def _greet(self, request: Json) -> Exchange:
        """Sends the greeting, with no browser's cookies if the app allows, since they may hold one conversation."""
        client, headers = self._client, self._target.headers
        cookie = headers.pop("cookie", None)
        for with_cookie in (False, True)[: 1 + bool(cookie)]:
            if with_cookie and cookie:
                headers["cookie"] = cookie
            for client.makes_ids in (False, True)[: 1 + self._sends_id(request)]:
                if is_answered(exchange := await client.ask(request, GREETING)):
                    return exchange
        return exchange

    async def _examine(self, request: Json, first: Exchange) -> Json | None:
        client = self._client
        exchanges = [first, await client.ask(request, next(iter(_PROBES)))]
        if not is_answered(exchanges[1]):
            self._saw(request, f"a second question got {client.complaint(exchanges[1].response)}")
            return None
        paths = [self._reply_path] if self._reply_path else reply_paths(exchanges)
        if len(paths) != 1 or not all(
            each.text_at(paths[0]) not in ("", each.question) for each in exchanges
        ):
            seen = ", ".join(paths if len(paths) > 1 else text_paths(first)) or "no path"
            self._saw(request, f"no clear reply. The answer has text at: {seen}")
            if not self._target.body:
                return None
            raise self._failure(
                "Could not tell where the reply is.", "Name its place, as in --reply-path data.text."
            )
        if not await self._is_read(request, paths[0], exchanges):
            if request != self._target.body:
                self._saw(request, f"the text at `{paths[0]}` did not depend on the question")
                return None
            self.notes.append(
                "Nothing showed that the app reads the field that you named. Read some replies with `trimwick show`."
            )
        request, conversation_path = await self._with_memory(request, first, paths[0])
        if "cookie" in self._target.headers:
            self.notes.append(
                "The app needs your cookies. If they also hold its conversation, every question will join that one, "
                "so use a key or an account that keeps no history."
            )
        return {
            "model": "http",
            "base_url": self._target.url,
            "headers": self._target.headers,
            "system": client.system if MESSAGES in str(request) else "",
            "request": request,
            "reply_path": paths[0],
            "conversation_path": conversation_path,
            "tool_calls_path": tool_calls_path(exchanges),
        }

    async def _is_read(self, request: Json, path: str, exchanges: list[Exchange]) -> bool:
        """Whether replies depend on the question. That two differ shows nothing, since a model samples its words."""

        def words_of(exchange: Exchange) -> str:
            text = exchange.text_at(path) if is_answered(exchange) else ""
            return re.sub(r"\d+", "", RANDOM.sub("", text)).casefold()

        replies = {each.question: words_of(each) for each in exchanges}
        for question in filter(None, (*_PROBES, self._on_topic)):
            if question not in replies:
                replies[question] = words_of(await self._client.ask(request, question))
            if (
                (word := _PROBES.get(question))
                and word in replies[question]
                and word not in replies[GREETING]
            ):
                return True
        if other := next(
            (each for each, reply in replies.items() if reply and reply != replies[GREETING]), None
        ):
            # In this order, an app that takes its stock replies in turn does not repeat itself.
            for question in (other, other, GREETING, GREETING, other, GREETING):
                if words_of(await self._client.ask(request, question)) != replies[question]:
                    break
            else:
                return True
        # What is left is an app that samples its refusals. It must insist on this field, and be sent no other text.
        place = templates.place_of_message(request)
        name = templates.name_of(place)
        has_rival = any(
            at != place and (templates.NAMES_A_MESSAGE.fullmatch(templates.name_of(at)) or " " in str(value))
            for at, value in templates.leaves(request)
        )
        if has_rival or not other or not (name == "messages" or templates.NAMES_A_MESSAGE.fullmatch(name)):
            return False
        without = await self._client.ask(templates.with_value(request, place, None), GREETING)
        return without.response.status in _REJECTED

    async def _with_memory(self, request: Json, first: Exchange, path: str) -> tuple[Json, str | None]:
        """Tries a second turn, and returns the request and the `conversation_path` that carry a conversation on."""
        client, named = self._client, conversation_in(first)
        earlier = [
            {"role": "user", "content": GREETING},
            {"role": "assistant", "content": first.text_at(path)},
        ]
        id_ = named[1] if named else first.sent_id
        if HISTORY in str(request) and not is_answered(await client.ask(request, "Thank you.", earlier, id_)):
            request = templates.without_history(request)
        if (
            named
            and not self._sends_id(request)
            and not any(each in str(request) for each in (MESSAGES, HISTORY))
        ):
            with_id = request | {named[0].replace(".id", "_id").rpartition(".")[2]: CONVERSATION}
            later = await client.ask(with_id, "Thank you.", earlier, id_)
            request = with_id if is_answered(later) and conversation_in(later) == named else request
        if not self._sends_id(request):
            if not (
                MESSAGES in str(request) or HISTORY in str(request) or "Set-Cookie" in first.response.headers
            ):
                self.notes.append(
                    "No way to send earlier turns was found, so only single questions can be asked."
                )
            return request, None
        if client.makes_ids and not named:
            raise self._failure(
                "The app rejects a new conversation id, and its answer has none.",
                "Give a request that starts a conversation, with --curl or --request.",
            )
        return request, named[0] if named and named[1] != first.sent_id else None

    def _sends_id(self, request: Json) -> bool:
        return CONVERSATION in f"{request}{self._target.url}{self._target.headers}"

    def _saw(self, request: Json, what: str) -> None:
        field = ".".join(map(str, templates.place_of_message(request)))
        self._seen.append(
            f"  With the message in {json.dumps(field)}: {shortened(self._client.safe(what), 300)}"
        )

    def _failure(self, problem: str, cure: str) -> Exception:
        return self._client.failure("\n".join([problem, *dict.fromkeys(self._seen), cure]))
