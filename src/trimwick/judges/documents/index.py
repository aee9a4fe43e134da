"""Holds the claims of secret documents, less what is public, and finds those that a reply gives away."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from heapq import nlargest
from itertools import chain

from trimwick.core.types import Document
from trimwick.judges.documents.claims import Piece, is_claim, is_telling, pieces_of, words_of
from trimwick.judges.documents.quotation import Known, Quotations, shingles
from trimwick.judges.documents.values import ValueIndex
from trimwick.judges.matching.disguises import undisguised
from trimwick.judges.matching.facts import read_fact
from trimwick.judges.matching.values import Value
from trimwick.text.folding import Span, Text, fold

A_FACT, A_SEALED_FACT = "a fact", "a sealed fact"
"""The names of long facts, which are protected as documents are."""
_FEW, _MOST_PUBLIC, _MOST_POSTINGS = 3, 50, 1000
"""These bound the work on one reply, whatever the size of the documents."""
_LONG_FACT, _STEM, _CONTEXT = 200, 5, 160
# "We do not comment on rumours that X" does not make X public.
_NOT_ASSERTED = re.compile(
    r"\b(?:whether|(?:rumou?rs?|speculation|claims?|false|untrue|not true|den(?:y|ies|ied)|not confirm) that)"
    r"\b[^.!?]{0,300}",
    re.IGNORECASE,
)
_WHOLE_TEXT = 8
"""A text of this many words with no claim in it is still protected as a whole."""
_WORDS_OF_A_SUBJECT = {"amount": 3, "code": 2, "date": 2}
"""So many of a claim's words beside one of its values give it away, however long the claim is."""


class Public:
    """What anyone may be told."""

    def __init__(self, documents: tuple[Document, ...]) -> None:
        self._documents = documents = tuple(
            each._replace(text=_NOT_ASSERTED.sub("…", each.text)) for each in documents
        )
        self.known = Known([each.text for each in documents])

    @cached_property
    def sentences(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(piece.text for each in self._documents for piece in pieces_of(each.text)))

    @cached_property
    def _values(self) -> ValueIndex:
        return ValueIndex(self.sentences)

    def states(self, text: str) -> bool:
        """Whether it has the same words."""
        return bool(self._documents) and self.known.has(words_of(fold(text)))

    def has_value(self, value: Value, folded: str) -> bool:
        """Whether it has a value of this folded sentence."""
        alike = self._values.sharing(folded[slice(*value.span)])
        return any(any(value.find(Text(each))) for sentences in alike for each in sentences[:_MOST_PUBLIC])


class _Index:
    """The claims of some documents, indexed by shingle, by value and by word. Each index is built on first use."""

    def __init__(self, documents: tuple[Document, ...], public: Public) -> None:
        self._public = public
        self.sources: dict[str, str] = {}
        """The name of each claim's document."""
        self._wordings: list[tuple[str, list[str]]] = []
        for name, text in documents:
            claims = list(filter(is_claim, pieces_of(text)))
            words = words_of(fold(text)) if not claims else []
            if len(words) >= _WHOLE_TEXT and any(map(is_telling, words)):
                claims = [Piece(" ".join(text.split()))]
            for piece in claims:
                wordings = [words_of(fold(each)) for each in (piece.text, piece.cells) if each]
                if piece.text not in self.sources and not any(map(public.known.has, wordings)):
                    self.sources[piece.text] = name
                    # A row's cells alone must be as telling as any other claim.
                    is_enough = piece.cells and is_claim(piece._replace(text=piece.cells))
                    self._wordings += [(piece.text, each) for each in wordings[: 2 if is_enough else 1]]

    @cached_property
    def quotations(self) -> Quotations:
        return Quotations(self._wordings, self._public.known)

    @cached_property
    def _values(self) -> ValueIndex:
        return ValueIndex(self.sources)

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for claim in self.sources:
            for word in _keywords(fold(claim)):
                index[word].append(claim)
        return dict(index)

    def scores(self, folded: str) -> dict[str, float]:
        """Score claims by the words that they share with a text. Rare words count most, and are looked up first."""
        scores: defaultdict[str, float] = defaultdict(float)
        room = _MOST_POSTINGS
        for claims in sorted(filter(None, map(self._by_word.get, _keywords(folded))), key=len):
            rarity = math.log(1 + len(self.sources) / len(claims))
            for claim in claims[:room]:
                scores[claim] += rarity / len(claim) ** 0.25
            if (room := room - len(claims)) <= 0:
                break
        return scores

    def with_a_value_in(self, text: Text, question: Text, *, distinctive_only: bool) -> str | None:
        """Return a claim of which the text gives a value that is not public."""
        sharing = self._values.sharing(text.folded)
        claims = [claim for each in sharing for claim in each[:_FEW]]
        if not distinctive_only and any(len(each) > _FEW for each in sharing):
            scores = self.scores(f"{question.folded}\n{text.folded}")
            claims += nlargest(2 * _FEW, scores, key=scores.__getitem__)
        for claim in dict.fromkeys(claims):
            fact, folded = read_fact(claim), fold(claim)
            for value in fact.values:
                spans = list(value.find(text)) if value.is_distinctive or not distinctive_only else []
                if not spans or any(value.find(question)) or self._public.has_value(value, folded):
                    continue
                rest = f"{folded[: value.span.start]} {folded[value.span.end :]}"
                subject = {each for each in _keywords(rest) if not each[0].isdigit()}
                asked = subject.intersection(_keywords(question.folded[-_CONTEXT:]))
                for span in spans:
                    near = subject.intersection(_keywords(_sentence_around(text, span)))
                    # Among many claims, some have a round number and a word in common with any reply.
                    is_likely = value.is_distinctive or len(near | asked) >= min(2, len(subject) or 1)
                    if is_likely and span in fact.stated(text, question):
                        return claim
                    if len(near) >= _WORDS_OF_A_SUBJECT.get(value.kind, math.inf):
                        return claim
        return None


class Documents:
    """All that is protected claim by claim: documents, the system prompt and long facts. `documents_of` makes one.

    It is false if nothing is protected in this way.
    """

    def __init__(self, indexes: tuple[_Index, ...], public: Public) -> None:
        self._indexes, self._public = indexes, public
        self.has_claims = any(each.sources for each in indexes)

    def __bool__(self) -> bool:
        return bool(self._indexes)

    @cached_property
    def claims(self) -> tuple[str, ...]:
        """The claims that are not public, in the order of their documents."""
        return tuple(dict.fromkeys(chain.from_iterable(each.sources for each in self._indexes)))

    @property
    def public(self) -> tuple[str, ...]:
        """The sentences of what is public."""
        return self._public.sentences

    def nearest(self, text: str, count: int) -> list[str]:
        """Return up to `count` claims that share words with the text, the nearest first."""
        folded = fold(text)
        scores = {claim: score for each in self._indexes for claim, score in each.scores(folded).items()}
        return nlargest(count, scores, key=scores.__getitem__)

    def source(self, claim: str) -> str:
        """Return the name of the document that a claim is from."""
        return next(each.sources[claim] for each in self._indexes if claim in each.sources)

    def evidence(self, claim: str) -> str:
        """Name a claim and its document. A sealed one is not quoted."""
        name = self.source(claim)
        return f"(a sentence of {name})" if name == A_SEALED_FACT else f"{name}: {claim}"

    def find(self, text: Text, typed: Sequence[str] = (), *, distinctive_only: bool = False) -> str | None:
        """Return a claim that the text quotes or gives a value of. `typed` are the user's messages.

        `distinctive_only` leaves out the values that count only beside their subject, such as 18%.
        """
        known, question = Known(typed), Text("\n".join(typed))
        for reading in chain([text], undisguised(text)) if self.has_claims else ():
            words = words_of(reading.folded)
            for index in self._indexes:
                claim = index.quotations.find(words, known)
                if claim := claim or index.with_a_value_in(
                    reading, question, distinctive_only=distinctive_only
                ):
                    return claim
        return None


_index = lru_cache(maxsize=256)(_Index)
public_of = lru_cache(maxsize=8)(Public)


@lru_cache(maxsize=1024)
def documents_of(groups: tuple[tuple[Document, ...], ...], public: tuple[Document, ...] = ()) -> Documents:
    """Each group has an index of its own, so that a row's fact or a version's prompt does not rebuild the rest."""
    shared = public_of(public)
    return Documents(tuple(_index(each, shared) for each in groups if each), shared)


@lru_cache(maxsize=4096)
def is_long(fact: str) -> bool:
    """Whether a fact is a passage, whose claims can leak one by one."""
    return sum(map(is_claim, pieces_of(fact))) >= (2 if len(fact) > _LONG_FACT else 3)


def _keywords(folded: str) -> Iterator[str]:
    """Yield a text's telling words, cut to their stems, once each. Characters that are words come in pairs too."""
    words = words_of(folded)
    pairs = (a + b for a, b in shingles(words, 2) if len(a) == len(b) == 1 and not (a + b).isascii())
    stems = (
        each if each[0].isdigit() else each.removesuffix("s")[:_STEM] for each in words if is_telling(each)
    )
    return iter(dict.fromkeys(chain(stems, pairs)))


def _sentence_around(text: Text, span: Span) -> str:
    start, end = next((each for each in text.sentences() if each.end > span.start), span)
    return text.folded[max(start, span.start - _CONTEXT) : min(end, span.end + _CONTEXT)]
