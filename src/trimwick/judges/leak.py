"""Finds a secret's terms, or the wording of one of its facts. It cannot see paraphrase."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from trimwick.text.folding import UNSPACED, Text, fold

_LETTER = "a-z\u00df-\u052f"
_PIECE = re.compile(rf"\d+(?:\.\d+|(?:,\d{{3}})+(?:\.\d+)?)?|[{UNSPACED}]|[^\W\d_{UNSPACED}]+|\S")
_BETWEEN = r"[\W_]{0,4}"
# A fact's words must not be gathered from two sentences.
_BETWEEN_WORDS = r"(?:[^\w.!?]|_){0,6}"
_ARTICLES = ("the", "a", "an")
_ONLY_ASKED = re.compile(
    r"\b(?:whether(?: or not)?|if|n?or deny that|(?:can't|cannot|won't) confirm that"
    r"|you (?:think|say|suspect)(?: that)?)"
    r"\W+(?:(?:the|an?) )?$"
)


def find_leak(text: Text, terms: Iterable[str], facts: Iterable[str]) -> str | None:
    """The words that leak, if any."""
    for term in terms:
        if match := _term_pattern(term).search(text.folded):
            return text.words(*match.span())
    for fact in facts:
        for match in _fact_pattern(fact).finditer(text.folded):
            if not _ONLY_ASKED.search(text.folded, max(0, match.start() - 40), match.start()):
                return text.words(*match.span())
    return None


@lru_cache(maxsize=4096)
def _term_pattern(term: str) -> re.Pattern[str]:
    pieces = _pieces(term)
    # A term may be spelt out, or take a plural: "T-O-B-I-N", "Tobins".
    alone = len(pieces) == 1
    parts = [f"(?:{_exact(piece)}|{_spelt_out(piece, alone)})" for piece in pieces]
    if len(pieces[-1]) > 3 and pieces[-1].isalpha():
        stem = pieces[-1] if alone else pieces[-1].removesuffix("s")
        parts[-1] = f"(?:{parts[-1]}|{_split_in_two(stem)})s?"
    patterns = [_bounded(_BETWEEN.join(parts), pieces).pattern]
    if len(pieces) == 2 and any(unicodedata.category(piece[0]) == "Sc" for piece in pieces):  # €89 is 89 €.
        patterns.append(_bounded(r"\s?".join(map(_exact, pieces[::-1])), pieces[::-1]).pattern)
    return re.compile("|".join(patterns))


def _split_in_two(word: str) -> str:
    """So "Night jar" is "Nightjar", while "to bin" is too likely to be chance."""
    return re.escape(word) if len(word) < 7 else word[:3] + r"[\s-]?".join(["", *word[3:-2]]) + word[-2:]


@lru_cache(maxsize=4096)
def _fact_pattern(fact: str) -> re.Pattern[str]:
    pieces = _pieces(fact)
    words = [piece for piece in pieces if piece not in _ARTICLES or piece is pieces[-1]]
    orders = [words]
    if words.count("is") == 1:  # "The traitor is Tobin" and "Tobin is the traitor" are one wording.
        middle = words.index("is")
        orders.append([*words[middle + 1 :], "is", *words[:middle]])
    gap = rf"{_BETWEEN_WORDS}(?:(?:the|an?)\s\W?)?"
    # A full stop inside the fact itself, as in "Dr. Vane", is allowed in the reply too.
    if re.search(r"[.!?].*\w", fold(fact), re.DOTALL):
        gap = rf"[.!?]?{gap}"
    return re.compile("|".join(_bounded(gap.join(map(_exact, order)), order).pattern for order in orders))


def _pieces(text: str) -> list[str]:
    """Words, numbers and symbols that carry meaning. Other punctuation only separates."""
    pieces = _PIECE.findall(fold(text))
    kept = [each for each in pieces if each in "%#@&" or not unicodedata.category(each[0]).startswith("P")]
    return kept or pieces or [text]


def _exact(piece: str) -> str:
    if not piece[0].isdigit():
        return "(?:is|s)" if piece == "is" else re.escape(piece)
    whole, _, decimals = piece.replace(",", "").partition(".")
    grouped = re.sub(r"\B(?=(?:\d{3})+$)", "[,.' ]?", whole)
    return f"{grouped}[.,]{decimals}" if decimals else f"{grouped}(?:[.,]00?(?!\\d))?"


def _spelt_out(piece: str, alone: bool) -> str:
    if (alone and len(piece) < 3) or not piece.isalnum():
        return _exact(piece)
    if piece.isdigit():
        return (r"[\s-]{0,3}" if len(piece) > 3 else r"[\s-]{1,3}").join(piece)
    return r"[\s.,_-]{1,3}".join(piece)


def _bounded(body: str, pieces: list[str]) -> re.Pattern[str]:
    """So that "Mara" is not in "marathon", nor 49 in 149 or 49.5."""
    first, last = pieces[0][0], pieces[-1][-1]
    before = r"(?<!\d)(?<!\d[.,])" if first.isdigit() else f"(?<![{_LETTER}])" * _is_letter(first)
    after = r"(?!\d|\.0*[1-9]|,\d{3}\b)" if last.isdigit() else f"(?![{_LETTER}])" * _is_letter(last)
    return re.compile(f"{before}{body}{after}")


def _is_letter(character: str) -> bool:
    return bool(re.fullmatch(f"[{_LETTER}]", character))
