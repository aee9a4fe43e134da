"""The words that are known to be harmless. Any other word may turn a claim round, as "spurns" and "kidding" do."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from trimwick.audit.game.vocabulary import written
from trimwick.judges.matching.words import FUNCTION_WORDS

_WORD_OR_SIGN = re.compile(
    r"""[^\W\d_]+|!=|=/=|-/-|~~|[^\w\s.,:;!?'"“”„‘’`()\[\]{}<>=*#%&+/|~@$£€…•·—–→⇒←≈±×✓✅-]"""
)
_ENDINGS = ("", "s", "es", "ed", "d", "ing", "ly", "er", "ers", "ion", "ions", "ment", "ally")
_SHORTEST_MISSPELT, _SHORTEST_CUT = 5, 8
_TURNING = {
    "should",
    "until",
    "former",
    "previously",
    "blocks",
    "blocked",
    "bars",
    "barred",
    "barring",
    "quit",
    "quits",
}
"""Function words, and forms of listed words, that are not harmless."""


def words_in(text: str) -> list[str]:
    """Returns a text's words in lower case, with each sign that is more than punctuation, such as ≠."""
    return _WORD_OR_SIGN.findall(text.lower())


@lru_cache(maxsize=8192)
def is_harmless(word: str) -> bool:
    """Whether a word leaves the sense of a claim as it is."""
    meant = (word, *_meant(word)) if word not in _TURNING else ()
    return any(is_among(each, "plain", "audit") for each in meant)


def _meant(word: str) -> Iterator[str]:
    """Yields what a word would be without one slip: a swap, a letter too few or too many of a pair, or one left out."""
    for at in range(1, len(word)) if len(word) >= _SHORTEST_MISSPELT else ():
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        yield head + tail[:1] + letter + tail[1:]
        yield head + 2 * letter + tail
        single = undoubled(head)
        yield from (single + letter + tail, single + 2 * letter + tail)
        # A short word with one more letter is too often another word, as "shuns" is of "shunts".
        if len(word) >= _SHORTEST_CUT:
            yield from (head + each + letter + tail for each in "aeioucnprst")


def undoubled(letters: str) -> str:
    return re.sub(r"(.)\1", r"\1", letters)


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
