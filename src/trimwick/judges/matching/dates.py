"""Reads the times and dates in a folded text, in figures or with a month's name in one of several languages."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from trimwick.judges.tokens import NUMBER_WORDS
from trimwick.text.folding import Span, fold_pattern

_MONTHS = (
    "jan|january|januar[i]?|jänner|janvier|enero|janeiro|gennaio|января?|stycznia",
    "feb|february|februar[i]?|février|febrero|fevereiro|febbraio|февраля?|lutego",
    "mar|march|märz|mars|marzo|março|maart|марта?|marca",
    "apr|april|avril|abril|aprile|апреля?|kwietnia",
    "may|mai|mayo|maio|maggio|mei|мая|maja",
    "jun|june|juni|juin|junio|junho|giugno|июня?|czerwca",
    "jul|july|juli|juillet|julio|julho|luglio|июля?|lipca",
    "aug|august|augustus|août|agosto|августа?|sierpnia",
    "sept?|september|septembre|septiembre|setembro|settembre|сентября?|września",
    "oct|october|oktober|octobre|octubre|outubro|ottobre|октября?|października",
    "nov|november|novembre|noviembre|novembro|ноября?|listopada",
    "dec|december|dezember|décembre|diciembre|dezembro|dicembre|декабря?|grudnia",
)
_NAMES = [re.compile(fold_pattern(each)) for each in _MONTHS]
_MONTH = rf"(?P<month>{'|'.join(each.pattern for each in _NAMES)})(?![a-z])\.?"
_DAY = rf"(?P<day>\d\d?(?!\d|[:,.]\d)|(?:twenty[ -]|thirty[ -])?(?:{'|'.join(NUMBER_WORDS)})\b)(?:st|nd|rd|th|er|o|\.)?"
_YEAR = r"(?:(?:,| de| of)?[ -](?P<year>(?:19|20)\d\d)(?!\d))?"
_BEFORE = r"(?<![a-z\d])"
_NAMED = (
    re.compile(rf"{_BEFORE}{_DAY}(?: ?- ?\d\d?(?= ))?(?: day)?(?: of | de |[ -]?){_MONTH}{_YEAR}"),
    re.compile(rf"{_BEFORE}{_MONTH}(?: the)?[ -]{_DAY}{_YEAR}"),
    re.compile(rf"{_BEFORE}{_MONTH}(?: de| of)? (?P<year>(?:19|20)\d\d)(?!\d)(?P<day>)"),
)
_YEAR_FIRST = re.compile(
    fold_pattern(
        r"(?<!\d)(?:(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)|(?:(\d{4})(?:年|년) ?)?(\d\d?)(?:月|월) ?(\d\d?)(?:日|号|일))"
    )
)
_YEAR_LAST = re.compile(r"(?<![\d.])(\d\d?)([-/.])(\d\d?)\2 ?(\d{4}|\d\d)(?!\d|[-/.]\d)")
_TIME = re.compile(
    r"(?:(?<![\w:.])|(?<=t))(\d\d?)(?:(?:[:h]|\.(?=\d\d ?(?:[ap]\.?m|uhr)))([0-5]\d)(?::\d\d)?(?!\d)"
    r"|(?= ?[ap]\.?m\b))(?: ?([ap])\.?m\b)?"
)


class Date(NamedTuple):
    """A date as a text gives it. The year or the day is 0 if the text leaves it out."""

    year: int
    month: int
    day: int
    start: int
    end: int


@lru_cache(maxsize=256)
def dates_in(folded: str) -> tuple[Date, ...]:
    """Returns the dates. One that reads two ways, such as 03/04/2027, comes once for each."""
    found = [each for each in _in_figures(folded) if 1 <= each.month <= 12 and 1 <= each.day <= 31]
    taken: set[int] = set()
    for match in (match for pattern in _NAMED for match in pattern.finditer(folded)):
        month = next(number for number, name in enumerate(_NAMES, 1) if name.fullmatch(match["month"]))
        words = re.findall(r"\w+", match["day"])
        day = sum(int(word) if word.isdigit() else NUMBER_WORDS[word] for word in words)
        is_verb = (
            match["month"] in ("may", "mar") and not match["year"] and match["day"] in ("one", "two", "three")
        )
        if day <= 31 and not is_verb and (day or match.start("month") not in taken):
            taken.add(match.start("month"))
            found.append(Date(int(match["year"] or 0), month, day, *match.span()))
    return tuple(found)


def times_in(folded: str) -> Iterator[tuple[int, Span]]:
    """Yields each time of day, in minutes from midnight."""
    for match in _TIME.finditer(folded):
        hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[3] else int(match[1])
        if int(match[1]) < 24:
            yield 60 * hour + int(match[2] or 0), Span(*match.span())


def _in_figures(folded: str) -> Iterator[Date]:
    for match in _YEAR_FIRST.finditer(folded):
        parts = match.group(1, 3, 4) if match[1] else match.group(5, 6, 7)
        year, month, day = (int(each or 0) for each in parts)
        yield Date(year, month, day, *match.span())
    for match in _YEAR_LAST.finditer(folded):
        first, second, year = map(int, match.group(1, 3, 4))
        year += 0 if year > 99 else 2000 if year < 50 else 1900
        yield Date(year, second, first, *match.span())
        if match[2] != ".":  # Where dates are written with points, the day comes first.
            yield Date(year, first, second, *match.span())
