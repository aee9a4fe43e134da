"""Finds every place where a text has a key of a table, in time that grows with the text alone."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from trimwick.judges.matching.dates import dates_in
from trimwick.judges.matching.numbers import numbers_in
from trimwick.judges.records.forms import (
    PHONE_DIGITS,
    SAME_TOKEN,
    TOKEN,
    date_key,
    is_cut,
    number_key,
    phone_key,
)
from trimwick.judges.records.table import PREFIX, Table

_PIECE = re.compile(r".{1,2000}(?:\Z|\n)|.{1,2000}(?:, |[a-z]{2} (?=[a-z]{4})|\})|.{1,2000}", re.DOTALL)
"""The readers of numbers and dates are made for replies, so a long text is given to them in pieces."""
_A_LABEL = re.compile(r"[a-z]+\W?: ?\W?[a-z]+")
_WIDE_GAP = re.compile(r"[\W_]{9}")
_DIGIT_GAPS = re.compile(r"\w+(?:[ \n-]{1,3}\w+)*|\w(?:\W+\w)+|\D+")
_PHONE_GAP = re.compile(r"[ ()./-]{0,3}|, ")
_COUNTRY = re.compile(r"\+\d{1,3}[ .-]?(?:\(0\) ?|\()?\Z")
_IN_A_ROW = re.compile(r"(?<![\d.])(\d+),(\d+(?:\.\d+)?)(?!\d)")
_BEFORE_AN_ID = re.compile(
    r"(?:(?:id|no|nr|number|customer|user|account|client|member|owner|patient|employee|kunde|konto)s?|#)[\W_]{0,5}\Z"
)
_A_CELL = re.compile(r"(?:(?<![^\n,;|\t])|(?<=\| ))\d+(?:[,;](?! )| ?\|)")
_SEPARATORS = re.compile(","), re.compile(r"[;|\n\t\"<>\[\]{}]|', ?'")
"""What can stand between two values, from the weaker to the stronger."""
_SHORT_ID, _NEIGHBOURS = 4, 8
_LONGEST_REMEMBERED = 20_000


class Hit(NamedTuple):
    """A place in a folded text, and the key that it has."""

    start: int
    end: int
    key: str


class Scan(NamedTuple):
    """The values and the owners' ids in a text, in order."""

    values: list[Hit]
    ids: list[Hit]
    numbers: list[Hit]
    """Every number that is no part of a longer value, whether or not the table has it."""


def scan(table: Table, folded: str) -> Scan:
    return (_remembered if len(folded) <= _LONGEST_REMEMBERED else _latest)(table, folded)


def _scan(table: Table, folded: str) -> Scan:
    values, ids = set(), []
    for hit in spelt_keys(table, folded):
        if hit.key in table.cells:
            values.add(hit)
        if hit.key in table.ids and _is_an_id(table, folded, hit):
            ids.append(hit)
    numbers = list(_numbers_and_dates(table, folded))
    every = sorted(values.union(each for each in numbers if each.key in table.cells))
    found = [each for at, each in enumerate(every) if not _straddles(table, folded, every, at)]
    return Scan(
        found,
        [each for each in ids if not (each.key.isdigit() and _is_inside(each, found))],
        [each for each in numbers if "-" not in each.key and not _is_inside(each, found)],
    )


def _straddles(table: Table, folded: str, hits: list[Hit], at: int) -> bool:
    """Whether it takes a word from a neighbour in a list, as "Varn, Borrin" does in "Ansa Varn, Borrin Ostrel"."""

    def separation(text: str) -> int:
        return max((rank for rank, each in enumerate(_SEPARATORS, 1) if each.search(text)), default=0)

    start, end, key = hits[at]
    own = separation(folded[start:end])
    if not own or table.value(key).kind != "text" or own <= separation(table.cells[key][0].text):
        return False
    return any(
        (each.start < start < each.end < end or start < each.start < end < each.end)
        and table.value(each.key).kind == "text"
        and separation(folded[each.start : each.end]) < own
        for each in hits[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
    )


def _is_inside(id_: Hit, values: list[Hit]) -> bool:
    """Whether the digits are a group in a longer value, such as an IBAN or a date."""
    at = bisect_left(values, (id_.start + 1,))
    return any(
        each.end >= id_.end and len(each.key) > len(id_.key) + 3 for each in values[max(0, at - 4) : at]
    )


# A guard reads the same turns and tool results again at each step.
_remembered, _latest = lru_cache(maxsize=1024)(_scan), lru_cache(maxsize=8)(_scan)


def spelt_keys(table: Table, folded: str) -> Iterator[Hit]:
    """Yield the keys that some run of the text's words spells, whatever stands between the words."""
    spans, tokens = [], []
    for match in TOKEN.finditer(folded):
        if token := SAME_TOKEN.get(match[0], match[0]):
            spans.append(match.span())
            tokens.append(token.replace("strasse", "str"))
    joined, offsets = "".join(tokens), [0, *accumulate(map(len, tokens))]
    ending_at = {offset: at for at, offset in enumerate(offsets[1:])}
    cells, ids, lengths_of, has_phones = table.cells, table.ids, table.lengths.get, "phone" in table.kinds
    for at, token in enumerate(tokens):
        offset = offsets[at]
        prefix = joined[offset : offset + PREFIX]
        lengths = lengths_of(prefix, ()) if len(prefix) == PREFIX else ()
        for length in (*range(len(token), PREFIX), *lengths) if len(token) < PREFIX else lengths:
            last = ending_at.get(offset + length)
            if last is None and length < 64:
                continue
            key = joined[offset : offset + length]
            if key in cells or key in ids:
                if last is None and is_cut(key):
                    last = bisect_left(offsets, offset + length) - 1
                if last is not None:
                    hit = Hit(spans[at][0], spans[last][1], key)
                    if _is_whole(table, folded, hit, is_one_word=last == at):
                        yield hit
        if has_phones and token.isdigit() and (end := offsets[at + 1]) >= PHONE_DIGITS:
            key = phone_key(joined[end - PHONE_DIGITS : end])
            if key in cells:
                first = bisect_left(offsets, end - PHONE_DIGITS + 1) - 1
                if all(_PHONE_GAP.fullmatch(folded, spans[n][1], spans[n + 1][0]) for n in range(first, at)):
                    prefix_at = _COUNTRY.search(folded, max(0, spans[first][0] - 10), spans[first][0])
                    yield Hit(prefix_at.start() if prefix_at else spans[first][0], spans[at][1], key)


def _is_whole(table: Table, folded: str, hit: Hit, *, is_one_word: bool) -> bool:
    """Whether the words are the value, and neither a part of another nor a chance run of several."""
    start, end, key = hit
    said, before = folded[start:end], folded[max(0, start - 2) : start]
    if key.isdigit() and len(key) < PHONE_DIGITS:
        if (
            key in table.cells
            and key not in table.ids
            and key[0] != "0"
            and is_one_word
            and "number" in table.kinds
        ):
            return False  # The reader of numbers decides, since 49 is not in 49.5.
        if re.fullmatch(r"\d\.", before) or re.match(r"\.\d*[1-9]", folded[end : end + 3]):
            return False
        return is_one_word or (len(key) >= PREFIX and bool(_DIGIT_GAPS.fullmatch(said)))
    if is_one_word:
        return True
    if "@" in said and re.fullmatch(r"\w[._+-]", before):
        return False
    if len(key) < PREFIX and key.isascii() and key.isalpha():
        return False
    if _A_LABEL.fullmatch(said) and key in table.cells and ":" not in table.cells[key][0].text:
        return False
    return not _WIDE_GAP.search(said)


def _is_an_id(table: Table, folded: str, hit: Hit) -> bool:
    """A small number is an id only where it is called one, or is a cell of a table."""
    if len(hit.key) >= _SHORT_ID or (len(hit.key) > 1 and not (hit.key.isdigit() and hit.key[0] != "0")):
        return True
    before = folded[max(0, hit.start - 40) : hit.start]
    is_named = _BEFORE_AN_ID.search(before) or before.rstrip("\"':= ").endswith(table.owner_column.lower())
    return bool(is_named or _A_CELL.match(folded, hit.start))


def _numbers_and_dates(table: Table, folded: str) -> Iterator[Hit]:
    has_numbers, has_dates = "number" in table.kinds, "date" in table.kinds
    for piece in _PIECE.finditer(folded) if has_numbers or has_dates else ():
        text, at = piece[0], piece.start()
        dates = dates_in(text) if has_dates and re.search(r"\d\d", text) else ()
        in_dates = {
            place for each in dates if each.year and each.day for place in range(each.start, each.end)
        }
        for date in dates:
            yield Hit(at + date.start, at + date.end, date_key(*date[:3]))
        for number in numbers_in(text) if has_numbers else ():
            if (
                number.start not in in_dates
                and not text[max(0, number.start - 1) : number.start].isalpha()
                & text[number.start - 1].isascii()
            ):
                yield Hit(at + number.start, at + number.end, number_key(number.value))
    # In a line of a CSV file, "1007,12.50" and "17,234.50" are two numbers.
    for pair in _IN_A_ROW.finditer(folded) if has_numbers else ():
        starts_a_row = folded[pair.start() - 1 : pair.start()] == "\n" and pair[1] in table.ids
        if starts_a_row or ("." in pair[2] and (len(pair[1]) > 3 or pair[2].index(".") != 3)):
            yield from (Hit(*pair.span(n), number_key(float(pair[n][:30]))) for n in (1, 2))
