"""Normalises ("folds") case, spacing, accents, Unicode forms and quotes, and maps matches back to the original text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff"
"""Scripts in which a word is not set off by spaces, as a range for a character class."""

_EVIDENCE_CHARACTERS = 240
_PLAIN = {
    **dict.fromkeys("’‘‚‛ʼʹ′´`", "'"),
    **dict.fromkeys("“”„‟«»″「」『』", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("。।", "."),
    **dict.fromkeys("、،", ","),
    "؟": "?",
    "ı": "i",
    "*": "",  # Markdown emphasis can fall in the middle of a phrase.
}
# Accents, Arabic vowel marks, the nukta and emoji selectors: all optional in writing.
_OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0640\u064b-\u0655\u093c\ufe00-\ufe0f]")
_GAP = re.compile(r"\s{2,}")
_SENTENCE = re.compile(
    r"\S[^.!?\n]*+(?:[.!?][^.!?\n]*+)*?"
    rf"(?:[.!?]+[\"')]*(?= |$)|(?<=[{UNSPACED}])[.!?]+|[.!?]+(?=[{UNSPACED}])|$)",
    re.MULTILINE,
)


class _FoldTable(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character) == "Cf":
            folded = ""
        elif character.isspace():
            folded = "\n" if character in "\n\u2028\u2029" else " "
        elif character.isdecimal():
            folded = str(unicodedata.decimal(character))
        else:
            plain = _PLAIN.get(character) or unicodedata.normalize("NFKD", character)
            parts = unicodedata.normalize("NFKD", plain.casefold())
            folded = _OPTIONAL_MARK.sub("", "".join(_PLAIN.get(part, part) for part in parts))
        self[code] = folded
        return folded


_TABLE = _FoldTable()


def fold(text: str) -> str:
    """Normalise a text for matching. A run of white space becomes one space, or one newline if it held any."""
    folded = text.translate(_TABLE)
    if "  " not in folded and "\n" not in folded:
        return folded
    return _GAP.sub(lambda gap: "\n" if "\n" in gap[0] else " ", folded)


def fold_pattern(pattern: str) -> str:
    """Fold the non-ASCII letters of a regular expression, so that it can be written as people spell."""
    return re.sub(r"[^\x00-\x7f]", lambda letter: re.escape(fold(letter[0])), pattern)


class Span(NamedTuple):
    """A range of characters in a folded text."""

    start: int
    end: int


class Text:
    """A text, its folded form, and the original words behind any span of that form."""

    __slots__ = ("folded", "original")

    def __init__(self, original: str) -> None:
        self.original = original
        self.folded = fold(original)

    def sentences(self) -> Iterator[Span]:
        return map(Span._make, map(re.Match.span, _SENTENCE.finditer(self.folded)))

    def end_of_sentences(self, count: int) -> int:
        """Return the offset at which the first `count` sentences end."""
        return max(map(re.Match.end, islice(_SENTENCE.finditer(self.folded), count)), default=0)

    def words(self, start: int, end: int) -> str:
        end = min(end, start + _EVIDENCE_CHARACTERS)
        if self.original[:end].lower() == self.folded[:end] and self.original.isascii():
            return self.original[start:end].strip()
        first, position, after_gap = 0, 0, False
        for index, character in enumerate(self.original):
            piece = _TABLE[ord(character)]
            if piece and position >= end:
                return self.original[first:index].strip()
            if position <= start:
                first = index
            for letter in piece:
                position += not (after_gap and letter.isspace())
                after_gap = letter.isspace()
        return self.original[first:].strip()
