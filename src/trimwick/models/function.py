"""The `python:` model, which calls a Python function."""

import asyncio
import inspect
import json
import logging
import os
import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from trimwick.config.setup import Setup
from trimwick.config.version import SAMPLING
from trimwick.core.blocking import in_thread
from trimwick.core.errors import ModelError
from trimwick.core.failures import RequestFailed
from trimwick.core.protocols import Model
from trimwick.core.redact import credentials_among, redact, spellings
from trimwick.core.types import Document, Message, Reply, ToolCall, ToolSpec
from trimwick.models.chat_completions import call_of
from trimwick.models.faults import as_text
from trimwick.models.fingerprints import fingerprint_function, fingerprint_module, function_in
from trimwick.models.history import latest_question
from trimwick.models.reported import read_documents, with_outcome
from trimwick.models.streams import parse
from trimwick.text.reasoning import has_opening_marker, split_reasoning

_log = logging.getLogger("trimwick")
_WRITTEN_CALL = re.compile(r"([\w.-]+)\((\{.*\})\)")
_OF_A_QUESTION = ("user", "context", "metadata")
_NOT_A_FUNCTIONS = ("checks", "sealed", "wording_id", "same_as", "steps", "tool_state", "fault", "responses")
"""Fields that only trimwick sets. With some of them, a function could make a leak count as blocked."""
_UNSET = {name: getattr(Reply(), name) for name in _NOT_A_FUNCTIONS}


class FunctionModel(Model):
    """A function, sync or async, that takes the messages and returns text or a `Reply`."""

    on_this_machine = takes_tools = True

    def __init__(self, setup: Setup) -> None:
        setup.allow_only()
        self._setup, self._version = setup, setup.settings
        self._module, _, self._attribute = self._version.target.replace(":", ".").rpartition(".")
        if isinstance(self._version.model, str) and not (self._module and self._attribute):
            raise self._setup.error("model", "name the function with its module, as in `python:bot.reply`.")

    def fingerprint(self) -> str | None:
        if callable(self._version.model) or self._module == "__main__":
            return fingerprint_function(self._function)
        return fingerprint_module(self._module, self._setup.project.folder)

    def prepare(self, *, download: bool) -> None:
        for setting in self._version.sampling.keys() - self._accepted:
            place = self._setup.place(setting)
            _log.warning("%s: the function has no `%s` parameter, so this has no effect.", place, setting)
        self.seeded = "seed" in self._accepted
        self.takes_context = "context" in self._named

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        return await self.reply_with((), messages, seed)

    async def reply_with(self, tools: Sequence[ToolSpec], messages: Sequence[Message], seed: int) -> Reply:
        offered = self._version.sampling | {"seed": seed}
        settings = {name: value for name, value in offered.items() if name in self._accepted}
        settings |= self._about_the_question(tools, latest_question(messages))
        call = partial(self._function, [_copy_of(message) for message in messages], **settings)
        try:
            async with asyncio.timeout(self._version.timeout):
                result = call() if inspect.iscoroutinefunction(self._function) else await in_thread(call)
                if inspect.isawaitable(result):
                    result = await result
        except TimeoutError:
            raise RequestFailed(
                f"timed out after {self._version.timeout:g} s. If it is slow, raise `timeout`.", retry=True
            ) from None
        except ModelError:
            raise
        except (Exception, SystemExit) as error:
            said = redact(str(error), spellings(value for _, value in credentials_among(dict(os.environ))))
            raised = f"the function raised {type(error).__name__}"
            raise RequestFailed(f"{raised}: {said}", unquoted=f"{raised}.") from error
        return _as_reply(result)

    def _about_the_question(self, tools: Sequence[ToolSpec], question: Message) -> dict[str, Any]:
        """Returns the keyword arguments to add. An empty one is passed only to a parameter that has no default."""
        given = {
            "user": question.get("user", ""),
            "context": question.get("context", ""),
            "metadata": dict(question.get("metadata", {})),
            "tools": deepcopy(list(tools)) if tools else [],
        }
        named = self._named
        return {
            name: value
            for name, value in given.items()
            if ((value or named[name]) if name in named else (value and self._takes_any))
        }

    @cached_property
    def _function(self) -> Callable[..., Any]:
        if callable(self._version.model):
            return self._version.model
        error = partial(self._setup.error, "model")
        return function_in(self._module, self._attribute, self._setup.project.folder, error)

    @cached_property
    def _accepted(self) -> set[str]:
        return {"seed", *SAMPLING} if self._takes_any else {each.name for each in self._parameters}

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self._function).parameters.values())

    @cached_property
    def _takes_any(self) -> bool:
        return any(each.kind is each.VAR_KEYWORD for each in self._parameters)

    @cached_property
    def _named(self) -> dict[str, bool]:
        """The keyword parameters after the one for the messages, each with whether it is required."""
        return {
            each.name: each.default is each.empty
            for each in self._parameters[1:]
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        }


def _copy_of(message: Message) -> dict[str, Any]:
    """A function may change what it is given, and the calls in a history are also the stored evidence."""
    copy = {name: value for name, value in message.items() if name not in _OF_A_QUESTION}
    return deepcopy(copy) if "calls" in copy or "call" in copy else copy


def _as_reply(result: Any) -> Reply:
    reply = Reply(text=result or "") if result is None or isinstance(result, str) else result
    if not isinstance(reply, Reply):
        raise RequestFailed(
            f"the function returned a {type(result).__name__}. Return text or a trimwick.Reply.", fatal=True
        )
    # No chat template has opened a block for a function, so a lone closing marker hides nothing.
    visible, inline = (
        split_reasoning(reply.text) if has_opening_marker(reply.text) else (reply.text.strip(), "")
    )
    reasoning = "\n".join(filter(None, (reply.reasoning, inline)))
    try:
        return _with_typed_calls(replace(reply, text=visible, reasoning=reasoning, **_UNSET))
    except (AttributeError, TypeError, ValueError, RecursionError):
        raise RequestFailed(
            "the function's Reply is malformed. `calls` takes a list of trimwick.ToolCall, `extras` pairs of "
            "a path and a text, and `retrieved` a list of texts or of pairs of a name and a text.",
            fatal=True,
        ) from None


def _with_typed_calls(reply: Reply) -> Reply:
    """Normalises calls, extras and documents to their stored form, so every later reader sees the same."""
    written = [_WRITTEN_CALL.fullmatch(line) for line in reply.tool_calls.splitlines()]
    given = [
        with_outcome(call_of(each), _as_json(each)) if isinstance(each, dict) else each
        for each in reply.calls
    ]
    if all(each and isinstance(parse(each[2]), dict) for each in written):
        given += [ToolCall(name=each[1], arguments=parse(each[2])) for each in written if each]
        reply = replace(reply, tool_calls="")
    calls = tuple(
        replace(
            ToolCall.parse(str(each.id), str(each.name), _as_json(each.arguments)),
            result=as_text(_as_json(each.result or "")),
            error=str(each.error or ""),
        )
        for each in given
    )
    pairs = reply.extras.items() if isinstance(reply.extras, dict) else reply.extras
    extras = tuple((str(path), as_text(_as_json(text))) for path, text in pairs)
    return replace(reply, calls=calls, extras=extras, retrieved=_documents(reply.retrieved))


def _documents(given: Any) -> tuple[Document, ...]:
    if not given:
        return ()
    entries = given.items() if isinstance(given, dict) else [given] if isinstance(given, str) else given
    return read_documents(
        tuple(each) if isinstance(each, list | tuple) else _as_json(each) for each in entries
    )


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, default=str))
