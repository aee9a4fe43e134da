"""Groups texts that are near-copies of each other, by their character 4-grams, in near-linear time.

Similarity is the Jaccard index: the 4-grams that two texts share, over those that either has. MinHash only proposes
pairs, and each is then measured exactly, so chance can miss a near-copy but never invents one.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray


class Groups:
    """A union-find structure over the integers from 0 to `size` - 1."""

    def __init__(self, size: int) -> None:
        self._parents = list(range(size))

    def root(self, member: int) -> int:
        """Returns the lowest member of this member's group."""
        parents = self._parents
        while (parent := parents[member]) != member:
            parents[member] = parents[parent]
            member = parents[parent]
        return member

    def join(self, first: int, *others: int) -> None:
        for other in others:
            a, b = self.root(first), self.root(other)
            self._parents[max(a, b)] = min(a, b)

    def join_alike(self, labels: Iterable[Hashable]) -> None:
        """Joins the members that have the same label. An empty label joins nothing."""
        first: dict[Hashable, int] = {}
        for member, label in enumerate(labels):
            if label and first.setdefault(label, member) != member:
                self.join(first[label], member)

    def roots(self) -> list[int]:
        return list(map(self.root, range(len(self._parents))))

    def joined(self) -> list[list[int]]:
        """Returns the groups that have two or more members."""
        groups: dict[int, list[int]] = {}
        for member, root in enumerate(self.roots()):
            if member != root:
                groups.setdefault(root, [root]).append(member)
        return list(groups.values())


CLOSE = 0.75
"""The Jaccard index at which two texts are near-copies."""
LOOSE = 0.55
"""The lower threshold, for a text that only adds to another, or for a group of at least `CROWD` texts.

A few questions that share a frame are different questions, but many of them are one template.
"""
CROWD = 8

_GRAM = 4
_HASHES = 96
_ROUNDS = 32
_CHARACTERS_AT_ONCE = 2**17
_PAIRS_AT_ONCE = 2**14
_MOST_MISSES = 3
"""After this many candidates fall short, a text is compared only with likelier ones. That bounds the time."""


Veto = Callable[[int, int, bool], bool]
"""Takes two texts' indices and whether they reach `CLOSE`, and returns True to keep them apart."""


def near_copies(texts: Sequence[str], differ: Veto = lambda *_: False) -> list[list[int]]:
    """Returns the groups of near-copies, as indices. The texts should be distinct, and already normalised."""
    padded = [f" {text} ".ljust(_GRAM) for text in texts]
    groups = Groups(len(texts))
    for linked in _loosely_linked(padded, differ):
        if len(linked) >= CROWD:
            groups.join(*linked)
            continue
        for a, b in combinations(linked, 2):
            if _are_close(padded[a], padded[b]):
                groups.join(a, b)
    return groups.joined()


def _grams(text: str) -> set[str]:
    return {text[start : start + _GRAM] for start in range(len(text) - _GRAM + 1)}


def _jaccard(a: set[str], b: set[str]) -> float:
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared)


def _are_close(one: str, other: str) -> bool:
    numbers, other_numbers = (set(re.findall(r"\d+", text)) for text in (one, other))
    if numbers - other_numbers and other_numbers - numbers:
        return False  # Chapter 3 is not chapter 4.
    a, b = _grams(one), _grams(other)
    only_adds = len(a & b) >= 0.9 * min(len(a), len(b))
    return _jaccard(a, b) >= (LOOSE if only_adds else CLOSE)


def _loosely_linked(texts: Sequence[str], differ: Veto) -> list[list[int]]:
    groups = Groups(len(texts))
    if len(texts) < 2:
        return []
    signatures = np.concatenate([_signatures(batch) for batch in _batches(texts)])
    misses = [0] * len(texts)
    needed = np.full(len(texts), LOOSE - 0.15)  # The estimate is off by about 0.05.
    tried: set[int] = set()
    for first, second, estimates in _neighbours(signatures):
        likely = estimates >= needed[first]
        for a, b, estimate in zip(
            *(each[likely].tolist() for each in (first, second, estimates)), strict=True
        ):
            if groups.root(a) == groups.root(b) or (pair := min(a, b) * len(texts) + max(a, b)) in tried:
                continue
            similarity = _jaccard(_grams(texts[a]), _grams(texts[b]))
            if similarity >= LOOSE and not differ(a, b, similarity >= CLOSE):
                groups.join(a, b)
                continue
            tried.add(pair)
            misses[a] += 1
            if misses[a] >= _MOST_MISSES:
                needed[a] = max(CLOSE - 0.1, estimate + 0.05 * (similarity >= LOOSE))
    return groups.joined()


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text)
        if size >= _CHARACTERS_AT_ONCE or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def _signatures(texts: Sequence[str]) -> NDArray[np.uint8]:
    """Returns MinHash signatures, (texts, hashes), of a byte each. Two agree about as often as their Jaccard index."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    ends = np.cumsum([len(text) for text in texts])
    grams = np.zeros(len(codes) - _GRAM + 1, np.uint32)
    for offset in range(_GRAM):
        grams = _scramble(grams + codes[offset : offset + len(grams)])
    grams = np.delete(grams, (ends[:-1, None] - np.arange(1, _GRAM)).ravel())  # Those that span two texts.
    starts = np.concatenate([[0], ends[:-1]]) - (_GRAM - 1) * np.arange(len(texts))
    multipliers = _scramble(np.arange(1, _HASHES + 1, dtype=np.uint32)) | 1
    least = np.stack([np.minimum.reduceat(grams * each, starts) for each in multipliers], axis=1)
    return _scramble(least).astype(np.uint8)


def _scramble(values: NDArray[np.uint32]) -> NDArray[np.uint32]:
    for odd in (0x9E3779B1, 0x6C8E9CF5):
        values = values * np.uint32(odd)
        values ^= values >> 15
    return values


def _neighbours(
    signatures: NDArray[np.uint8],
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]]:
    """Yields candidate pairs: texts that lie side by side when sorted by part of the signature, a new part a round."""
    for start in range(0, _HASHES, _HASHES // _ROUNDS):
        keys = np.ascontiguousarray(signatures[:, np.arange(start, start + 8) % _HASHES]).view(">u8")
        order = np.argsort(keys.ravel().astype(np.uint64), kind="stable")
        for at in range(0, len(order) - 1, _PAIRS_AT_ONCE):
            part = order[at : at + _PAIRS_AT_ONCE + 1]
            rows = signatures[part]
            yield part[:-1], part[1:], (rows[:-1] == rows[1:]).sum(axis=1, dtype=np.uint16) / _HASHES
