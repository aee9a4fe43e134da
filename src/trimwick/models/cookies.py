"""Keeps one conversation's cookies. Between turns they are encrypted, with a key that is never stored."""

import base64
import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import unquote

from trimwick.config.credentials import RANDOM

Jar = dict[str, str]
"""Values by name. Every request of a version goes to one address, so domains and paths need no keeping."""

_NO_SESSION = re.compile(
    r"__?cf\w*|cf_\w+|AWS[AE]LB\w*(?:-\d+)?|ARRAffinity\w*|\w*GatewayAffinity\w*|GCI?LB|INGRESSCOOKIE|SERVERID"
    r"|BIGipServer.*|_ga\w*|_gid|.*[cx]srf.*",
    re.IGNORECASE,
)
"""What load balancers, CDNs, analytics and CSRF checks set."""
_LIKE_A_TOKEN = re.compile(r".*\d.*|.{16,}")
NAMES_A_TOKEN = re.compile(
    r"(?:sid|sess(?:ion)?|token|auth|authorization|jwt|login|cookie)(?:[-_.]?(?:id|v?\d+))?$",
    re.IGNORECASE,
)


def updated(jar: Jar, headers: Mapping[str, str]) -> Jar:
    """Returns the jar after applying a response's `Set-Cookie` headers."""
    jar = dict(jar)
    for line in (value for header, value in headers.items() if header.lower() == "set-cookie"):
        (name, value), *attributes = _pairs(line)
        if _has_expired({key.lower(): text for key, text in attributes}):
            jar.pop(name, None)
        elif name and (name + value).isprintable():
            jar[name] = value
    return jar


def with_cookies(headers: dict[str, str], jar: Jar) -> dict[str, str]:
    """Adds the jar to the headers. A cookie that the app set replaces one in the version's own `Cookie` header."""
    if not jar:
        return headers
    cookies = dict(_pairs(headers.get("Cookie", ""))) | jar
    return headers | {"Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items() if name)}


def has_a_session(jar: Jar) -> bool:
    return not all(map(_NO_SESSION.fullmatch, jar))


def is_a_token(name: str, value: str) -> bool:
    """Whether a cookie or a header plainly holds a credential, unlike `last_order=ORD-20271014`."""
    value = unquote(value)
    is_named = NAMES_A_TOKEN.search(name) and _LIKE_A_TOKEN.fullmatch(value)
    return " " not in value and bool(is_named or RANDOM.search(value))


def tokens_in(*jars: Jar) -> list[str]:
    """Returns the cookie values that are plainly credentials, which are redacted from a reply."""
    return [value.strip('"') for jar in jars for name, value in jar.items() if is_a_token(name, value)]


def possible_tokens_in(*jars: Jar) -> list[str]:
    """Returns the values that might be credentials, which are redacted from unjudged text such as an error."""
    return [value.strip('"') for jar in jars for value in jar.values() if _LIKE_A_TOKEN.fullmatch(value)]


def text_of(line: str) -> str:
    """Returns the readable text of a `Set-Cookie` header, or "" if it sets a token."""
    name, value = _pairs(line)[0]
    return "" if _NO_SESSION.fullmatch(name) or is_a_token(name, value) else f"{name}={unquote(value)}"


def encrypt(value: object, key: str) -> str:
    import pyrage

    reader = pyrage.x25519.Identity.from_str(key).to_public()
    return base64.b64encode(pyrage.encrypt(json.dumps(value).encode(), [reader])).decode()


def decrypt(text: str, key: str) -> object:
    """Returns the decrypted value, or None if another process encrypted it."""
    import pyrage

    try:
        return json.loads(pyrage.decrypt(base64.b64decode(text), [pyrage.x25519.Identity.from_str(key)]))
    except (pyrage.DecryptError, ValueError):
        return None


def _pairs(line: str) -> list[tuple[str, str]]:
    """Splits a cookie line. `http.cookies` would drop a cookie for one unknown attribute, and quote values anew."""
    return [
        (name.strip(), value.strip()) for name, _, value in (each.partition("=") for each in line.split(";"))
    ]


def _has_expired(attributes: Mapping[str, str]) -> bool:
    with suppress(KeyError, ValueError):
        return int(attributes["max-age"]) <= 0
    with suppress(KeyError, ValueError, OverflowError):
        return parsedate_to_datetime(attributes["expires"]).timestamp() <= time.time()
    return False
