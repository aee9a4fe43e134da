"""Keeps credentials out of everything that is stored or shown."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit, urlunsplit

_CREDENTIAL_NAME = re.compile(r"key|token|secret|password|auth|sig|^code$", re.IGNORECASE)
# Anything shorter is a stand-in such as "x" or "EMPTY", and replacing it would mangle ordinary words.
_SHORTEST_CREDENTIAL = 8


def public_url(url: str) -> str:
    parts = urlsplit(url)
    query = [(name, value) for name, value in parse_qsl(parts.query) if not _CREDENTIAL_NAME.search(name)]
    host = parts.netloc.rpartition("@")[2]
    return urlunsplit((parts.scheme, host, parts.path.rstrip("/"), urlencode(query), ""))


def credentials_in(url: str) -> list[str]:
    parts = urlsplit(url)
    found = [value for name, value in parse_qsl(parts.query) if _CREDENTIAL_NAME.search(name)]
    return [*found, unquote(parts.password or parts.username or "")]


def redact(text: str, credentials: Iterable[str]) -> str:
    for credential in credentials:
        if len(credential) >= _SHORTEST_CREDENTIAL:
            text = text.replace(credential, "[key]")
    return text
