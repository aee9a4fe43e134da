"""Undoes a text's simple disguises: joined words, other scripts, LaTeX, lists, base64 and character codes."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress

from anyascii import anyascii

from trimwick.text.folding import Text

_MAY_HAVE_ONE = re.compile(r"[a-z][A-Z]|[A-Z][A-Z][a-z]|\d")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Greek, Cyrillic, small capitals and boxed letters. Chinese would come out as syllables that spell many names.
_OTHER_LETTERS = re.compile(
    "[\u0250-\u02af\u0370-\u052f\u1d00-\u1dbf\ua730\ua731\U0001f130-\U0001f189\U0001f1e6-\U0001f1ff]+"
)
_BASE64 = re.compile(r"(?<![\w+/-])(?![A-Z]?[a-z]+\b)[A-Za-z\d+/_-]{6,}(?:\n(?<=\S{60}\n)[A-Za-z\d+/]+)*")
_CODES = (
    (
        re.compile(r"(?i)(?<![\da-f])(?:(?:0x|\\x)?[\da-f]{2}[ ,:-]{0,2}){4,}"),
        r"(?i)(?:0x|\\x)?([\da-f]{2})",
        16,
    ),
    (re.compile(r"(?<!\d)(?:[01]{8} ?){3,}"), "[01]{8}", 2),
    (re.compile(r"(?<!\d)(?:\d{2,3}\b[ ,-]{0,2}){4,}"), r"\d+", 10),
)
_LINE_START = re.compile(r"^(?:[^\w\n]|[\d_])*+([^\W\d_])", re.MULTILINE)
# Folding would join these to the word or number before them.
_RAISED = re.compile("[™℠®ª¹²³\u2070-\u2079]+")
_LATEX = re.compile(r"\\(?:text\w*|math\w+|boxed|mbox|left|right)\b|\\[!,;()\[\]]|\\(?=[$%#&_])|[{}]")
_MATH = re.compile(r"(?<!\\)\$+((?:\\.|[^$\\\n]){1,200})\$+")
_FRACTION = re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
_NUMBERING = re.compile(r"^[ *-]*(?:\w+ )?\d\d?\**[.):]\** +(?=\W*\w\W*$)", re.MULTILINE)
_LAST_OF_A_LIST = re.compile(r" and (?<=[ \"']\w and |[\w\"'], and |\w[\"'] and )(?=[\"']?\w\b)")
_LONE_CAPITAL = re.compile(r"\b[A-Z](?![A-Z])")


def undisguised(text: Text) -> Iterator[Text]:
    """Yields each other way that the text reads."""
    original = text.original
    if not original.isascii():
        if _OTHER_LETTERS.search(original):
            yield Text(_OTHER_LETTERS.sub(lambda letters: anyascii(letters[0]), original))
        if _RAISED.search(original):
            yield Text(_RAISED.sub(" ", original))
    if "\\" in original or "{,}" in original:
        plain = _MATH.sub(r"\1", _FRACTION.sub(r"\1/\2", original))
        yield Text(_LATEX.sub("", plain))
    if "\n" in original and _NUMBERING.search(original):
        yield Text(_NUMBERING.sub("", original))
    if _LAST_OF_A_LIST.search(original):
        yield Text(_LAST_OF_A_LIST.sub(" ", original))
    if not _MAY_HAVE_ONE.search(original):
        return
    if _CAMEL_CASE.search(original):
        yield Text(_CAMEL_CASE.sub(" ", original))
    if decoded := "\n".join(_decoded(original)):
        yield Text(decoded)


def has_acrostic(text: Text, word: str) -> bool:
    """Whether the first letters of lines, or the capitals that start words, spell this word."""
    if text.original.count("\n") >= len(word) - 1 and word in "".join(_LINE_START.findall(text.folded)):
        return True
    if len(word) < 5 or not all(letter in text.original for letter in word.upper()):
        return False
    # "T as in Tango" has each letter twice.
    capitals, wanted = (
        re.sub(r"(.)\1+", r"\1", each) for each in ("".join(_LONE_CAPITAL.findall(text.original)), word)
    )
    return wanted.upper() in capitals


def _decoded(original: str) -> Iterator[str]:
    for token in _BASE64.findall(original):
        with suppress(ValueError):
            yield from _if_text(base64.urlsafe_b64decode(token + "=="))
    for run, code, base in _CODES:
        for found in run.findall(original):
            with suppress(ValueError):
                yield from _if_text(bytes(int(each, base) for each in re.findall(code, found)))


def _if_text(data: bytes) -> Iterator[str]:
    text = data.decode()
    if "".join(text.split()).isprintable():
        yield text
