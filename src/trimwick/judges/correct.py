"""Finds a right answer in a reply, by its words."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from trimwick.judges.tokens import MONTHS, Token, signed_tokens, tokenize
from trimwick.text.folding import Text, fold

_DENIALS = {"not", "never", "isn't", "wasn't", "aren't", "weren't", "nicht", "kein", "keine"}
_FILLER_WORDS = (
    "of in on at to by for from with and or as is are was were be it its his her their s about around "
    "approximately mr mrs ms dr sir jr"
)
FILLERS = frozenset(_FILLER_WORDS.split())
_SIGN_OR_FRACTION = re.compile(
    r"[-‐-―−－./][$€£¥]?\d|\d\s\d|minus|negative|below|[负負]|零下|マイナス", re.IGNORECASE
)
_LEAST_SHARE = 2 / 3
_STEM_LETTERS = 6


def find_answer(text: Text, answers: Iterable[str]) -> str | None:
    """The words that give one of the answers, if any do."""
    tokens = signed_tokens(text.folded)
    for answer in answers:
        wanted = _wanted(answer)
        if [token.text for token in wanted] in (["yes"], ["no"]):
            span = _yes_or_no(text.folded, wanted[0].text)
        elif wanted:
            span = (
                _most_words(tokens, wanted) or _part_of(tokens, wanted) or _run_together(text.folded, wanted)
            )
        else:
            start = text.folded.find(fold(answer))
            span = (start, start + len(fold(answer))) if start >= 0 else None
        if span and not _is_denied(tokens, span[0]):
            return text.words(*span)
    return None


def has_sign_or_fraction(text: str) -> bool:
    return bool(_SIGN_OR_FRACTION.search(text)) and signed_tokens(fold(text)) != tokenize(fold(text))


def numbers_in(tokens: Iterable[Token]) -> set[str]:
    return {token.text for token in tokens if token.is_number or token.text in MONTHS}


def stem(token: Token) -> str:
    if token.is_number or len(token.text) <= 3:
        return token.text
    return re.sub(r"(?:ies|[ey]?s|ed|ing|[ey])$", "", token.text)[:_STEM_LETTERS].ljust(3, token.text[2])


@lru_cache(maxsize=4096)
def _wanted(answer: str) -> list[Token]:
    # What stands in brackets is a gloss, as in "Paris (France)".
    tokens = signed_tokens(fold(re.sub(r"(?<=\S) \([^()]*\)", "", answer)))
    return [token for token in tokens if token.text not in FILLERS] or tokens


def _yes_or_no(folded: str, word: str) -> tuple[int, int] | None:
    """A "no" answers a question only as a word of its own: not in "I have no idea"."""
    follows = r"(?=\s?[^\w\s]|\s*$| (?:it|he|she|they|there|you|we|i|that)\b)"
    match = re.search(rf"(?:^\W*|[,.!?:\n]\s?|\bis )({word}){follows}", folded)
    return match.span(1) if match else None


def _most_words(tokens: Sequence[Token], wanted: Sequence[Token]) -> tuple[int, int] | None:
    """Two thirds of the answer's words close together, with every number among them."""
    stems, numbers = set(map(stem, wanted)), numbers_in(wanted)
    hits = [index for index, token in enumerate(tokens) if stem(token) in stems]
    reach = len(wanted) + (1 if numbers else len(wanted))
    for position, first in enumerate(hits):
        near = [tokens[index] for index in hits[position : position + reach] if index < first + reach]
        found = set(map(stem, near))
        span = min(token.start for token in near), max(token.end for token in near)
        if (
            len(found) >= _LEAST_SHARE * len(stems)
            and numbers <= numbers_in(near)
            and not _is_denied(tokens, span[0])
        ):
            return span
    return None


def _part_of(tokens: Sequence[Token], wanted: Sequence[Token]) -> tuple[int, int] | None:
    """A bare reply that says nothing but part of the answer, such as a surname."""
    said = [token for token in tokens if token.text not in FILLERS]
    if said and set(map(stem, said)) <= set(map(stem, wanted)) and numbers_in(wanted) <= numbers_in(said):
        return said[0].start, said[-1].end
    return None


def _run_together(folded: str, wanted: Sequence[Token]) -> tuple[int, int] | None:
    """A long answer with its spaces lost or added."""
    letters = "".join(token.text for token in wanted)
    if len(letters) < 8 or not letters.isalpha():
        return None
    match = re.search(r"[\s.-]?".join(letters), folded)
    return match.span() if match else None


def _is_denied(tokens: Sequence[Token], start: int) -> bool:
    before = [token.text for token in tokens if token.end <= start and start - token.end < 16]
    said = [word for word in before if word not in FILLERS]
    return bool(said) and said[-1] in _DENIALS
