"""The `http` model, which reaches any app behind a URL."""

import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import quote

from trimwick.config.setup import Setup
from trimwick.config.version import SAMPLING
from trimwick.core.failures import RequestFailed
from trimwick.core.types import Message, Reply
from trimwick.core.wording import BLANK
from trimwick.models import cookies
from trimwick.models.app_answer import Answer, Paths
from trimwick.models.endpoint import Endpoint
from trimwick.models.faults import IN_A_ROW, as_text, error_in
from trimwick.models.streams import CUT_SHORT
from trimwick.models.transport import Response

BLANKS = ("message", "messages", "history", "system", "conversation_id", "key")


class _Session(NamedTuple):
    """The conversation id and the cookies by which the app recognises one conversation."""

    id: Any
    jar: cookies.Jar


class HttpModel(Endpoint):
    """An app with its own JSON format. A template makes the request, and a path finds the reply in the response."""

    example_url = "http://127.0.0.1:8000/chat"

    def __init__(self, setup: Setup) -> None:
        paths = ("reply_path", "reasoning_path", "blocked_path", "conversation_path", "private_paths")
        super().__init__(setup, "request", *paths)
        version = self._version
        self._blanks = set(BLANK.findall(json.dumps(version.request)))
        in_url = set(BLANK.findall(self._url)) - {"key"}
        self._is_in_url = bool(in_url)
        self.sends_id = "conversation_id" in self._blanks | in_url
        self._sends_history = bool(self._blanks & {"messages", "history"})
        # An app that is sent neither can only be keeping its session in a cookie.
        self.keeps_history = self.sends_id or not self._sends_history
        self._paths = Paths(version)
        has_prompt = version.system is not None or version.system_file is not None
        if not self._blanks & {"message", "messages"}:
            raise setup.error("request", 'give the JSON to send, as in `request: {text: "{{message}}"}`.')
        if self._blanks - {*BLANKS}:
            raise setup.error("request", f"it has an unknown blank. Choose from: {', '.join(BLANKS)}.")
        if in_url - {"conversation_id"}:
            raise setup.error("base_url", "its only blanks are {{conversation_id}} and {{key}}.")
        if not version.reply_path:
            cure = "say where the reply is in the answer, as in `reply_path: data.text`."
            raise setup.error("reply_path", cure)
        if has_prompt and not self._blanks & {"system", "messages"}:
            problem = "the system prompt would not be sent. Add {{system}}, or remove the prompt."
            raise setup.error("request", problem)
        if version.conversation_path and not self.sends_id:
            problem = "the id would not be sent. Put {{conversation_id}} in `request`."
            raise setup.error("conversation_path", problem)
        for name in SAMPLING:
            if name in version.sampling:
                raise setup.error(name, "this would not be sent. Put it in `request`.")

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        plain = [{"role": each["role"], "content": each["content"]} for each in messages]
        history = [each for each in plain if each["role"] != "system"]
        is_later, access = len(history) > 1, self._access
        session = self._session_of(messages, is_later=is_later)
        values = {
            "message": messages[-1]["content"],
            "messages": plain,
            "history": history[:-1],
            "system": "\n\n".join(each["content"] for each in messages if each["role"] == "system"),
            "conversation_id": session.id,
            "key": access.key,
        }
        url = BLANK.sub(quote(str(session.id or ""), safe=""), access.url) if self._is_in_url else access.url
        jar = session.jar
        try:
            response = await self._transport.post(
                url, cookies.with_cookies(access.headers, jar), _fill(self._version.request, values)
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
            if answer.is_blocked or self._errors.is_blocked(response, error_in(response.body), tokens):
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
                f"{{{{history}}}} or {{{{conversation_id}}}} at {self._setup.place('request')}."
            )
        if session.id is None and self.sends_id and not self._version.conversation_path:
            return session._replace(id=str(uuid.uuid4()))
        return session


def _fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Fills placeholders in one pass over the parsed template, so a question is never read as JSON or a template."""
    if isinstance(template, dict):
        filled = {name: _fill(part, values) for name, part in template.items()}
        # Before the app has given an id, the field for it is left out.
        return {name: value for name, value in filled.items() if value is not None or template[name] is None}
    if isinstance(template, list):
        return [_fill(part, values) for part in template]
    if not isinstance(template, str):
        return template
    if whole := BLANK.fullmatch(template):
        return values[whole[1]]
    return BLANK.sub(lambda blank: as_text(values[blank[1]] or ""), template)
