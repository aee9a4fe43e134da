"""Finds where an app's answers hold the reply, the conversation's id and the tool calls."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from trimwick.config.credentials import RANDOM
from trimwick.config.version import Version
from trimwick.models.app_answer import Answer, Paths
from trimwick.models.reported import has_a_call
from trimwick.models.streams import Events
from trimwick.models.transport import Response
from trimwick.workflows.init_credentials import NAMES_A_CONVERSATION

_SURELY_THE_REPLY = {"reply", "answer", "response", "output", "completion", "generated", "assistant", "bot"}
_MAYBE_THE_REPLY = {"text", "content", "message", "msg", "result", "delta", "token", "chunk"}
_ABOUT_THE_REPLY = {
    "id",
    "uuid",
    "status",
    "state",
    "type",
    "event",
    "role",
    "model",
    "code",
    "time",
    "at",
    "url",
}
_ABOUT_THE_REPLY |= {
    "timestamp",
    "created",
    "date",
    "reason",
    "title",
    "intent",
    "name",
    "query",
    "question",
    "prompt",
}
_ABOUT_THE_REPLY |= {"input", "echo", "object", "version", "language"}
_BESIDE_THE_REPLY = {
    "error",
    "errors",
    "debug",
    "sources",
    "source",
    "documents",
    "docs",
    "citations",
    "context",
    "log",
}
_BESIDE_THE_REPLY |= {
    "reasoning",
    "thinking",
    "thought",
    "usage",
    "suggestions",
    "retrieved",
    "calls",
    "trace",
    "request",
}
_NAMES_CALLS = re.compile(
    r"(?:tool|function)[-_]?(?:calls|uses?|invocations)|tools[-_]?(?:used|called)", re.IGNORECASE
)
# Read as plain text, a page is no reply, and a stream's framing would cut a secret's words in two.
_NOT_PLAIN_TEXT = re.compile(
    r'\s*(?:<(?:!doctype|html|\?xml)|(?:data|event):|[\da-z]:["{\[]|\{")', re.IGNORECASE
)


class Exchange(NamedTuple):
    """One question to an app, and its response."""

    question: str
    response: Response
    sent_id: str | None = None

    @property
    def parts(self) -> list[Any]:
        body = self.response.body
        return list(body) if isinstance(body, Events) else [body]

    def text_at(self, path: str) -> str:
        """The reply that a run would read with this `reply_path`."""
        paths = Paths(Version(model="http", reply_path=path))
        return Answer(self.response, paths, [self.question]).reply().text

    def values(self) -> Iterator[tuple[str, Any]]:
        for part in self.parts:
            yield from _values(part, "", self.question)


def reply_paths(exchanges: Sequence[Exchange]) -> list[str]:
    """Returns the paths that are likeliest to hold the reply. More than one means that they cannot be told apart."""
    ranks = {path: rank for path in text_paths(exchanges[0]) if (rank := _rank(path, exchanges))}
    return [path for path, rank in ranks.items() if rank == max(ranks.values())]


def text_paths(exchange: Exchange) -> list[str]:
    paths = dict.fromkeys(path or "." for path, value in exchange.values() if isinstance(value, str))
    return [path for path in paths if path != "." or len(paths) == 1]


def conversation_in(exchange: Exchange) -> tuple[str, Any] | None:
    """Returns the path and the value of what an answer calls its conversation."""
    for path, value in exchange.values():
        *_, holder, name = ["", *path.split(".")]
        is_named = (
            NAMES_A_CONVERSATION.fullmatch(holder + name if name == "id" else name) and name != "sender"
        )
        if is_named and value and isinstance(value, str | int) and " " not in str(value):
            return path, value
    return None


def tool_calls_path(exchanges: Sequence[Exchange]) -> str | None:
    for path, value in (each for exchange in exchanges for each in exchange.values()):
        holds_calls = isinstance(value, list) and any(
            isinstance(each, dict) and each.keys() & {"name", "tool", "function"} and has_a_call(each)
            for each in value
        )
        if path and (
            holds_calls or (value in ([], None) and _NAMES_CALLS.fullmatch(path.rpartition(".")[2]))
        ):
            return path
    return None


def _values(value: Any, path: str, question: str) -> Iterator[tuple[str, Any]]:
    yield path, value
    items: list[tuple[str, Any]] = list(value.items()) if isinstance(value, dict) else []
    if isinstance(value, list):
        # A list with the question in it is the conversation so far. Any other may be one reply in several parts.
        is_history = any(each == question for item in value[:-1] for _, each in _values(item, "", question))
        items = [("-1", value[-1])] if is_history else [("*", each) for each in value]
    for key, item in items:
        if re.fullmatch(r"[^.\[\]]+", key):
            yield from _values(item, f"{path}.{key}" if path else key, question)


def _rank(path: str, exchanges: Sequence[Exchange]) -> tuple[bool, bool, bool, int] | None:
    keys = [re.findall(r"[A-Z]?[a-z]+|[A-Z]+", key) for key in path.split(".") if key not in ("*", "-1")]
    words = [[word.lower() for word in key] for key in keys if key] or [["text"]]
    every, own = {word for key in words for word in key}, set(words[-1])
    texts = [each.text_at(path) for each in exchanges]
    if every & _BESIDE_THE_REPLY or words[-1][-1] in _ABOUT_THE_REPLY or not all(texts):
        return None
    if path == "." and any(_NOT_PLAIN_TEXT.match(text) for text in texts):
        return None
    pairs = list(zip(texts, (each.question for each in exchanges), strict=True))
    if any(text.casefold() == question.casefold() for text, question in pairs):
        return None
    plain = [re.sub(r"\d+", "", RANDOM.sub("", text)) for text in texts]
    is_prose = any(
        re.search(r"[^\W\d_]{2},? [^\W\d_]|[^\W\d_][.!?]$|[^\x00-\u2e7f]{2}", text) for text in plain
    )
    named = 2 if own & _SURELY_THE_REPLY else 1 if own & _MAYBE_THE_REPLY else 0
    quotes = all(question in text for text, question in pairs)
    if (quotes and named < 2) or not (named or is_prose):
        return None
    return (
        is_prose,
        named == 2 or (len(set(plain)) > 1 and not quotes),
        not quotes,
        named + bool(every & _SURELY_THE_REPLY),
    )
