"""Searches for many regular expressions at once, and runs each only on text that holds the literals it requires.

Python tries every alternative at every position, which makes the rules judge about four times slower. Most replies
have none of the literals, and looking for a plain string costs almost nothing.
"""

import re
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
from importlib import import_module
from itertools import compress
from operator import or_
from typing import Any

# The parser is not public, so `_needs` asks little of it: what it does not recognise, it takes to need nothing.
_parser = import_module("re._parser")
_PIECE = re.compile(r"[^\s\d]+")
_NEEDS = 3
_MOST_WORDS, _LONGEST_WORD = 20_000, 30

Needles = tuple[str, ...]
"""Literal strings, at least one of which a text must hold for a pattern to match."""


class _Alternative:
    def __init__(self, source: str) -> None:
        self._source = source
        needs = sorted(_needs(_parser.parse(source)), key=_rarity, reverse=True)
        self.needs = [*needs, *[("",)] * _NEEDS][:_NEEDS]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)


class AnyOf:
    """A set of patterns that matches as if joined by `|`. None may match the empty string, or set a flag."""

    def __init__(self, *sources: str) -> None:
        self.sources = sources

    def search(self, text: str, start: int = 0, end: int = sys.maxsize) -> re.Match[str] | None:
        matches = self._first_matches(text, start, end)
        return min(matches, key=re.Match.start) if matches else None

    def finditer(self, text: str, start: int = 0, end: int = sys.maxsize) -> Iterator[re.Match[str]]:
        ahead = self._first_matches(text, start, end)
        while ahead:
            yield (first := min(ahead, key=re.Match.start))
            start = first.end()
            moved = (each if each.start() >= start else each.re.search(text, start, end) for each in ahead)
            ahead = list(filter(None, moved))

    @cached_property
    def _indexed(self) -> tuple[list[_Alternative], int]:
        """Return the alternatives, and the position of their first bit in the shared index."""
        alternatives = list(map(_Alternative, self.sources))
        return alternatives, _index.add([each.needs[rank] for rank in range(_NEEDS) for each in alternatives])

    def _first_matches(self, text: str, start: int, end: int) -> list[re.Match[str]]:
        alternatives, first_bit = self._indexed
        size, met = len(alternatives), _index.met_in(text) >> first_bit
        found, matches = met & met >> size & met >> 2 * size & (1 << size) - 1, []
        while found:
            lowest = found & -found
            found ^= lowest
            if match := alternatives[lowest.bit_length() - 1].pattern.search(text, start, end):
                matches.append(match)
        return matches


class _Words(dict[str, int]):
    """A cache from each word seen to the bits of the needles that could lie in it or across it."""

    def __init__(self, bits: Mapping[str, int]) -> None:
        self.bits = bits
        self.last = "", bits.get("", 0)
        """A judge tries many patterns on one text, so the latest is kept with its bits."""

    def __missing__(self, word: str) -> int:
        if (pieces := _PIECE.findall(word)) != [word]:  # Numbers are too many to remember.
            return reduce(or_, map(self.__getitem__, pieces), 0)
        found = reduce(or_, compress(self.bits.values(), map(f" {word} ".__contains__, self.bits)), 0)
        if len(self) >= _MOST_WORDS:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = found
        return found


class _Index:
    """Gives each set of needles a bit, and finds in one pass over a text's words which sets it could hold."""

    def __init__(self) -> None:
        self._words, self._size, self._lock = _Words({}), 0, threading.Lock()

    def add(self, needs: Sequence[Needles]) -> int:
        """Give each set of needles a bit, and return the position of the first."""
        with self._lock:
            first, bits = self._size, defaultdict(int, self._words.bits)
            for place, needles in enumerate(needs, first):
                for needle in needles:
                    bits[_longest_piece(needle)] |= 1 << place
            self._words, self._size = _Words(bits), first + len(needs)
            return first

    def met_in(self, text: str) -> int:
        words = self._words
        last, met = words.last
        if text != last:
            met = reduce(or_, map(words.__getitem__, text.split()), words.bits.get("", 0))
            words.last = text, met
        return met


_index = _Index()


def _longest_piece(needle: str) -> str:
    """Return the needle's longest part within one word, with a space on each side where the word must end."""
    pieces = (
        " " * needle.endswith(" ", 0, each.start()) + each[0] + " " * needle.startswith(" ", each.end())
        for each in _PIECE.finditer(needle)
    )
    return max(pieces, key=len, default="")


def _rarity(needles: Needles) -> float:
    """Score needles as a filter: longer strings occur less often, and each extra one takes time to look for."""
    return -sum(4.0 ** -len(needle.strip().encode()) + 0.02 for needle in needles)


def _needs(sequence: Any) -> list[Needles]:
    needs: list[Needles] = []
    run = ""
    for code, argument in sequence:
        if code.name == "LITERAL":
            run += chr(argument)
            continue
        needs += [(run,)] if run else []
        run = ""
        if code.name == "SUBPATTERN" or (code.name in ("MAX_REPEAT", "MIN_REPEAT") and argument[0]):
            needs += _needs(argument[-1])
        elif code.name == "BRANCH" and all(branches := list(map(_needs, argument[1]))):
            found = {needle for branch in branches for needle in max(branch, key=_rarity)}
            needs.append(tuple(each for each in found if not any(other in each for other in found - {each})))
    return needs + ([(run,)] if run else [])
