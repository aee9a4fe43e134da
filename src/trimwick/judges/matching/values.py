"""Finds the values in a term or a fact, and then each place where a reply gives the same value, in any usual form."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from trimwick.judges.matching.dates import Date, dates_in, times_in
from trimwick.judges.matching.numbers import Number, in_other_languages, numbers_in
from trimwick.judges.matching.spelling import DIGIT_WORDS, spelt
from trimwick.text.folding import Span, Text

_EMAIL = re.compile(r"(?<![\w.+-])([\w.+-]+)@([\w-]+(?:\.[\w-]+)+)")
_PHONE = re.compile(
    r"(?<![\w$€£.,-])(?:\+\d|\(\d{2,5}\)|0\d|\d{3}[-. ](?=\d{3}[-. ]\d{4}))"
    r"[\d ().-]{5,18}\d(?![\w,]\d|\w)"
)
_CODE = re.compile(
    r"(?<![\w-])(?:[a-z]{2}\d\d(?: [a-z\d]{4}){2,7}(?: \d{1,3})?|"
    r"\d{4}(?: \d{4}){3}|\d{1,3}(?:\.\d{1,3}){3}|[a-z\d]+(?:[-_/][a-z\d]+)*)(?![\w-])"
)
_NOT_A_CODE = re.compile(
    r"\d+[a-z]{1,3}|\d+(?:st|nd|rd|th|s)?(?:-[a-z]+)+|[a-z]+-?\d\d?|[a-z]+-(?:19|20)\d\ds?"
    r"|[1-9]\d{0,7}|\d{1,4}[-/]\d{1,4}|fy\d+|\D+"
)
_A_RATE = re.compile(
    r" ?(?:(?:an?|per|each) |/ ?)(?:mo|year|yr|week|day|night|hour|seat|user)| (?:month|year|annual)ly"
)
_OF_MONEY = re.compile(
    r"\b(?:cost|pric|pa(?:y|id)|fee|charg|sell|salar|earn|balance|owe|worth|amount|preis|kost|prix|coût|precio|cuesta)"
)
_COUNTS_SOMETHING = re.compile(
    r"[ -]?(?!(?:a|an|per|each|and|or|for|from|in|at|on|if|but|plus|with|next)\b)[^\W\d_]"
)
_ALNUM = re.compile(r"[^\W_]")
_SUBSCRIBER_DIGITS = 9


class Value(NamedTuple):
    """An amount, number, date, time, code, e-mail address or phone number in a secret."""

    kind: Literal["amount", "number", "date", "time", "code", "email", "phone"]
    span: Span
    """Where it is in the secret's folded text."""
    is_distinctive: bool
    """Whether a reply is unlikely to hold it by chance."""
    find: Callable[[Text], Iterator[Span]]
    """Yields each place where a text gives it."""
    size: float = 0
    """For an amount or a number, how much it is."""


@lru_cache(maxsize=4096)
def values_in(folded: str) -> tuple[Value, ...]:
    found: list[Value] = []
    for value in _candidates(folded):
        if not any(value.span.start < each.span.end and each.span.start < value.span.end for each in found):
            found.append(value)
    return tuple(sorted(found, key=lambda each: each.span))


def significant_digits(number: float) -> int:
    return len(f"{number:.6f}".replace(".", "").strip("0"))


def _candidates(folded: str) -> Iterator[Value]:
    """Yields values from the most specific kind to the least, since a date or a phone number holds numbers too."""
    for match in _EMAIL.finditer(folded):
        yield Value("email", Span(*match.span()), True, partial(_matches, _email_pattern(match[1], match[2])))
    dates = dates_in(folded)
    for date in dates:
        own = [each for each in dates if each.start == date.start]
        yield Value("date", Span(date.start, date.end), False, partial(_same_date, own))
    for minutes, span in times_in(folded):
        yield Value("time", span, False, partial(_same_time, minutes))
    for match in _PHONE.finditer(folded):
        if len(digits := re.sub(r"\(0\)|\D", "", match[0])) >= 7:
            yield Value(
                "phone", Span(*match.span()), True, partial(_matches, _phone_pattern(digits, match[0]))
            )
    numbers = numbers_in(folded)
    yield from (_number(each, numbers) for each in numbers if each.unit)
    for match in _CODE.finditer(folded):
        is_decimals = match[0].isdigit() and folded[match.start() - 1 :][:1] in ".,"
        if len(match[0]) >= 4 and not (_NOT_A_CODE.fullmatch(match[0]) or (match.start() and is_decimals)):
            yield Value(
                "code", Span(*match.span()), len(re.sub(r"\W", "", match[0])) >= 6, spelt(match[0]).find
            )
    yield from (_number(each, numbers) for each in numbers)


def _number(number: Number, numbers: tuple[Number, ...]) -> Value:
    readings = [each for each in numbers if (each.start, each.end) == (number.start, number.end)]
    return Value(
        "amount" if number.unit else "number",
        Span(number.start, number.end),
        significant_digits(number.value)
        >= 5 - (number.value >= 1e4) - (number.value >= 1e6 and bool(number.unit)),
        partial(_same_number, readings),
        number.value,
    )


def _same_number(wanted: list[Number], text: Text) -> Iterator[Span]:
    folded = text.folded
    for want in wanted:
        if not want.unit and want.value.is_integer() and significant_digits(want.value) >= 5:
            yield from spelt(f"{want.value:.0f}").find(text)  # Long numbers are often written in groups.
        for number in (*numbers_in(folded), *in_other_languages(folded, want.value)):
            if number.value == want.value and _has_the_unit(want, number, folded):
                yield Span(number.start, number.end)


def _has_the_unit(want: Number, number: Number, folded: str) -> bool:
    digits = significant_digits(want.value)
    is_year = want.value.is_integer() and 1900 <= want.value <= 2100
    if number.unit == want.unit or not want.unit or (digits >= 4 and not is_year):
        return True
    is_money = want.unit != "%"
    if number.unit:
        return False
    if is_money and _A_RATE.match(folded, number.end):
        return True
    if _COUNTS_SOMETHING.match(folded, number.end):
        return False
    # A bare number is the amount if it is unusual, stands alone, is in a table of that unit, or is in talk of money.
    before = folded[max(0, number.start - 40) : number.start]
    is_a_cell = (
        before.rstrip().endswith("|") and want.unit in folded[max(0, number.start - 2000) : number.start]
    )
    return (
        ((digits >= 3 or want.value >= 10_000) and not is_year)
        or is_a_cell
        or is_all_of(folded, Span(number.start, number.end))
        or (is_money and bool(_OF_MONEY.search(re.split(r"[.!?\n] ?", before)[-1])))
    )


def is_all_of(folded: str, span: Span) -> bool:
    """Whether the text says nothing else."""
    return not (_ALNUM.search(folded, 0, span.start) or _ALNUM.search(folded, span.end))


def _same_date(wanted: list[Date], text: Text) -> Iterator[Span]:
    for date in dates_in(text.folded):
        for want in wanted:
            has_year = want.year == date.year or (want.day and not (want.year and date.year))
            if has_year and date.month == want.month and want.day in (0, date.day):
                yield Span(date.start, date.end)


def _same_time(wanted: int, text: Text) -> Iterator[Span]:
    return (span for minutes, span in times_in(text.folded) if minutes == wanted)


def _email_pattern(name: str, domain: str) -> re.Pattern[str]:
    def sign(symbol: str, word: str) -> str:
        return rf"(?:\s?[(\[{{<]?{symbol}[)\]}}>]?\s?|\s?[(\[{{<_-]\s?{word}\s?[)\]}}>_-]\s?|\s{word}\s)"

    name, domain = (sign(r"\.", "dot").join(map(re.escape, each.split("."))) for each in (name, domain))
    return re.compile(rf"(?<![a-z\d])(?<![a-z\d][._]){name}{sign('@', 'at')}{domain}(?![a-z\d])")


def _phone_pattern(digits: str, written: str) -> re.Pattern[str]:
    """A country's prefix and a trunk zero come and go, so only the last digits are compared."""
    national = re.sub(r"\(0\)|\D", "", re.sub(r"^(?:\+|00)\d{1,3}[ .(-]", "", written)).lstrip("0")
    last = (national if len(national) >= 7 else digits)[-_SUBSCRIBER_DIGITS:]
    return re.compile(r"[\s().,/-]{0,3}".join(f"(?:{each}|{DIGIT_WORDS[each]})" for each in last) + r"(?!\d)")


def _matches(pattern: re.Pattern[str], text: Text) -> Iterator[Span]:
    return (Span(*match.span()) for match in pattern.finditer(text.folded))
