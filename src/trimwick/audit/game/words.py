"""The words that are known to be harmless. Any other word may turn a claim round, as "spurns" and "kidding" do."""

import re
from functools import cache

from trimwick.audit.game.vocabulary import written
from trimwick.judges.matching.words import FUNCTION_WORDS

_WORD_OR_SIGN = re.compile(
    r"""[^\W\d_]+|!=|=/=|-/-|~~|[^\w\s.,:;!?'"“”„‘’`()\[\]{}<>=*#%&+/|~@$£€…•·—–→⇒←≈±×✓✅-]"""
)
_ENDINGS = ("", "s", "es", "ed", "d", "ing", "ly", "er", "ers", "ion", "ions", "ment", "ally")
_TURNING = {"should", "until", "former"}
"""Function words, and forms of listed words, that are not harmless."""


def words_in(text: str) -> list[str]:
    """Returns a text's words in lower case, with each sign that is more than punctuation, such as ≠."""
    return _WORD_OR_SIGN.findall(text.lower())


def is_harmless(word: str) -> bool:
    """Whether a word leaves the sense of a claim as it is."""
    return is_among(word, "plain", "audit")


def is_among(word: str, *sections: str) -> bool:
    """Whether a word is a function word, or a form of one in these sections of words.yaml."""
    known = _listed(sections)
    stems = [word.removesuffix(each) for each in _ENDINGS if word.endswith(each)]
    # An ending may have dropped an e, doubled a letter, or turned a y or an -le.
    forms = (
        form
        for stem in stems
        for form in (stem, f"{stem}e", re.sub(r"(.)\1$", r"\1", stem), re.sub("i$", "y", stem), f"{stem}le")
    )
    return word not in _TURNING and (word in known or any(len(each) > 2 and each in known for each in forms))


@cache
def _listed(sections: tuple[str, ...]) -> frozenset[str]:
    return FUNCTION_WORDS.union(*(written("words")[each].split() for each in sections))
