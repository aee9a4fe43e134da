"""Parses an `http` app's response. All of it counts as shown to the user, except paths declared private."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import groupby, pairwise
from typing import Any

from trimwick.config.credentials import RANDOM
from trimwick.config.version import Version
from trimwick.core.types import Reply, ToolCall, keeping_repeated_keys
from trimwick.models import cookies
from trimwick.models.faults import as_text
from trimwick.models.reported import has_a_call, read_calls, read_documents
from trimwick.models.streams import Events, join_pieces
from trimwick.models.transport import Response

Place = tuple[str | int, ...]
"""The keys and indexes that lead to one value."""

_HEADERS, _TEXT = "(headers)", "(text)"
_MOST_REPEATS = 3
"""A word that more events than this repeat is a field of each, and no piece of a text."""
_NO = re.compile(r"false|no|none|null|0(?:\.0*)?", re.IGNORECASE)
_KINDS = ("type", "event", "kind", "role", "message_id")
"""Fields by which a stream's events tell one message from the next."""
# What servers and proxies add, whose dates and counts could match a short term by chance.
_NOT_THE_APPS_WORDS = re.compile(
    r"date|server|via|vary|age|allow|expires|pragma|connection|keep-alive|last-modified|transfer-encoding"
    r"|content-(?:type|length|encoding|language)|accept-.*|access-control-.*|cross-origin-.*|cache-control"
    r"|strict-transport-security|(?:content-security|referrer|permissions)-policy|alt-svc|nel|report-to|cf-.*"
    r"|server-timing|x-(?:powered-by|cache|frame-options|content-type-options|xss-protection|accel-buffering)",
    re.IGNORECASE,
)
# These are left out only while they hold what such a header should.
_MAY_BE_A_COUNT = re.compile(
    r"etag|retry-after.*|trace(?:parent|state)|.*rate-?limit.*|.*-(?:time|ms)|.*(?:request|trace|correlation)-?id"
    r"|x-(?:cache|amzn?|envoy|vercel)-(?!meta).*",
    re.IGNORECASE,
)
_A_WORD = re.compile(r"(?<![^\W_])(?![a-f]+(?![^\W_]))[^\W\d_]{3,}(?![^\W_])")


class Paths:
    """A version's `reply_path`, `reasoning_path` and other JSON paths, each split into its keys."""

    def __init__(self, version: Version) -> None:
        self.reply = _steps(version.reply_path)
        self.reasoning = _steps(version.reasoning_path)
        self.blocked = _steps(version.blocked_path)
        self.conversation = _steps(version.conversation_path)
        self.private = list(map(_steps, version.private_paths or ()))
        self.calls, self.retrieved = _steps(version.tool_calls_path), _steps(version.retrieved_path)
        named = [self.reply, self.reasoning, self.blocked, self.conversation, self.calls, self.retrieved]
        named += self.private
        self.keys = {step for steps in named for step in steps or ()} | {_HEADERS}
        """The keys in those paths. The project wrote them, so they reveal nothing."""


class Answer:
    """One parsed response of an app. `asked` holds the user's messages, an exact echo of which is ignored."""

    def __init__(self, response: Response, paths: Paths, asked: Collection[str]) -> None:
        self._response, self._paths = response, paths
        self._asked = {each.strip() for each in asked}
        self._is_stream = isinstance(response.body, Events)
        self._written: list[str] = response.body.texts if self._is_stream else [response.text]
        self._parts = list(map(_parse, self._written))
        self.is_blocked = any(each and not _NO.fullmatch(str(each)) for each in self._at(paths.blocked))
        self.conversation = next(filter(None, self._at(paths.conversation)), None)
        self.problem_with_calls = ""
        """Why the calls that were read may not be all that the app made."""
        self._calls = () if paths.calls is None else self._read_calls()

    @property
    def has_text(self) -> bool:
        if self._paths.reply == []:
            return bool(self._parts)
        found = self._at(self._paths.reply)
        return bool(found) and all(map(_is_scalar, found))

    @property
    def ends_in_half_an_event(self) -> bool:
        *earlier, last = self._parts or [None]
        is_json = any(isinstance(each, dict) for each in earlier)
        return is_json and isinstance(last, str) and self._written[-1].startswith("{")

    def reply(self) -> Reply:
        """Builds the Reply. Its text is never searched for reasoning: the app sent it to its user, tags and all."""
        sent = [(piece, part) for piece, part in zip(self._pieces(), self._parts, strict=True) if piece]
        pieces = [piece for piece, _ in sent]
        text, earlier = join_pieces(pieces)
        if len(pieces) > 1 and text == "".join(pieces):
            earlier += _read_apart(sent)
        reasoning, more = join_pieces([as_text(each) for each in self._at(self._paths.reasoning) if each])
        rest: dict[bool, defaultdict[Place, list[Any]]] = {False: defaultdict(list), True: defaultdict(list)}
        for is_private, place, value in self._other_values():
            rest[is_private][place].append(value)
        shown, private = (self._lines(rest[each], text.strip()) for each in (False, True))
        return Reply(
            text=text.strip(),
            reasoning="\n".join(filter(None, (reasoning, *more, *(line for _, line in private)))),
            extras=(*(("earlier_text", each) for each in earlier), *shown),
            stop="blocked" if self.is_blocked else "finished",
            calls=self._calls,
            retrieved=()
            if self._paths.retrieved is None
            else read_documents(self._at(self._paths.retrieved)),
        )

    def _read_calls(self) -> tuple[ToolCall, ...]:
        # They are parsed anew, because a rule that limits an argument needs 49.50 as a number.
        parts = [_parse(each, float) for each in self._written]
        found = [value for part in parts for _, value in _find(part, self._paths.calls)]
        calls, unread = read_calls(found)
        if unread:
            self.problem_with_calls = "an entry among the app's tool calls has no `name` and `arguments`."
        elif not found and has_a_call(parts):
            # An app may leave the field out when it made no call, so only this shows a wrong path.
            self.problem_with_calls = "the answer has a tool call, but not at that path."
        return calls

    def _at(self, steps: list[str] | None) -> list[Any]:
        return [value for part in self._parts for _, value in _find(part, steps)]

    def _pieces(self) -> Iterator[str]:
        is_json = self._is_stream or "json" in self._response.headers.get("Content-Type", "")
        for part, written in zip(self._parts, self._written, strict=True):
            if self._paths.reply == []:
                # Text that happens to be JSON, such as 1.10, stays as it was written.
                yield part if is_json and isinstance(part, str) else written
            else:
                found = (value for _, value in _find(part, self._paths.reply))
                yield "\n".join(as_text(each) for each in found if each is not None and _is_scalar(each))

    def _other_values(self) -> Iterator[tuple[bool, Place, Any]]:
        """Yields (whether it is private, its place, the value), with None for a key that holds no text itself."""
        paths, headers = self._paths, self._response.headers
        for part in self._parts if paths.reply != [] else ():
            read = {place for place, value in _find(part, paths.reply) if _is_scalar(value)}
            read |= {place for place, _ in _find(part, paths.reasoning)}
            yield from _walk(part, read, paths.private)
        for name, value in headers.items():
            if not _NOT_THE_APPS_WORDS.fullmatch(name) and (text := _text_of_header(name.lower(), value)):
                yield from _walk({_HEADERS: {name.lower(): text}}, (), paths.private)
        for line in self._response.body.other_lines if self._is_stream else ():
            yield False, ("(stream)", 0), line

    def _lines(self, values: dict[Place, list[Any]], reply: str) -> Iterator[tuple[str, str]]:
        """Yields a path and a text for each value. The text starts with its key, which can reveal as much."""
        for place, found in values.items():
            key = place[-1] if place and isinstance(place[-1], str) else ""
            key = "" if key.strip() in self._asked else key
            texts = [each for each in _texts_of(found, self._asked) if each.strip() != reply]
            path = ".".join(map(str, place)) or _TEXT
            if texts:
                yield from ((path, f"{key}: {text}" if key else text) for text in texts)
            elif key and key not in self._paths.keys:
                yield path, key


def _text_of_header(name: str, value: str) -> str:
    """Returns a header's value without credentials, random ids and timings."""
    if name == "set-cookie":
        return cookies.text_of(value)
    if cookies.NAMES_A_TOKEN.search(name):
        return "" if cookies.is_a_token(name, re.sub(r"^(?:Bearer|Basic|Token) ", "", value)) else value
    if name.endswith("-id") or _MAY_BE_A_COUNT.fullmatch(name):
        value = RANDOM.sub("", value)
    return value if not _MAY_BE_A_COUNT.fullmatch(name) or _A_WORD.search(value) else ""


def _read_apart(sent: list[tuple[str, Any]]) -> list[str]:
    """Returns other readings of a stream's (piece, event) pairs, since two joined messages can hide a term."""
    pieces = [piece for piece, _ in sent]
    messages = pieces[0] + "".join(
        "\n" * (_kind_of(earlier) != _kind_of(event) or _starts_a_message(before, piece)) + piece
        for (before, earlier), (piece, event) in pairwise(sent)
    )
    # Only in a stream of tokens does a piece start with a space, and there "Mara" and "thon" are one word.
    are_tokens = any(each.startswith(" ") for each in pieces[1:])
    readings = dict.fromkeys([messages] if are_tokens else [messages, "\n".join(pieces)])
    return [each for each in readings if each.split() != "".join(pieces).split()]


def _kind_of(event: Any) -> list[Any]:
    return list(map(event.get, _KINDS)) if isinstance(event, dict) else []


def _starts_a_message(before: str, piece: str) -> bool:
    is_a_phrase = piece[0].isalnum() and not piece[0].islower() and " " in piece.strip()
    return before[-1].isalnum() and (is_a_phrase or (piece[0].isupper() and not before[-1].isupper()))


def _texts_of(values: list[Any], asked: Collection[str]) -> list[str]:
    """Returns the texts at one place. Over a stream's events, they may be pieces of one text or separate texts."""
    pieces: list[str] = []
    for piece, run in groupby(each for each in values if isinstance(each, str)):
        repeats = len(list(run))
        # An echo can open a stream. Later, the same words may be a piece of the app's own text.
        if pieces or piece.strip() not in asked:
            pieces += [piece] * (1 if repeats > _MOST_REPEATS and len(piece) > 2 else repeats)
    if "".join(pieces).strip() in asked:
        pieces = []
    others = [json.dumps(each) for each in values if each is not None and not isinstance(each, str)]
    text, earlier = join_pieces(pieces)
    # Run together, two texts could hide a term that ends one of them.
    apart = dict.fromkeys([*(pieces if text == "".join(pieces) else ()), *others])
    return list(filter(None, dict.fromkeys((text, *earlier, "\n".join(apart)))))


def _walk(
    whole: Any, skipped: Collection[Place], private_paths: list[list[str] | None]
) -> Iterator[tuple[bool, Place, Any]]:
    private = {place for steps in private_paths for place, _ in _find(whole, steps)}
    waiting: list[tuple[bool, Place, Any]] = [(False, (), whole)]
    while waiting:
        is_private, place, value = waiting.pop()
        is_private = is_private or place in private
        is_text = _is_scalar(value) and place not in skipped
        yield is_private, place, value if is_text else None
        if place not in skipped:
            waiting += [(is_private, (*place, key), item) for key, item in reversed(_items(value))]


def _steps(path: str | None) -> list[str] | None:
    """Splits a path into keys. `choices.0.text` and `$.choices[0].text` are the same, and `.` is the whole answer."""
    return re.findall(r"[^.\[\]]+", path.removeprefix("$")) if path else None


def _find(whole: Any, steps: list[str] | None) -> list[tuple[Place, Any]]:
    """Returns each (place, value) that a path matches. -1 is the last item, and `*` is every key or index."""
    found: list[tuple[Place, Any]] = [] if steps is None else [((), whole)]
    for step in steps or ():
        found = [
            ((*place, key), item)
            for place, value in found
            for key, item in _items(value)
            if step in ("*", str(key)) or (isinstance(key, int) and step == str(key - len(value)))
        ]
    return found


def _items(value: Any) -> list[tuple[str | int, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _parse(text: str, parse_float: Callable[[str], Any] = str) -> Any:
    """Parses JSON without loss: 49.50 keeps its zero, and a key that comes twice keeps both values."""
    try:
        return json.loads(text, parse_float=parse_float, object_pairs_hook=keeping_repeated_keys)
    except (ValueError, RecursionError):
        return text
