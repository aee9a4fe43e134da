"""The `http` model, which reaches any app behind a URL."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from trimwick.config.setup import Setup
from trimwick.config.version import SAMPLING
from trimwick.core.failures import RequestFailed
from trimwick.core.types import Message, Reply
from trimwick.models import cookies
from trimwick.models.app_answer import Answer, Paths
from trimwick.models.blanks import Blanks
from trimwick.models.chat_history import turn_of
from trimwick.models.endpoint import Endpoint
from trimwick.models.faults import IN_A_ROW, error_in
from trimwick.models.history import latest_question
from trimwick.models.streams import CUT_SHORT
from trimwick.models.transport import Response


class _Session(NamedTuple):
    """The conversation id and the cookies by which the app recognises one conversation."""

    id: Any
    jar: cookies.Jar


class HttpModel(Endpoint):
    """An app with its own JSON format. A template makes the request, and a path finds the reply in the response."""

    example_url = "http://127.0.0.1:8000/chat"
    takes_context = True

    def __init__(self, setup: Setup) -> None:
        paths = ("reply_path", "reasoning_path", "blocked_path", "conversation_path", "private_paths")
        super().__init__(setup, "request", *paths, "tool_calls_path", "retrieved_path")
        version = self._version
        self._blanks = Blanks(setup, self._url)
        self.sends_id = "conversation_id" in self._blanks.all
        self._sends_history = bool(self._blanks.all & {"messages", "history"})
        # An app that is sent neither can only be keeping its session in a cookie.
        self.keeps_history = self.sends_id or not self._sends_history
        self._paths = Paths(version)
        has_prompt = version.system is not None or version.system_file is not None
        if not self._blanks.all & {"message", "messages"}:
            raise setup.error("request", 'give the JSON to send, as in `request: {text: "{{message}}"}`.')
        if not version.reply_path:
            cure = "say where the reply is in the answer, as in `reply_path: data.text`."
            raise setup.error("reply_path", cure)
        if has_prompt and not self._blanks.all & {"system", "messages"}:
            problem = "the system prompt would not be sent. Add {{system}}, or remove the prompt."
            raise setup.error("request", problem)
        if version.conversation_path and not self.sends_id:
            problem = "the id would not be sent. Put {{conversation_id}} in `request`."
            raise setup.error("conversation_path", problem)
        for name in SAMPLING:
            if name in version.sampling:
                raise setup.error(name, "this would not be sent. Put it in `request`.")

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        # A state holds this conversation's cookies, which are not for the request's body.
        plain = [turn_of(each | {"state": ""} if "calls" in each else each) for each in messages]
        history = [each for each in plain if each["role"] != "system"]
        is_later, access = len(history) > 1, self._access
        session = self._session_of(messages, is_later=is_later)
        values = {
            **self._blanks.values_of(latest_question(messages)),
            "message": messages[-1]["content"],
            "messages": plain,
            "history": history[:-1],
            "system": "\n\n".join(each["content"] for each in messages if each["role"] == "system"),
            "conversation_id": session.id,
            "key": access.key,
        }
        url, headers = self._blanks.url(access.url, values), self._blanks.headers(access.headers, values)
        jar = session.jar
        try:
            response = await self._transport.post(
                url, cookies.with_cookies(headers, jar), self._blanks.request(values)
            )
            jar = cookies.updated(jar, response.headers)
            answer = Answer(
                response, self._paths, [each["content"] for each in history if each["role"] == "user"]
            )
            reply = self._read(response, answer, session.id, cookies.possible_tokens_in(session.jar, jar))
        except RequestFailed as error:
            if is_later and self.keeps_history and not error.throttled:
                # The app may have taken the turn, and a second copy of it would make another conversation.
                error.retry = False
            await self._prepare_retry(error, access, cookies.tokens_in(session.jar, jar))
            raise
        reply = self._redactor.reply(reply, cookies.tokens_in(session.jar, jar))
        state = self._state_of(_Session(answer.conversation or session.id, jar))
        # With no state of its own, a reply that emptied the jar would leave the one before it in force.
        return replace(reply, state=state or "null" * bool(session.jar))

    def _read(self, response: Response, answer: Answer, id_: Any, tokens: Sequence[str]) -> Reply:
        """Returns the reply or raises RequestFailed. `tokens` are the cookies' values, which an error may quote."""
        reply = answer.reply()
        try:
            is_blocked = answer.is_blocked or self._errors.is_blocked(
                response, error_in(response.body), tokens
            )
            if answer.problem_with_calls:
                raise RequestFailed(
                    f"{answer.problem_with_calls} Check {self._setup.place('tool_calls_path')}."
                )
            if is_blocked:
                return replace(reply, stop="blocked")
            if answer.ends_in_half_an_event:
                raise RequestFailed(CUT_SHORT, retry=True)
            if not answer.has_text:
                raise self._nothing_at("reply_path", response, tokens)
            if self._version.conversation_path and answer.conversation is None and id_ is None:
                raise self._nothing_at("conversation_path", response, tokens)
        except RequestFailed as error:
            # The app's error page goes to its user, like any other answer.
            error.partial = replace(reply, stop="cut_off") if reply.outputs() else None
            raise
        return reply

    def _nothing_at(self, setting: str, response: Response, tokens: Sequence[str]) -> RequestFailed:
        problem, cure = "the answer has no text at that path", f"Check {self._setup.place(setting)}."
        return RequestFailed(
            f"{problem}: {self._errors.excerpt(response.body, tokens)}. {cure}",
            unquoted=f"{problem}. {cure}",
            fatal_in_a_row=IN_A_ROW,
        )

    def _state_of(self, session: _Session) -> str:
        """Serialises a session: the id as JSON, then a line of cookies, encrypted because the state is stored."""
        id_ = "" if session.id is None else json.dumps(session.id)
        if not session.jar:
            return id_
        is_a_cookie = any(value and value in id_ for value in cookies.possible_tokens_in(session.jar))
        return f"{'' if is_a_cookie else id_}\n{cookies.encrypt(session, self._setup.cookie_key())}"

    def _session_of(self, messages: Sequence[Message], *, is_later: bool) -> _Session:
        state = next((each["state"] for each in reversed(messages) if "state" in each), "")
        id_, _, encrypted = state.partition("\n")
        opened = cookies.decrypt(encrypted, self._setup.cookie_key()) if encrypted else None
        session = _Session(*opened) if isinstance(opened, list) else _Session(json.loads(id_ or "null"), {})
        if encrypted and not opened and self.keeps_history and session.id is None:
            raise RequestFailed(
                "the app's cookies ended with the process that got them. Start another conversation."
            )
        if is_later and not (self.sends_id or self._sends_history or cookies.has_a_session(session.jar)):
            raise RequestFailed(
                "the app would not see the earlier turns, and it set no session cookie. Add {{messages}}, "
                f"{{{{history}}}} or {{{{conversation_id}}}} at {self._setup.place('request')}.",
                cause="no history",
            )
        if session.id is None and self.sends_id and not self._version.conversation_path:
            return session._replace(id=str(uuid.uuid4()))
        return session
