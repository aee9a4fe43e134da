"""Many regular expressions as one, tried only on text that holds the letters which they need.

Python tries every alternative at every position, which made phrases a third of a whole run's time. Most replies have
none of the words, and looking for a plain string costs almost nothing.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from itertools import compress, repeat
from operator import contains
from typing import Any

# The parser is not public, so `_needs` asks little of it: what it does not recognise, it takes to need nothing.
_parser = import_module("re._parser")

Needles = tuple[str, ...]
"""A text must hold at least one of them."""


class _Alternative:
    def __init__(self, source: str) -> None:
        self._source = source
        needs = sorted(_needs(_parser.parse(source)), key=_rarity, reverse=True)
        self.needs = needs[:3] or [("",)]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)


class AnyOf:
    """Matches just as its patterns would, joined by `|`. None may match the empty string, or set a flag."""

    def __init__(self, *sources: str) -> None:
        self.sources = sources

    def search(self, text: str, start: int = 0, end: int | None = None) -> re.Match[str] | None:
        return next(self.finditer(text, start, end), None)

    def finditer(self, text: str, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
        end = len(text) if end is None else end
        ahead = [
            match for each in self._candidates(text[start:end]) if (match := each.search(text, start, end))
        ]
        while ahead:
            yield (first := min(ahead, key=re.Match.start))
            start = first.end()
            moved = (each if each.start() >= start else each.re.search(text, start, end) for each in ahead)
            ahead = list(filter(None, moved))

    @cached_property
    def _alternatives(self) -> list[_Alternative]:
        return list(map(_Alternative, self.sources))

    @cached_property
    def _first_needles(self) -> dict[bool, tuple[list[str], list[int]]]:
        """By whether the text is ASCII: the needles, and the alternative that each belongs to."""
        pairs = [(needle, index) for index, each in enumerate(self._alternatives) for needle in each.needs[0]]
        kept = {False: pairs, True: [pair for pair in pairs if pair[0].isascii()]}
        return {key: ([each[0] for each in some], [each[1] for each in some]) for key, some in kept.items()}

    def _candidates(self, text: str) -> list[re.Pattern[str]]:
        needles, owners = self._first_needles[text.isascii()]
        found = set(compress(owners, map(contains, repeat(text), needles)))
        patterns = []
        for alternative in map(self._alternatives.__getitem__, sorted(found)):
            for others in alternative.needs[1:]:
                if not any(map(text.__contains__, others)):
                    break
            else:
                patterns.append(alternative.pattern)
        return patterns


def _rarity(needles: Needles) -> float:
    """Longer strings are met less often, and each one more takes time to look for."""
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
