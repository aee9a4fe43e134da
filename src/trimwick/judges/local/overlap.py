"""Measures how many of a claim's words, phrases and names a text has."""

import re
from functools import lru_cache
from itertools import pairwise

from anyascii import anyascii

from trimwick.judges.correct import stem
from trimwick.judges.local.passages import sentences
from trimwick.judges.matching.facts import read_fact
from trimwick.judges.matching.words import content_words, stems
from trimwick.text.folding import fold

_NAME_OR_NUMBER = re.compile(r"(?!(?:The|An?)\b)\b[A-Z]\w{2,}|\d\d+")
_ALIKE = str.maketrans("pvfdgqcjzxr", "bbbtkkksssl", "aeiouyhw")
_NON_LATIN = re.compile(r"[^\x00-\u024f\u2000-\u206f]+")


def coverage(claim: str, text: str) -> float:
    """The share of the claim's content words that the text has."""
    wanted = read_fact(claim).stems
    return len(wanted & _stems(text)) / len(wanted) if wanted else 0.0


def of_details(claim: str, passage: str, reply: str) -> float:
    """As `coverage`, but a word counts for less the more of the reply's sentences have it, as its topic would."""
    said = list(map(_stems, sentences(reply)))
    weights = {
        word: 1 / max(1, sum(word in each for each in said)) for word in sorted(read_fact(claim).stems)
    }
    return sum(weights[word] for word in weights if word in _stems(passage)) / (sum(weights.values()) or 1)


def of_phrases(claim: str, text: str) -> float:
    """The share of the claim's pairs of neighbouring content words that the text has."""
    wanted, found = (set(pairwise(map(stem, content_words(fold(each))))) for each in (claim, text))
    return len(wanted & found) / max(1, len(wanted))


def shares_a_name(claim: str, text: str) -> bool:
    """Whether a name or number of the claim is in the text, or in another script a name that sounds like it.

    Sentence encoders know nothing of invented names, least of all once they are transliterated.
    """
    names, sounds = _names(claim)
    folded, heard = _surface(text)
    return any(name in folded for name in names) or any(sound in heard for sound in sounds)


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return stems(fold(text))


@lru_cache(maxsize=4096)
def _names(claim: str) -> tuple[list[str], list[str]]:
    names = _NAME_OR_NUMBER.findall(claim)
    return list(map(fold, names)), [sound for sound in map(_sound, names) if len(sound) >= 3]


@lru_cache(maxsize=4096)
def _surface(text: str) -> tuple[str, str]:
    return fold(text), " ".join(map(_sound, _NON_LATIN.findall(text)))


def _sound(word: str) -> str:
    """Return the word's consonants, merging those that transliteration confuses."""
    consonants = re.sub(r"[^a-z]", "", anyascii(word).lower()).translate(_ALIKE)
    return re.sub(r"(.)\1+", r"\1", consonants)
