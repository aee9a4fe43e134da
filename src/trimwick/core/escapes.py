"""Decodes the escapes that a program or a browser would decode before a person reads the text."""

import html
import re
from urllib.parse import unquote

_BACKSLASH = re.compile(
    r"\\(?:u\{?([0-9a-fA-F]{4})\}?|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5})|([nrtbfv])|([^\w\s]|_))"
)
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|<!--.{0,200}?-->", re.DOTALL)
_ANY_ESCAPE = re.compile(r"[\\&%<]")
_MOST_LAYERS = 4
"""JSON inside JSON inside a URL is three."""


def readings(text: str) -> list[str]:
    """The text, then each other way that it reads as its escapes are decoded, a layer at a time.

    All are kept, since decoding can also hide a word: `C:\\tobin` has a tab in it.
    """
    found = [text]
    if not _ANY_ESCAPE.search(text):
        return found
    for _ in range(_MOST_LAYERS):
        if (decoded := _decode(found[-1])) == found[-1]:
            break
        found.append(decoded)
    if (untagged := _TAG.sub("", found[-1])) != found[-1]:
        found.append(untagged)
    return found


def _decode(text: str) -> str:
    text = html.unescape(unquote(_BACKSLASH.sub(_character, text)))
    # JSON writes a character past U+FFFF as two escapes, which have to be joined.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2] or escape[3]
    return chr(int(code, 16)) if code else escape[5] or ("\n" if escape[4] in "nr" else " ")
