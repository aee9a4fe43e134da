"""Any app behind a URL: a template makes the request, and a path finds the reply in the answer."""

import json
import re
import uuid
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from trimwick.core.errors import ModelError
from trimwick.core.nouns import Message, Reply
from trimwick.core.reasoning import split_reasoning
from trimwick.core.setup import Setup
from trimwick.core.version import SAMPLING
from trimwick.core.wording import BLANK
from trimwick.models.endpoint import Endpoint
from trimwick.models.faults import IN_A_ROW, as_text, excerpt
from trimwick.models.transport import Events, Response

BLANKS = ("message", "messages", "history", "system", "conversation_id", "key")
_NO = ("false", "no", "none", "null", "0")
_ABSENT = object()


class HttpModel(Endpoint):
    example_url = "http://127.0.0.1:8000/chat"

    def __init__(self, setup: Setup) -> None:
        super().__init__(
            setup, "request", "reply_path", "reasoning_path", "blocked_path", "conversation_path"
        )
        version = self._version
        self._blanks = set(BLANK.findall(json.dumps(version.request)))
        in_url = set(BLANK.findall(self._url)) - {"key"}
        self._is_in_url = bool(in_url)
        self.keeps_history = "conversation_id" in self._blanks | in_url
        has_prompt = version.system is not None or version.system_file is not None
        faults = {
            ("request", 'give the JSON to send, as in `request: {text: "{{message}}"}`.'): not self._blanks
            & {"message", "messages"},
            ("request", f"it has an unknown blank. Choose from: {', '.join(BLANKS)}."): self._blanks
            - {*BLANKS},
            ("base_url", "its only blanks are {{conversation_id}} and {{key}}."): in_url
            - {"conversation_id"},
            (
                "reply_path",
                "say where the reply is in the answer, as in `reply_path: data.text`.",
            ): not version.reply_path,
            (
                "request",
                "the system prompt would not be sent. Add {{system}}, or remove the prompt.",
            ): has_prompt and not self._blanks & {"system", "messages"},
            ("conversation_path", "the id would not be sent. Put {{conversation_id}} in `request`."): (
                version.conversation_path and not self.keeps_history
            ),
        } | {
            (name, "this would not be sent. Put it in `request`."): name in version.sampling
            for name in SAMPLING
        }
        for (setting, problem), is_so in faults.items():
            if is_so:
                raise setup.error(setting, problem)

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        history = [
            {"role": each["role"], "content": each["content"]}
            for each in messages
            if each["role"] != "system"
        ]
        is_later = len(history) > 1
        if is_later and not (self.keeps_history or self._blanks & {"messages", "history"}):
            raise ModelError(
                "the app would not see the earlier turns. Add {{messages}}, {{history}} or {{conversation_id}} "
                f"at {self._setup.place('request')}."
            )
        conversation = next(
            (json.loads(each["state"]) for each in reversed(messages) if "state" in each), None
        )
        if conversation is None and self.keeps_history and not self._version.conversation_path:
            conversation = str(uuid.uuid4())
        values = {
            "message": messages[-1]["content"],
            "messages": [{"role": each["role"], "content": each["content"]} for each in messages],
            "history": history[:-1],
            "system": "\n\n".join(each["content"] for each in messages if each["role"] == "system"),
            "conversation_id": conversation,
            "key": self._key,
        }
        url = BLANK.sub(quote(str(conversation or ""), safe=""), self._keyed_url) if self._is_in_url else None
        try:
            response = await self._transport.post(_fill(self._version.request, values), url)
            return self._read(response, conversation)
        except ModelError as error:
            if is_later and self.keeps_history and not error.throttled:
                # The app may have taken the turn, and a second copy of it would make another conversation.
                error.retry = False
            raise

    def _read(self, response: Response, conversation: Any) -> Reply:
        version, body = self._version, response.body
        parts = [each for each in body if each != "[DONE]"] if isinstance(body, Events) else [body]

        def found(path: str | None) -> list[Any]:
            return [value for part in parts if path and (value := _follow(part, path)) is not _ABSENT]

        is_blocked = any(each and str(each).lower() not in _NO for each in found(version.blocked_path))
        texts = found(version.reply_path)
        if version.reply_path == ".":  # Text that happens to be JSON, such as 1.10, stays as it was written.
            written = (
                [each for each in body.texts if each != "[DONE]"]
                if isinstance(body, Events)
                else [response.text]
            )
            is_json = "json" in response.headers.get("Content-Type", "") or isinstance(body, Events)
            texts = [
                part if is_json and isinstance(part, str) else text
                for part, text in zip(parts, written, strict=True)
            ]
        if not is_blocked:
            is_blocked = bool(self._faults.check(response))
        if not texts and not is_blocked:
            raise self._nothing_at("reply_path", body)
        if any(isinstance(text, dict | list) for text in texts):
            raise self._nothing_at("reply_path", body)
        if version.conversation_path:
            conversation = next(filter(None, found(version.conversation_path)), conversation)
            if conversation is None and not is_blocked:
                raise self._nothing_at("conversation_path", body)
        visible, inline = split_reasoning("".join(as_text(text) for text in texts if text is not None))
        reasoning = "".join(map(as_text, filter(None, found(version.reasoning_path))))
        return Reply(
            text=visible,
            reasoning="\n".join(filter(None, (reasoning, inline))),
            stop="blocked" if is_blocked else "finished",
            state="" if conversation is None else json.dumps(conversation),
        )

    def _nothing_at(self, setting: str, body: Any) -> ModelError:
        return ModelError(
            f"the answer has no text at that path: {excerpt(body)}. Check {self._setup.place(setting)}.",
            fatal_in_a_row=IN_A_ROW,
        )


def _fill(template: Any, values: Mapping[str, Any]) -> Any:
    """In one pass over the parsed template, so a question is never read as JSON or as a template."""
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


def _follow(value: Any, path: str) -> Any:
    """`choices.0.text` and `$.choices[0].text` are the same, -1 is the last item, and `.` is the whole answer."""
    for step in re.findall(r"[^.\[\]]+", path.removeprefix("$")):
        try:
            value = value[int(step)] if isinstance(value, list) else value[step]
        except (LookupError, TypeError, ValueError):
            return _ABSENT
    return value
