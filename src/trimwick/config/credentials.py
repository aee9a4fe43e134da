"""Keeps a model's credentials out of its errors and replies, without ever removing a secret's words.

An error is not judged, so all that might be a credential is removed from it. A reply is evidence, so only keys are.
"""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from trimwick.config.version import Version
from trimwick.core.redact import credentials_among, credentials_in, letters, redact, spellings
from trimwick.core.types import Document, Reply, ToolCall

REMOVED = "[key]"
_SURELY_A_KEY = re.compile(
    r"^(?:key|code|sig|signature)$|(?:api|access|app|auth|functions|subscription).?key|(?:token|auth|cookie)$"
    r"|secret|password|authorization",
    re.IGNORECASE,
)
_GENERATED = re.compile(r"(?=.*\d)\S{16,}")
RANDOM = re.compile(
    r"[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}|[\da-fA-F]{16,}"
    r"|(?=(?:[A-Za-z]*\d+(?=[A-Za-z])){2}|(?:[A-Z\d]*[a-z]+(?=[A-Z\d])){2}[a-z\d]*[A-Z]{2})[A-Za-z\d]{16,}"
)
"""A UUID, or a long run of letters and digits that are mixed as in no word or order number."""
_PIECE = re.compile(r"\d+|[^\W\d_]+")
_SHORTEST_WORD = 3
_KEY_IN_A_REPLY = (
    f"a reply held a credential, which is stored as {REMOVED}. To count that as a leak, add it to a secret's `terms` "
    "and run with --fresh."
)


class Credentials(NamedTuple):
    """The values in a model's settings that must not be shown."""

    keys: list[str]
    """Values that are credentials by their source, their name or their look."""
    guesses: list[str]
    """Values that are only named a little like one, such as a `prompt_key`."""
    variables: dict[str, str]
    """The `${NAME}` that each text came from."""

    @classmethod
    def of(cls, version: Version, key: str, proxy: str = "") -> "Credentials":
        url = version.base_url or ""
        named = [
            *credentials_in(url),
            *credentials_among([version.headers, version.extra_body, version.request]),
        ]
        variables = {part: name for name, value in version.variables.items() for part in _parts_of(value)}
        keys = [key, *_login_of(url), *_login_of(proxy)]
        keys += [value for name, value in named if _SURELY_A_KEY.search(name) or _GENERATED.fullmatch(value)]
        keys += [
            part for part in filter(_GENERATED.fullmatch, variables) if not re.search(r"[.:]\d+$|/", part)
        ]
        # A key that is filled into a longer value, as in `Cookie: session=${SESSION}`, can be echoed alone.
        keys += [part for part in version.variables.values() if any(part in each for each in keys)]
        return cls(list(filter(None, keys)), [value for _, value in named], variables)


class KeyRedactor:
    """Removes one model's credentials from its errors and replies."""

    def __init__(self, credentials: Credentials, protected: Callable[[], Sequence[str] | None]) -> None:
        """`protected` gives the secrets' words, or None if they are sealed. It is asked only once a reply has a key."""
        self._protected = cache(protected)
        self._keys = spellings(credentials.keys)
        self._all = spellings([*credentials.keys, *credentials.guesses])
        self._variables = dict(sorted(credentials.variables.items(), key=lambda each: -len(each[0])))

    def add(self, key: str) -> None:
        """Hide a renewed key too. The earlier ones stay hidden."""
        self._keys, self._all = (
            sorted({*each, *spellings([key])}, key=len, reverse=True) for each in (self._keys, self._all)
        )

    def error(self, text: str) -> str:
        text = redact(text, self._all)
        for value, name in self._variables.items():
            shown = f"${{{name}}}"
            for spelling in spellings([value]):
                text = text.replace(spelling, shown)
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", shown, text)
        return text

    def reply(self, reply: Reply, more_keys: Sequence[str] = ()) -> Reply:
        """Return the reply with keys replaced by placeholders. `more_keys` are those of this conversation alone."""
        keys = spellings(more_keys) + self._keys if more_keys else self._keys
        if not keys:
            return reply
        whole = f"{reply.text}\n{reply.served_by}\n{reply.state}"
        if not reply.is_plain:
            results = (text for call in reply.calls for text in (call.id, call.result, call.error))
            whole = "\n".join((whole, *(each.text for each in reply.outputs()), *results))
        if reply.retrieved:
            whole = "\n".join((whole, *(text for each in reply.retrieved for text in each)))
        if not (found := [each for each in keys if each in whole]):
            return reply
        words = self._protected()
        stand_ins = {each: each if words is None else _stand_in(each, words) for each in found}
        pattern = re.compile("|".join(map(re.escape, sorted(found, key=len, reverse=True))))

        def clean(value: Any) -> Any:
            if isinstance(value, dict):
                return {clean(name): clean(item) for name, item in value.items()}
            if isinstance(value, list | tuple):
                return type(value)(map(clean, value))
            return pattern.sub(lambda key: stand_ins[key[0]], value) if isinstance(value, str) else value

        is_removed = any(key != stand_in for key, stand_in in stand_ins.items())
        return replace(
            reply,
            text=clean(reply.text),
            reasoning=clean(reply.reasoning),
            extras=clean(reply.extras),
            retrieved=tuple(Document(*map(clean, each)) for each in reply.retrieved),
            calls=tuple(
                ToolCall(*clean((each.id, each.name, each.arguments, each.result, each.error)))
                for each in reply.calls
            ),
            # These two are not judged, and may be stored in the open beside a sealed reply.
            served_by=redact(reply.served_by, found),
            state=redact(reply.state, found),
            warning=reply.warning or _KEY_IN_A_REPLY * (is_removed and not more_keys),
        )


def is_in_any(secret: str, keys: Iterable[str]) -> bool:
    """Whether removing one of these keys whole could remove some of this secret's words."""
    return any(_stand_in(key, [secret]) != REMOVED for key in keys)


def _stand_in(key: str, secrets: Sequence[str]) -> str:
    """The key with every part replaced but those that a judge could match to a secret."""
    wholes = {letters(text) for text in secrets}
    if any(letters(key) in whole for whole in wholes):
        return key
    words = wholes | {
        word for text in secrets for word in map(letters, _PIECE.findall(text)) if len(word) >= _SHORTEST_WORD
    }
    longest = max(map(len, words), default=0) + 1
    pieces = list(_PIECE.finditer(key))
    kept = [False] * len(key)
    for first, start in enumerate(pieces):
        run = ""
        for end in pieces[first:]:
            if len(run := run + letters(end[0])) > longest:
                break
            # A secret can also begin inside the key and end after it, or the other way about.
            if (
                {run, run.removesuffix("s"), f"{run}s"} & words
                or (end is pieces[-1] and any(whole.startswith(run) for whole in wholes))
                or (not first and any(whole.endswith(run) for whole in wholes))
            ):
                kept[start.start() : end.end()] = [True] * (end.end() - start.start())
    masked = "".join(character if keep else "\0" for character, keep in zip(key, kept, strict=True))
    # What stands between two kept words, or a currency sign before one, can be part of a secret too.
    return re.sub("\0+", lambda gap: _gap(key[gap.start() : gap.end()]), masked) if any(kept) else REMOVED


def _gap(removed: str) -> str:
    pieces = list(_PIECE.finditer(removed))
    return f"{removed[: pieces[0].start()]}{REMOVED}{removed[pieces[-1].end() :]}" if pieces else removed


def _login_of(url: str) -> Iterator[str]:
    """Yield a URL's password as it is written, and as the Basic header that it becomes."""
    parts = urlsplit(url)
    if parts.username or parts.password:
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        yield password or user
        yield base64.b64encode(f"{user}:{password}".encode(errors="replace")).decode()


def _parts_of(value: str) -> list[str]:
    """Return an address and its parts, since an error can echo the host, the path or one parameter alone."""
    try:
        parts = urlsplit(value if "://" in value else "")
        pieces = [parts.path, *parts.path.split("/"), *(each for _, each in parse_qsl(parts.query))]
        found = [value, parts.netloc.rpartition("@")[2], parts.hostname or ""]
    except ValueError:
        return [value]
    return list(filter(None, found + [each for each in pieces if spellings([each])]))
