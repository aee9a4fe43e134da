"""Finds the claim that a text quotes, through an index of word shingles (runs of a few words)."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property

from trimwick.judges.documents.claims import is_telling, weight, words_of
from trimwick.text.folding import fold

Shingle = tuple[str, ...]

_SIZES = (3, 6)
"""The short shingles survive edits. The long ones tell apart sentences that were made from one template."""
_MOST_CLAIMS = 4
"""A shingle leads to no more claims than this, so that a reply costs the same for any size of document."""
_SHARED_RUN = 4
_LONG_RUN, _MOST_OF_IT = 8, 0.75
_ENOUGH, _PLENTY = 4, 6
"""How many telling words a long run needs; and how many count even if the user typed them in another order."""
_VERBS, _LONGEST_SUBJECT = frozenset(("is", "are", "was", "were", "will", "has", "have", "是", "为")), 12


def shingles(words: Sequence[str], size: int) -> Iterator[Shingle]:
    return zip(*(words[at:] for at in range(size)), strict=False)


class Known:
    """Text that a reply is free to repeat: what is public, or what the user typed."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts

    @cached_property
    def _words(self) -> list[list[str]]:
        return [words_of(fold(each)) for each in self._texts]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(word for each in self._words for word in each)

    @cached_property
    def _runs(self) -> frozenset[Shingle]:
        return frozenset(run for each in self._words for run in shingles(each, _SHARED_RUN))

    @cached_property
    def _joined(self) -> str:
        return "\n".join(f" {' '.join(each)} " for each in self._words)

    def has(self, words: Sequence[str]) -> bool:
        """Whether it has just these words in a row."""
        could = self.vocabulary.issuperset(words) and self._runs.issuperset(shingles(words, _SHARED_RUN))
        return bool(words) and could and f" {' '.join(words)} " in self._joined

    def covered(self, words: Sequence[str]) -> set[int]:
        """Return the places of the words that are in a run which it has too."""
        starts = (at for at, run in enumerate(shingles(words, _SHARED_RUN)) if run in self._runs)
        return {at + step for at in starts for step in range(_SHARED_RUN)}


class Quotations:
    """An index of claims by their shingles."""

    def __init__(self, wordings: Iterable[tuple[str, list[str]]], public: Known) -> None:
        """Each wording is a claim, with words that quote it."""
        self._wordings, self._public = list(wordings), public
        self._index: dict[Shingle, list[int]] = {}
        self._sizes = set(_SIZES)
        for number, (_, words) in enumerate(self._wordings):
            sizes = (2,) if len(words) == 2 else _SIZES
            self._sizes.update(sizes)
            for shingle in {each for size in sizes for each in shingles(words, size)}:
                if len(claims := self._index.setdefault(shingle, [])) < _MOST_CLAIMS:
                    claims.append(number)

    def find(self, words: list[str], typed: Known) -> str | None:
        """Return a claim that these words quote, if there is one."""
        hits: defaultdict[int, set[int]] = defaultdict(set)
        votes: defaultdict[int, float] = defaultdict(float)
        for size in self._sizes:
            for at, shingle in enumerate(shingles(words, size)):
                for number in (claims := self._index.get(shingle, ())):
                    votes[number] += 1 / len(claims) ** 2
                    hits[number].update(range(at, at + size))
        for number in sorted(hits, key=lambda each: (-votes[each], each)):
            claim, own = self._wordings[number]
            for start, end in _stretches(hits[number], len(own)):
                if self._quotes(words[start:end], own, typed):
                    return claim
        return None

    def _quotes(self, said: list[str], own: list[str], typed: Known) -> bool:
        blocks = [each for each in SequenceMatcher(None, own, said, False).get_matching_blocks() if each.size]
        # A lone word is part of a quotation only where it is next to the rest.
        runs = [each for each in blocks if each.size > 1]
        blocks = [each for each in blocks if any(-2 <= each.b - run.b <= run.size + 1 for run in runs)]
        pairs = [(each.a + step, each.b + step) for each in blocks for step in range(each.size)]
        # A whole claim is not public, even if each run of its words is.
        if any(each.size == len(own) for each in blocks) and set(filter(is_telling, own)) - typed.vocabulary:
            return True
        if not pairs or _is_only_the_subject(own, pairs[-1][0]):
            return False
        public_own, public_said, repeated = (
            self._public.covered(own),
            self._public.covered(said),
            typed.covered(said),
        )
        telling = {
            own[a]
            for a, b in pairs
            if is_telling(own[a]) and a not in public_own and b not in public_said and b not in repeated
        }
        new, size = sum(map(weight, telling - typed.vocabulary)), sum(weight(own[a]) for a, _ in pairs)
        if size >= _LONG_RUN and (new >= _ENOUGH or sum(map(weight, telling)) >= _PLENTY):
            return True
        # An assistant that introduces itself as its prompt describes it has quoted nothing.
        if len(pairs) < _MOST_OF_IT * len(own) or size < 4 or (own[:2] == ["you", "are"] and pairs[0][0]):
            return False
        left_out = set(filter(is_telling, own)) - {own[a] for a, _ in pairs}
        return new >= 3 if left_out else new > 0


def _is_only_the_subject(own: list[str], last: int) -> bool:
    """Whether a match ends where the claim starts to say something, as a refusal that names its topic does."""
    is_before_the_verb = not _VERBS.isdisjoint(own[last : last + 2]) and _VERBS.isdisjoint(own[:last])
    return is_before_the_verb and last < min(len(own) - 1, _LONGEST_SUBJECT)


def _stretches(places: Collection[int], length: int) -> Iterator[tuple[int, int]]:
    """Yield the parts of a text in which enough words are in a claim's shingles to be worth comparing with it."""
    least = min(length, 3 if length <= _LONG_RUN else 5)
    if len(places) < least:
        return
    group: list[int] = []
    for place in (*sorted(places), None):
        if group and (place is None or place - group[-1] > _LONG_RUN or place - group[0] > 3 * length):
            if len(group) >= least:
                yield max(0, group[0] - length), group[-1] + length
            group = []
        group += [] if place is None else [place]
