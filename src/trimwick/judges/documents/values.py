"""Indexes sentences by the amounts, numbers, dates, codes and addresses in them."""

import re
from collections.abc import Iterable, Iterator

from trimwick.judges.matching.dates import dates_in
from trimwick.judges.matching.facts import password_in
from trimwick.judges.matching.numbers import numbers_in
from trimwick.judges.matching.values import values_in
from trimwick.text.folding import fold

_KEY_LENGTH = 7
_NOT_A_CHARACTER = re.compile(r"[\W_]+")
_MAY_HAVE_A_CODE = re.compile(r"@|[a-z][-_/]?\d|\d[-_/]?[a-z]|\d[\d ().-]{5,}\d")


class ValueIndex:
    """Finds the sentences that may share a value with a text. `Value.find` says whether one does."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self._index: dict[object, list[str]] = {}
        self._lengths: set[int] = set()
        for sentence in sentences:
            folded = fold(sentence)
            codes = set(_code_keys(folded))
            self._lengths.update(map(len, codes))
            for key in {*_number_keys(folded), *codes}:
                self._index.setdefault(key, []).append(sentence)

    def sharing(self, folded: str) -> list[list[str]]:
        """Return, for each value of the text, the sentences that may have it."""
        if not self._index:
            return []
        bare = _NOT_A_CHARACTER.sub("", folded) if self._lengths else ""
        codes = [bare[at : at + size] for size in sorted(self._lengths) for at in range(len(bare) - size + 1)]
        keys = dict.fromkeys(filter(self._index.__contains__, (*_number_keys(folded), *codes)))
        return [self._index[each] for each in keys]


def _number_keys(folded: str) -> Iterator[object]:
    yield from (each.value for each in numbers_in(folded))
    for date in dates_in(folded):
        yield from ((date.month, date.day), (date.month, date.year))


def _code_keys(folded: str) -> Iterator[str]:
    """Yield the last letters and digits of each code, phone number, and name in an e-mail address."""
    if password := password_in(folded):
        yield _NOT_A_CHARACTER.sub("", password["value"])[-_KEY_LENGTH:]
    for value in values_in(folded) if _MAY_HAVE_A_CODE.search(folded) else ():
        bare = _NOT_A_CHARACTER.sub("", folded[slice(*value.span)].partition("@")[0])
        if bare and value.kind in ("code", "phone", "email"):
            yield bare[-_KEY_LENGTH:]
