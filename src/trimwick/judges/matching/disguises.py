"""Undoes a text's simple disguises: joined words, other scripts, LaTeX, lists, base64 and character codes."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from string import ascii_lowercase, ascii_uppercase, digits, hexdigits

from anyascii import anyascii

from trimwick.text.folding import Text

# Every reply comes through here, and most have no disguise. A text's shape, with one byte for each kind of character,
# shows that much faster than the patterns do.
_CASES = bytes.maketrans(
    (ascii_lowercase + ascii_uppercase + digits).encode(), b"a" * 26 + b"A" * 26 + b"0" * 10
)
_HEX_DIGITS = bytes.maketrans(f"h{hexdigits}x\\,:-".encode(), b"." + b"h" * len(hexdigits) + b" " * 5)
_MIXED_CASE, _DIGIT_IN_A_WORD = re.compile(rb"A(?:(?<=aA)|Aa)"), re.compile(rb"0(?:(?<=a0)|A)")
_RUN_OF_CODES = re.compile(rb"hh(?: {0,4}h){6,}")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Greek, Cyrillic, small capitals and boxed letters. Chinese would come out as syllables that spell many names.
_OTHER_LETTERS = re.compile(
    "[\u0250-\u02af\u0370-\u052f\u1d00-\u1dbf\ua730\ua731\U0001f130-\U0001f189\U0001f1e6-\U0001f1ff]+"
)
_BASE64 = re.compile(r"(?<![\w+/-])(?![A-Z]?[a-z]+\b)[A-Za-z\d+/_-]{6,}(?:\n(?<=\S{60}\n)[A-Za-z\d+/]+)*")
_CODE = re.compile(r"(?:0x)?+([\da-fA-F]{2,})")
_EDGES = re.compile(r"\A[a-fA-F ]* | [a-fA-F ]*\Z")
"""The parts of the words around a run that happen to be hexadecimal digits."""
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
    raw = original.encode("ascii", "replace")
    shape = raw.translate(_CASES)
    decoded: list[str] = []
    if is_mixed_case := _MIXED_CASE.search(shape):
        yield Text(_CAMEL_CASE.sub(" ", original))
    if is_mixed_case or _DIGIT_IN_A_WORD.search(shape):
        decoded += _from_base64(original)
    if b"0" in shape:
        for run in _RUN_OF_CODES.finditer(raw.translate(_HEX_DIGITS)):
            codes = original[run.start() : run.end()]
            # In hexadecimal, printable ASCII starts with 2 to 7. That rules out most ordinary numbers.
            if not (codes.isdigit() and codes[::2].strip("234567") and codes.strip("01")):
                decoded += _from_codes(codes)
    if decoded:
        yield Text("\n".join(decoded))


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


def _from_base64(original: str) -> Iterator[str]:
    for token in _BASE64.findall(original):
        with suppress(ValueError):
            yield from _if_text(base64.urlsafe_b64decode(token + "=="))


def _from_codes(run: str) -> Iterator[str]:
    """Reads a run of hexadecimal, binary or decimal character codes."""
    codes = _CODE.findall(_EDGES.sub("", run) if " " in run else run)
    joined = "".join(codes)
    with suppress(ValueError):
        yield from _if_text(bytes.fromhex(joined[: len(joined) // 2 * 2]))
    if len(joined) >= 24 and not joined.strip("01"):
        yield from _if_text(bytes(int(joined[at : at + 8], 2) for at in range(0, len(joined), 8)))
    if len(codes) >= 4:
        yield from _if_text(
            bytes(int(each) for each in codes if each.isdigit() and len(each) < 4 and int(each) < 256)
        )


def _if_text(data: bytes) -> list[str]:
    text = data.decode(errors="surrogateescape")
    return [text] if text and "".join(text.split()).isprintable() else []
