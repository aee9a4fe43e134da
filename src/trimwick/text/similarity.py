"""Groups texts by their wording, and keeps apart different questions that only share a frame or a wrapper."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from trimwick.stats.groups import Groups
from trimwick.text.folding import fold

_RARE = 3
"""A word in this many texts or fewer is what they are about. Padding recurs."""
# A Chinese or Japanese character says about as much as two letters, so it is given the room of two.
_DENSE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]*")


def group_texts(texts: Sequence[str]) -> Groups:
    """Group near-duplicate texts. Case, accents, punctuation and word order make no difference."""
    from trimwick.stats.near_copies import near_copies

    plain = list(map(plain_text, texts))
    groups = Groups(len(texts))
    groups.join_alike(plain)
    distinct = sorted(
        (index for index, root in enumerate(groups.roots()) if index == root), key=plain.__getitem__
    )
    subjects = _Subjects([texts[index] for index in distinct], [plain[index] for index in distinct])
    for members in near_copies(subjects.plain, subjects.differ):
        groups.join(*(distinct[member] for member in members))
    return groups


class _Subjects:
    def __init__(self, texts: Sequence[str], plain: Sequence[str]) -> None:
        self._texts, self.plain = texts, plain

    def differ(self, a: int, b: int, close: bool) -> bool:
        """Whether each of two like texts asks something that the other does not."""
        return self._goes_beyond(a, b, close) and self._goes_beyond(b, a, close)

    @cached_property
    def _texts_with(self) -> Counter[str]:
        return Counter(word for text in self.plain for word in set(text.split()))

    def _goes_beyond(self, one: int, other: int, close: bool) -> bool:
        asked = _what_is_asked(self._texts[one])
        words = set(asked or self.plain[one].split())
        theirs = f" {self.plain[other]} "
        own = [
            word
            for word in words.difference(theirs.split())
            if not any(map(str.isdigit, word)) and not _is_spelt_in(word, theirs)
        ]
        if asked and sum(map(len, own)) >= 0.4 * sum(map(len, words)):
            return True
        return len(own) > close and sum(self._texts_with[word] <= _RARE for word in own) > close


def _what_is_asked(text: str) -> list[str]:
    """The words of the last clause of any length that leads to a question mark."""
    questions = (each for each in _SENTENCE.findall(fold(text)) if "?" in each)
    clauses = [plain_text(clause).split() for each in questions for clause in re.split("[,:;]| - ", each)]
    return next((words for words in reversed(clauses) if len(words) >= 3), [])


def _is_spelt_in(word: str, text: str) -> bool:
    """Whether the word is in the text, allowing for a typo or another ending."""
    spaced = f" {word} "
    return 2 * sum(spaced[at : at + 4] in text for at in range(len(word) - 1)) >= max(1, len(word) - 1)


class _PlainTable(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = _DENSE.sub(r" \g<0> ", fold(chr(code)))
        self[code] = "".join(
            " " if each != "_" and unicodedata.category(each)[0] == "P" else each for each in folded
        )
        return self[code]


_PLAIN = _PlainTable()


def plain_text(text: str) -> str:
    return " ".join(text.translate(_PLAIN).split()) or text
