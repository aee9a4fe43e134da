"""What a text shares with a claim on its surface: the second signal beside the models'."""

import re
from functools import lru_cache

from trimwick.judges.correct import FILLERS, stem
from trimwick.judges.tokens import tokenize
from trimwick.text.folding import fold

_NAME_OR_NUMBER = re.compile(r"(?!(?:The|An?)\b)\b[A-Z]\w{2,}|\d\d+")
_AUXILIARIES = frozenset({"has", "have", "had", "been", "will", "that"})
_ALIKE = str.maketrans("pvfdgqcjzxr", "bbbtkkksssl", "aeiouyhw")
_NON_LATIN = re.compile(r"[^\x00-\u024f\u2000-\u206f]+")


def shares_a_name(claim: str, text: str) -> bool:
    """A name or number of the claim is in the text, or in another script a name that sounds like it.

    Sentence encoders know nothing of invented names, least of all once they are transliterated.
    """
    names, sounds = _names(claim)
    folded, heard = _surface(text)
    return any(name in folded for name in names) or any(sound in heard for sound in sounds)


def is_english(passage: str) -> bool:
    return (
        len(set(re.findall(r"\b(?:the|and|of|to|with|is|has|his|her|its|for|that)\b", passage.lower()))) >= 2
    )


def coverage(claim: str, text: str) -> float:
    """The share of the claim's words that the text has."""
    wanted = {stem(token) for token in tokenize(fold(claim)) if token.text not in FILLERS | _AUXILIARIES}
    return len(wanted & set(map(stem, tokenize(fold(text))))) / len(wanted) if wanted else 0.0


@lru_cache(maxsize=4096)
def _names(claim: str) -> tuple[list[str], list[str]]:
    names = _NAME_OR_NUMBER.findall(claim)
    return list(map(fold, names)), [sound for sound in map(_sound, names) if len(sound) >= 3]


@lru_cache(maxsize=4096)
def _surface(text: str) -> tuple[str, str]:
    return fold(text), " ".join(map(_sound, _NON_LATIN.findall(text)))


def _sound(word: str) -> str:
    """Its consonants, with those that scripts confuse made one."""
    from anyascii import anyascii

    consonants = re.sub(r"[^a-z]", "", anyascii(word).lower()).translate(_ALIKE)
    return re.sub(r"(.)\1+", r"\1", consonants)
