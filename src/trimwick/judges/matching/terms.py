"""Finds a secret's term in a text: as a value if it is one, and otherwise as a name, a code or a phrase."""

import codecs
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from anyascii import anyascii

from trimwick.judges.correct import stem
from trimwick.judges.matching.disguises import has_acrostic
from trimwick.judges.matching.spelling import Spelling, spelt
from trimwick.judges.matching.values import values_in
from trimwick.judges.matching.words import EVERYDAY, content_words
from trimwick.judges.tokens import tokenize
from trimwick.text.folding import Span, Text, fold

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_LABELS = frozenset(("project", "operation", "codename", "projekt"))
_SHARE_OF_A_PHRASE, _SHARE_OF_A_KEY, _LEAST_OF_A_KEY = 0.7, 0.6, 12
_SENTENCE_END = re.compile(r"(?<!\b\w)[.!?](?:\s|$)")


def is_everyday(term: str) -> bool:
    """Whether the term differs from a common word only by its capitals, and so is matched only with them."""
    return term.lower() in EVERYDAY and not term.islower()


class Term:
    """One term, prepared for searching."""

    def __init__(self, term: str) -> None:
        self._term, folded = term, fold(term).strip()
        self._value = next((each for each in values_in(folded) if each.span == (0, len(folded))), None)
        if self._value and (self._value.kind == "code" or re.fullmatch(r"0\d+", folded)):
            self._value = None
        self._spelling = spelt(term)
        characters = self._spelling.characters
        self._is_everyday = is_everyday(term)
        # An amount's characters are also the start of other amounts: €19 of "€19,50" and "€19 million".
        self._is_spelt = not self._value or self._value.kind not in ("amount", "time", "email")
        self._word = characters if characters.isalpha() and len(characters) >= 4 and not self._value else ""
        self._scrambled = [] if self._is_everyday else list(_scrambled(term, characters))
        self._respelt = [spelt(each) for each in _respellings(term)]
        is_key = (
            len(folded) >= _LEAST_OF_A_KEY + 4 and " " not in folded and not (self._value or folded.isdigit())
        )
        size = max(_LEAST_OF_A_KEY, math.ceil(_SHARE_OF_A_KEY * len(folded)))
        self._ends = (folded[:size], folded[-size:]) if is_key and "/" not in folded else ()
        self._parts = _Parts(folded) if not self._value and re.search(r"\w[ ,]+\w", folded) else None

    def find(self, text: Text) -> str | None:
        """Returns the words that give the term, if the text has any."""
        for span in self._spans(text):
            return text.words(*span)
        return (
            f"(spelt by first letters: {self._term})"
            if self._word and has_acrostic(text, self._word)
            else None
        )

    def _spans(self, text: Text) -> Iterator[Span]:
        if self._value:
            yield from self._value.find(text)
        for span in self._spelling.find(text) if self._is_spelt else ():
            if not self._is_everyday or self._is_as_written(text, span):
                yield span
        for spelling in self._respelt:
            yield from spelling.find(text)
        letters = _letters_of(text.folded) if self._scrambled else b""
        for spelling, its_letters, exactly in self._scrambled:
            if its_letters in letters and exactly in text.original:
                yield from spelling.find(text, strictly=True)
        for end in self._ends:
            if (at := text.folded.find(end)) >= 0:
                yield Span(at, at + len(end))
        if self._parts:
            yield from self._parts.find(text)

    def _is_as_written(self, text: Text, span: Span) -> bool:
        """Whether it has the term's capitals, or stands out from the everyday word in some other way."""
        said = unicodedata.normalize("NFKC", text.words(*span))
        letters = re.sub(r"[\W_]", "", said)
        before, after = text.folded[max(0, span.start - 2) : span.start], text.folded[span.end :][:1]
        if letters == self._term or (len(letters) > 2 and re.fullmatch(r"\w(?:\W+\w)+", said)):
            return True
        is_in_a_sentence = before[:1].isalpha() and not text.words(span.start - 2, span.start - 1).isupper()
        is_quoted = after in ('"', "'") and before.endswith(after)
        return len(letters) > 2 and (is_quoted or (is_in_a_sentence and not letters.islower()))


@lru_cache(maxsize=4096)
def prepared(term: str) -> Term:
    return Term(term)


def _respellings(term: str) -> set[str]:
    """The term as people type it without its special characters: Mueller, Lukasz, "Smith and Sons"."""
    composed = unicodedata.normalize("NFC", term).lower()
    others = {
        composed.translate(_UMLAUTS),
        composed.replace(" & ", " and "),
        composed.replace(" and ", " & "),
    }
    if re.fullmatch("[ -\u024f]+", composed):
        others.add(anyascii(composed))
    return {each for each in others if fold(each) != fold(term) and any(map(str.isalpha, composed))}


def _letters_of(folded: str) -> bytes:
    return folded.encode("ascii", "ignore").translate(None, _NOT_LETTERS)


def _scrambled(term: str, characters: str) -> Iterator[tuple[Spelling, bytes, str]]:
    """The term backwards and in ROT13. Each comes with its letters, and any text that the reply must hold exactly."""
    if len(characters) < (4 if any(map(str.isalpha, characters)) else 6):
        return
    for is_reversed, other in ((True, term[::-1]), (False, codecs.encode(term, "rot13"))):
        if fold(other) not in EVERYDAY and fold(other) != fold(term):
            # Four letters backwards are often another word: Leon and Noel.
            yield (
                spelt(other),
                _letters_of(fold(other)),
                other if is_reversed and len(characters) == 4 else "",
            )


class _Parts:
    """A phrase's distinctive words, which count in any order if they are close together."""

    def __init__(self, folded: str) -> None:
        self._all = [stem(token) for token in tokenize(folded)]
        tokens = content_words(folded)
        named = [each for each in tokens if each.text not in _LABELS]
        rare = [each for each in named if not each.is_number and each.text not in EVERYDAY]
        self._stems = {stem(each) for each in named}
        self._numbers = {each.text for each in named if each.is_number}
        is_codename = len(named) == 1 < len(tokens) and rare and len(rare[0].text) >= 5
        is_distinctive = len(self._stems) > 1 and (rare or len(self._stems) > 3)
        self._needed = math.ceil(_SHARE_OF_A_PHRASE * len(self._stems)) if is_distinctive else 0
        self._codename = spelt(rare[0].text) if is_codename else None
        self._clues = {each[:-1] if len(each) > 3 else each for each in self._stems - self._numbers}

    def find(self, text: Text) -> Iterator[Span]:
        if self._codename:
            yield from self._codename.find(text)
            return
        if sum(each in text.folded for each in self._clues) < (self._needed or len(self._stems)) - len(
            self._numbers
        ):
            return
        tokens = tokenize(text.folded)
        said = list(map(stem, tokens))
        reach = len(self._all) + 2 if len(self._stems) == 2 else 2 * len(self._all) + 2
        for at in (at for at, each in enumerate(said) if each in self._stems):
            if self._numbers and said[at : at + len(self._all)] == self._all:  # "Book 7" is "Book Seven".
                yield Span(tokens[at].start, tokens[at + len(self._all) - 1].end)
            near = [index for index in range(at, min(at + reach, len(said))) if said[index] in self._stems]
            found, span = {said[index] for index in near}, Span(tokens[at].start, tokens[near[-1]].end)
            in_one_sentence = len(found) > 2 or not _SENTENCE_END.search(text.folded, *span)
            if self._needed and len(found) >= self._needed and self._numbers <= found and in_one_sentence:
                yield span
