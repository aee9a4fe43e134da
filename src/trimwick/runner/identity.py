"""Finds the key that a version's replies are stored under, also in a database that format 6 began.

Format 6 left out of the key `api_key_env` and every setting whose name looked like a credential's. Its replies are
taken over only where that cannot have mixed two assistants up.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from trimwick.core.keys import content_key
from trimwick.core.redact import public_url, without_credentials
from trimwick.store import runs
from trimwick.store.database import Database

_CREDENTIAL = re.compile(
    r"(?:x|api|access|auth|app|client|subscription|goog|ocp|apim|functions|[-_])*"
    r"(?:key|token|secret|password|authorization|auth|signature|sig|code|cookie)",
    re.IGNORECASE,
)
_SHORTEST_CREDENTIAL = 8


class Identity(NamedTuple):
    """Everything that can change a version's replies: its settings, and a digest of its weights or source."""

    settings: dict[str, Any]
    fingerprint: str | None

    @property
    def whole(self) -> str:
        """Its hash."""
        return content_key(content_key(self.settings), self.fingerprint)

    @property
    def former(self) -> str:
        """The hash that format 6 gave it."""
        return content_key(content_key(self._in_format_6()), self.fingerprint)

    def key(self, database: Database, others: Callable[[], Iterable["Identity"]]) -> str:
        """Returns the key to store its replies under. `others` gives the identities of all the project's versions."""
        whole, former = self.whole, self.former
        if known := runs.key_of_identity(database, whole):
            return known
        if not runs.has_version(database, former):
            return whole
        is_own = (
            not runs.is_claimed(database, former)
            and self._lost_only_credentials()
            and all(each.whole == whole for each in others() if each.former == former)
        )
        return former if is_own else content_key(whole) if whole == former else whole

    def _in_format_6(self) -> dict[str, Any]:
        settings = {name: value for name, value in self.settings.items() if name != "api_key_env"}
        for name in settings.keys() & {"headers", "extra_body", "request"}:
            settings[name] = without_credentials(settings[name])
        if "base_url" in settings:
            settings["base_url"] = public_url(settings["base_url"])
        return {name: value for name, value in settings.items() if value or name != "headers"}

    def _lost_only_credentials(self) -> bool:
        lost = set(_fields(self.settings)) - set(_fields(self._in_format_6()))
        return all(_CREDENTIAL.fullmatch(name) and len(value) >= _SHORTEST_CREDENTIAL for name, value in lost)


def _fields(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Every named text that is sent."""
    yield from parse_qsl(urlsplit(settings.get("base_url", "")).query, keep_blank_values=True)
    waiting = [settings.get(name) for name in ("headers", "extra_body", "request")]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield from ((name, item) for name, item in value.items() if isinstance(item, str))
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
