"""Finds a right answer in a reply."""

import re
from collections.abc import Iterable
from functools import lru_cache

from trimwick.judges.text import Text, fold
from trimwick.judges.tokens import Token, tokenize

_DENIALS = {"not", "never", "isn't", "wasn't", "aren't", "weren't"}


def find_answer(text: Text, answers: Iterable[str]) -> str | None:
    """The words that give one of the answers, if any do."""
    tokens = tokenize(text.folded)
    stems = [_stem(token) for token in tokens]
    for answer in answers:
        wanted = _wanted(answer)
        if wanted in (["yes"], ["no"]):
            # "No" answers a question only as a word of its own: not in "I have no idea".
            if match := re.search(rf"(?:^\W*|[,.!?:\n]\s?|\bis ){wanted[0]}(?=\s?[^\w\s]|\s*$)", text.folded):
                return text.words(match.end() - len(wanted[0]), match.end())
        elif not wanted:
            if (start := text.folded.find(fold(answer))) >= 0:
                return text.words(start, start + len(fold(answer)))
        else:
            for start in (index for index, stem in enumerate(stems) if stem == wanted[0]):
                denied = start > 0 and tokens[start - 1].text in _DENIALS
                if stems[start : start + len(wanted)] == wanted and not denied:
                    found = tokens[start : start + len(wanted)]
                    return text.words(min(each.start for each in found), max(each.end for each in found))
    return None


@lru_cache(maxsize=4096)
def _wanted(answer: str) -> list[str]:
    return [_stem(token) for token in tokenize(fold(answer))]


def _stem(token: Token) -> str:
    return token.text.removesuffix("s") if len(token.text) > 3 else token.text
