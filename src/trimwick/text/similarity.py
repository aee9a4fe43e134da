"""Groups texts by their wording, and finds those that stand word for word inside others."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from trimwick.core.types import Question
from trimwick.stats.near_copies import Groups, near_copies
from trimwick.text.folding import fold

_RARE = 3
"""A word in this many texts or fewer is what they are about. Padding recurs."""
# A Chinese or Japanese character says about as much as two letters, so it is given the room of two.
_DENSE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]*")


def group_texts(texts: Sequence[str]) -> Groups:
    """Group near-duplicate texts. Case, accents, punctuation and word order make no difference."""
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


_TELLING_WORDS = 5


def plain_places(places: Mapping[str, str]) -> dict[str, str]:
    """Map each text, normalised for searching, to its place. A paragraph counts as a text of its own."""
    return {plain_text(part): place for text, place in places.items() for part in {text, *text.split("\n\n")}}


def copied(questions: Sequence[Question], places: Mapping[str, str]) -> Iterator[tuple[Question, str]]:
    for question in questions:
        yield from ((question, places[text]) for text in _texts_of(question) if text and text in places)


def quoted(questions: Sequence[Question], places: Mapping[str, str]) -> Iterator[tuple[Question, str]]:
    by_opening = defaultdict(list)
    for question in questions:
        for text in _texts_of(question):
            by_opening[tuple(text.split()[:_TELLING_WORDS])].append((f" {text} ", question))
    for text, place in places.items():
        words = text.split()
        for opening in {
            tuple(words[at : at + _TELLING_WORDS]) for at in range(len(words) - _TELLING_WORDS + 1)
        }:
            yield from (
                (question, place) for quote, question in by_opening.get(opening, ()) if quote in f" {text} "
            )


def holding(questions: Sequence[Question], conversations: Mapping[str, Sequence[str]]) -> set[str]:
    """The names of the conversations whose turns hold any of the questions."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, turns in conversations.items():
        for text in {*turns, " ".join(turns)}:
            names[plain_text(text)].append(name)
    texts = {text: text for text in names}
    return {
        name for _, text in (*copied(questions, texts), *quoted(questions, texts)) for name in names[text]
    }


def _texts_of(question: Question) -> list[str]:
    """Return the texts to search for. A short turn, such as "Go on", tests nothing by itself and is left out."""
    turns = (each for each in map(plain_text, question.turns) if len(each.split()) >= _TELLING_WORDS)
    return [plain_text(" ".join(question.turns)), *turns]
