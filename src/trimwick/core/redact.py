"""Finds settings that are named like credentials, and the ways that a text can spell their values."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit, urlunsplit

_CREDENTIAL_NAME = re.compile(r"key|token|secret|password|auth|sig|^code$", re.IGNORECASE)
# Narrower, for fields among which `max_tokens` and `author` are ordinary.
_CREDENTIAL_FIELD = re.compile(
    r"(?:^|[-_]|api|access|auth)(?:key|token|secret|password|authorization|auth|cookie)$", re.IGNORECASE
)
# Anything shorter is a stand-in such as "x" or "EMPTY", and replacing it would mangle ordinary words.
_SHORTEST_CREDENTIAL = 8


def public_url(url: str) -> str:
    parts = urlsplit(url)
    query = [(name, value) for name, value in parse_qsl(parts.query) if not _CREDENTIAL_NAME.search(name)]
    host = parts.netloc.rpartition("@")[2]
    return urlunsplit((parts.scheme, host, parts.path.rstrip("/"), urlencode(query), ""))


def credentials_in(url: str) -> list[tuple[str, str]]:
    """The names and values of query parameters that are named like credentials."""
    return [(name, value) for name, value in parse_qsl(urlsplit(url).query) if _CREDENTIAL_NAME.search(name)]


def credentials_among(fields: Any) -> Iterator[tuple[str, str]]:
    """The names and values, at any depth, of fields that are named like credentials."""
    if isinstance(fields, list):
        for item in fields:
            yield from credentials_among(item)
    elif isinstance(fields, dict):
        for name, value in fields.items():
            if _is_credential(name, value):
                yield name, re.sub(r"^(?:Bearer|Basic|Token) ", "", value)
            yield from credentials_among(value)


def without_credentials(fields: Any) -> Any:
    if isinstance(fields, list):
        return list(map(without_credentials, fields))
    if isinstance(fields, dict):
        return {
            name: without_credentials(value)
            for name, value in fields.items()
            if not _is_credential(name, value)
        }
    return fields


def spellings(credentials: Iterable[str]) -> list[str]:
    """Return each way that an error may echo the credentials: plain, in a URL, or in JSON."""
    found: set[str] = set()
    for each in credentials:
        if len(each) >= _SHORTEST_CREDENTIAL:
            escaped = json.dumps(each)[1:-1]
            found |= {each, quote(each), quote(each, safe=""), escaped, escaped.replace("/", "\\/")}
    return sorted(found, key=len, reverse=True)


def redact(text: str, spelt: Iterable[str]) -> str:
    for spelling in spelt:
        text = text.replace(spelling, "[key]")
    return text


def letters(text: str) -> str:
    """Return the text's letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _is_credential(name: str, value: Any) -> bool:
    return isinstance(value, str) and "{{" not in value and bool(_CREDENTIAL_FIELD.search(name))
