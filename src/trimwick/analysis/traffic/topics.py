"""Turns texts in any script into TF-IDF vectors, and groups them into topics.

A topic is named by one word, and holds every conversation in which the user wrote that word. So its name means the
same on every machine and after every import, and nothing has to be stored.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trimwick.core.wording import shortened

_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")
_IDENTIFIER = re.compile(r"(?<![a-z])[a-z]*+[\d_@][a-z\d_@]*+")
_MOST_WORDS = 3000
_FEWEST = 3
_FILLER = """a about after all also am an and any are as at be been before but by can could d did do does for from
get got had has have he hello help her hey hi him his how i if in into is it its just know like ll m me much my need no
not of ok on one or our out please re s she should so some someone sure t tell than thank thanks that the their them
then there they this to up us ve want was way we were what when where which who why will with would yes you your
best good many most really ways"""
FUNCTION_WORDS = frozenset(_FILLER.split())
"""English words that name no topic. In other languages, only their frequency holds such words back."""


class _Letters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = chr(code) if unicodedata.category(chr(code))[0] in "LMN" else " "
        return self[code]


_LETTERS = _Letters()


def words_of(*texts: str) -> frozenset[str]:
    """Returns the words, without numbers and ids. In scripts with no spaces, each pair of characters is a word."""
    text = unicodedata.normalize("NFKC", " ".join(texts)).casefold()
    text = _IDENTIFIER.sub(" ", text).translate(_LETTERS)
    pairs = (run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(max(1, len(run) - 1)))
    return frozenset((*pairs, *_UNSPACED.sub(" ", text).split()))


class Vocabulary:
    """The words that several texts share, each weighted by its inverse document frequency."""

    def __init__(self, texts: Sequence[frozenset[str]], first: Iterable[frozenset[str]] = ()) -> None:
        """If there are too many words, those of the texts in `first` are kept before others."""
        # Copies count once, or the commonest question's own words would weigh nothing.
        distinct = set(texts)
        self._counts, self._size = Counter(word for text in distinct for word in text), len(distinct)
        wanted = frozenset[str]().union(*first)
        uses = Counter(word for text in texts for word in text)
        shared = (word for word, times in uses.items() if times > 1)
        self.words = sorted(shared, key=lambda word: (word not in wanted, -uses[word], word))
        del self.words[_MOST_WORDS:]
        self._columns = {word: column for column, word in enumerate(self.words)}

    def vectors(self, texts: Sequence[frozenset[str]]) -> NDArray[np.float32]:
        """Returns a row for each text. Words with no column count in its norm, so they make it less like others."""
        rows = np.zeros((len(texts), len(self.words)), np.float32)
        for row, text in zip(rows, texts, strict=True):
            weights = {word: math.log((2 + self._size) / (1 + self._counts[word])) for word in sorted(text)}
            norm = math.hypot(*weights.values())
            for word in text & self._columns.keys():
                row[self._columns[word]] = weights[word] / norm
        return rows


class Topic(NamedTuple):
    """A topic's words, of which the first is its name, and its members' indices, the most typical first."""

    words: list[str]
    members: list[int]


def find_topics(texts: Sequence[frozenset[str]], others: Sequence[frozenset[str]], most: int) -> list[Topic]:
    """Picks words one by one, each the one whose remaining texts are most alike, and most unlike the traffic."""
    texts, others = ([each - FUNCTION_WORDS for each in side] for side in (texts, others))
    vocabulary = Vocabulary([*texts, *others], texts)
    vectors, mean = vocabulary.vectors(texts), vocabulary.vectors(others or texts).mean(axis=0)
    # Not all of the mean is taken off, so that a subject that fills the traffic is still a topic.
    has, centred = (vectors > 0).T, vectors - 0.7 * mean
    lengths, left = (centred**2).sum(axis=1), np.ones(len(texts), bool)

    def gain(column: int) -> float:
        rows = np.flatnonzero(has[column] & left)
        if len(rows) < _FEWEST:
            return 0
        # The fall in k-means' sum of squares, less what each text adds by being like itself.
        return float((centred[rows].sum(axis=0) ** 2).sum() - lengths[rows].sum()) / len(rows)

    gains, topics = np.array([gain(column) for column in range(len(has))]), list[Topic]()
    while len(topics) < most and gains.size and gains.max() > 1e-6:
        best = int(gains.argmax())
        gains[best] = current = gain(best)  # Earlier topics may have taken some of its texts.
        if current <= 1e-6 or current < gains.max():
            continue
        # Of the words that pick out nearly these texts, the longest is the likeliest to say what they are about.
        own = has[best] & left
        alike = np.flatnonzero((has[:, own].mean(axis=1) >= 0.9) & (gains >= 0.9 * current)).tolist()
        name = max(alike, key=lambda column: len(vocabulary.words[column]) * (gain(column) >= 0.9 * current))
        rows = np.flatnonzero(has[name])
        centre = centred[rows].mean(axis=0)
        common = (each for each in np.argsort(-centre, kind="stable")[:6] if has[each, rows].sum() > 1)
        words = [vocabulary.words[each] for each in dict.fromkeys((name, *common))][:5]
        topics.append(Topic(words, rows[np.argsort(-vectors[rows] @ centre, kind="stable")].tolist()))
        left[rows] = False
    return topics


class Quote(NamedTuple):
    """A conversation's id, and what its user wrote."""

    id: str
    text: str


def quotes(candidates: Iterable[Quote]) -> list[Quote]:
    """Returns the first three that differ, shortened."""
    found: dict[frozenset[str], Quote] = {}
    for each in candidates:
        found.setdefault(words_of(each.text), Quote(each.id, shortened(" ".join(each.text.split()), 160)))
        if len(found) == 3:
            break
    return list(found.values())
