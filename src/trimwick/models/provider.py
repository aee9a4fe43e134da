"""Sends requests to a provider's API and handles failures and partial replies, whatever its wire format."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from trimwick.config.setup import Setup
from trimwick.core.failures import RequestFailed
from trimwick.core.listening import listener
from trimwick.core.types import Message, Reply, ToolSpec
from trimwick.models.endpoint import Endpoint
from trimwick.models.faults import error_in
from trimwick.models.history import latest_question
from trimwick.models.streams import CUT_SHORT, Events
from trimwick.models.transport import OnChunk, Response
from trimwick.text.reasoning import before_reasoning

_WRONG_SHAPE = (AttributeError, LookupError, TypeError, RecursionError)
_LEAST_CHARACTERS_TO_CHECK = 2000
_GROWTH_BETWEEN_READINGS = 1.1
"""Each reading of a stream starts from its first event, so they get rarer as it grows."""
_TWO_LISTS_OF_TOOLS = (
    "it has tools, and so has the request. Define them all under the project's `tools`, and remove these."
)

Json = dict[str, Any]


class Api(Protocol):
    """The wire format of one API. Its readers raise one of `_WRONG_SHAPE` for a body in any other format."""

    answer_name: str
    """What error messages call a response, such as "a chat completion"."""
    reserved: tuple[str, ...]
    """Fields that `extra_body` may not set."""
    renamed: Mapping[str, str] = {}
    """Its names for sampling settings, where they are not ours."""
    defaults: Mapping[str, Any] = {}
    streaming: Mapping[str, Any] = {"stream": True}
    """The request fields that turn streaming on."""

    def conversation(self, messages: Sequence[Message]) -> Json: ...

    def with_schema(self, request: Json, schema: Mapping[str, Any]) -> Json: ...

    def tool(self, tool: ToolSpec) -> Json: ...

    def without_tools(self, request: Json, messages: Sequence[Message]) -> Json:
        """Completes a request that offers no tools, whose history may hold calls."""
        return request

    def with_user(self, request: Json, user: str) -> Json:
        return request | {"user": user}

    def state_of(self, body: Json, events: Sequence[Json]) -> str:
        """Returns what has to be sent back with a response's tool calls. `events` are its stream's, if it had one."""
        ...

    def assemble(self, events: Sequence[Json]) -> tuple[Json, bool]:
        """Returns the body that a stream's events add up to, and whether the stream said why it stopped."""
        ...

    def error(self, body: Json) -> Any:
        """Returns an error that the body reports in a place that only this API has, if there is one."""
        return None

    def read(self, body: Json) -> Reply: ...


class Provider(Endpoint):
    """A model behind a hosted API, whose wire format is given by `api`."""

    takes_tools = True

    def __init__(self, setup: Setup, api: Api, *own_settings: str) -> None:
        self._api = api
        super().__init__(setup, "extra_body", "stream", *own_settings)
        version, extra = self._version, self._version.extra_body or {}
        if not version.target:
            raise setup.error("model", f"name the model, as in `{version.kind}:my-model`.")
        if taken := {"model", "messages", "stream", *api.reserved} & extra.keys():
            cure = "Move it up, beside `model`." if min(taken) in ("stream", "system") else "Remove it."
            raise setup.error("extra_body", f"trimwick sets `{min(taken)}` itself. {cure}")
        sampling = {api.renamed.get(name, name): value for name, value in version.sampling.items()}
        self._fields = {api.renamed.get(name, name): name for name in version.sampling}
        self._fields |= {name: name for name in extra}
        streaming = api.streaming if version.stream else {}
        self._settings = {"model": version.target, **api.defaults, **streaming, **sampling, **extra}
        self._takes_schema = True
        self._has_own_tools = bool(extra.keys() & {"tools", "functions"})
        if self._has_own_tools and getattr(version, "tools", None):
            raise setup.error("extra_body", _TWO_LISTS_OF_TOOLS)

    async def reply(
        self,
        messages: Sequence[Message],
        seed: int,
        request: Json | None = None,
        *,
        keeps_calls: bool = False,
    ) -> Reply:
        """`request` replaces the usual one. `keeps_calls` says that the reply's calls will be sent back."""
        access = self._access
        try:
            response = await self._transport.post(
                access.url,
                access.headers,
                request or self._api.without_tools(self._request(messages), messages),
                (hear := listener.get()) and self._telling(hear),
            )
            reply = self._read(response, keeps_calls=keeps_calls)
        except RequestFailed as error:
            await self._prepare_retry(error, access)
            raise
        if not reply.warning and (warning := _truncation_warning(messages, reply.prompt_tokens)):
            reply = replace(reply, warning=warning)
        return self._redactor.reply(reply)

    async def reply_with(self, tools: Sequence[ToolSpec], messages: Sequence[Message], seed: int) -> Reply:
        if not tools:  # APIs refuse an empty list.
            return await self.reply(messages, seed, keeps_calls=True)
        if self._has_own_tools:
            raise RequestFailed(f"{self._setup.place('extra_body')}: {_TWO_LISTS_OF_TOOLS}")
        request = self._request(messages) | {"tools": [self._api.tool(each) for each in tools]}
        return await self.reply(messages, seed, request, keeps_calls=True)

    async def reply_as(self, schema: Mapping[str, Any], messages: Sequence[Message], seed: int) -> Reply:
        if self._takes_schema:
            request = self._api.with_schema(self._request(messages), schema)
            try:
                return await self.reply(messages, seed, request)
            except RequestFailed as error:
                if error.status not in (400, 422, 501) or error.too_long or error.bad_key:
                    raise
        reply = await self.reply(messages, seed)
        # Only a plain request that then works shows that the schema was the trouble.
        self._takes_schema = self._takes_schema and reply.stop == "blocked"
        return reply

    def _telling(self, hear: Callable[[str], Awaitable[None]]) -> OnChunk:
        """Returns a reader of a stream's bytes, which passes on the visible text so far."""
        events: list[Json] = []
        pending, told = b"", 0

        async def on_chunk(chunk: bytes) -> None:
            nonlocal pending, told
            whole, _, pending = (pending + chunk).replace(b"\r\n", b"\n").rpartition(b"\n\n")
            events.extend(each for each in Events(whole.decode(errors="replace")) if isinstance(each, dict))
            if len(events) > told * _GROWTH_BETWEEN_READINGS:
                told = len(events)
                try:
                    reply = self._redactor.reply(self._api.read(self._api.assemble(events)[0]))
                except _WRONG_SHAPE:
                    return
                await hear(before_reasoning(reply.text))

        return on_chunk

    def _request(self, messages: Sequence[Message]) -> Json:
        request = self._settings | self._api.conversation(messages)
        user = latest_question(messages).get("user")
        return self._api.with_user(request, user) if user else request

    def _read(self, response: Response, *, keeps_calls: bool) -> Reply:
        body, error = response.body, error_in(response.body)
        is_whole, unread = True, []
        reply: Reply | None = None
        try:
            if isinstance(body, Events):
                written = zip(body.texts, body, strict=True)
                unread = [text for text, event in written if not isinstance(event, dict)]
                body, has_stopped = self._assemble(body)
                is_whole = (has_stopped or response.body.is_done) and not any(map(str.strip, unread))
            elif isinstance(body, list):
                body = body[0]
            error = error or self._api.error(body)
            reply = self._api.read(body)
            if keeps_calls and reply.calls:
                events = response.body if isinstance(response.body, Events) else ()
                state = self._api.state_of(body, [each for each in events if isinstance(each, dict)])
                reply = replace(reply, state=state)
        except _WRONG_SHAPE:
            pass  # It may be an error, which says more than its shape does.
        try:
            if self._errors.is_blocked(response, error):
                return replace(reply or Reply(), stop="blocked")
            if not is_whole:
                raise RequestFailed(CUT_SHORT, retry=True)
            if reply is None:
                problem = f"the answer is not {self._api.answer_name}"
                raise RequestFailed(
                    f"{problem}: {self._errors.excerpt(response.body)}. Check `base_url`.",
                    unquoted=f"{problem}. Check `base_url`.",
                    retry=True,
                )
        except RequestFailed as failure:
            if reply and isinstance(response.body, Events):
                # An event that was cut in two is not JSON, and its text came all the same.
                halves = tuple(("(event)", each) for each in unread if each.startswith("{"))
                reply = replace(reply, extras=reply.extras + halves)
            if reply and reply.outputs():
                failure.partial = replace(reply, stop="cut_off", state="")
            raise
        return reply

    def _assemble(self, events: Events) -> tuple[Json, bool]:
        """Assembles the longest run of well-formed events, so that one odd event does not lose the text before it."""
        sound = [each for each in events if isinstance(each, dict)]
        with suppress(*_WRONG_SHAPE):
            return self._api.assemble(sound)
        good, bad = 0, len(sound)
        while bad - good > 1:
            try:
                self._api.assemble(sound[: (middle := (good + bad) // 2)])
                good = middle
            except _WRONG_SHAPE:
                bad = middle
        events.is_done = False
        return self._api.assemble(sound[:good])[0], False


def _truncation_warning(messages: Sequence[Message], prompt_tokens: int | None) -> str:
    """Warns if too few prompt tokens were counted: no tokenizer needs under three for every four words."""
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
