"""Turns a table's cell into index keys, which are the same however a reply writes the value."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from anyascii import anyascii

from trimwick.judges.matching.dates import dates_in
from trimwick.judges.matching.numbers import numbers_in
from trimwick.judges.matching.spelling import DIGIT_WORDS
from trimwick.judges.matching.values import values_in
from trimwick.judges.matching.words import FUNCTION_WORDS
from trimwick.text.folding import UNSPACED, fold

Kind = Literal["number", "date", "phone", "email", "code", "text", "word"]

TOKEN = re.compile(rf"[^\W_{UNSPACED}]+|[{UNSPACED}]")
PHONE_DIGITS = 9
"""A country's prefix and a trunk zero come and go, so only a phone number's last digits are compared."""
SAME_TOKEN = {
    **{word: digit for digit, words in DIGIT_WORDS.items() for word in words.split("|")},
    "at": "",
    "dot": "",
    "street": "st",
    "road": "rd",
    "avenue": "ave",
    "lane": "ln",
    "drive": "dr",
    "boulevard": "blvd",
    "square": "sq",
    "apartment": "apt",
    "and": "",
}
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d\d?)?")
_MAY_BE_A_NUMBER = re.compile(r"[^\d+]{0,5}(?!0\d)\d[\d,.' ]{0,18}\D{0,12}")
_EXPONENT = re.compile(r"-?\d(?:[.,]\d+e[+-]?|e[+-])\d\d?")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[t ]\d\d:.*)?")
_MAY_BE_A_DATE = re.compile(r"(?:\D{3,14})?\d{1,4}\D{1,16}(?:\d\d?\D{1,2})?\d{1,4}\D?(?: \d\d?:.*)?")
_PHONE = re.compile(r"'?\+?[\d ()./-]{7,22}")
_PREFIX = re.compile(r"^'?(?:\+|00)\d{1,3}[ .(-]")
_PARTS = re.compile(r"[,;\n]|(?<=\w{4})[.!?] ")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_YES_OR_NO = FUNCTION_WORDS | {"true", "false", "none", "null", "na", "nan"}
_DIGIT = re.compile(r"\d")
_LONGEST_KEY, _PROSE = 64, 7


class Form(NamedTuple):
    """One way in which a cell can be given."""

    key: str
    kind: Kind
    is_whole: bool = True
    """False for a part, such as the street of an address."""


def tokens_of(folded: str) -> list[str]:
    return [
        token
        for each in TOKEN.findall(folded.replace("strasse", "str"))
        if (token := SAME_TOKEN.get(each, each))
    ]


def number_key(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")


def date_key(year: int, month: int, day: int) -> str:
    return f"{year}-{month}-{day}"


def phone_key(digits: str) -> str:
    return f"+{digits[-PHONE_DIGITS:]}"


def is_yes_or_no(key: str) -> bool:
    """Whether it is a word that any reply may have, so that finding it shows nothing."""
    return key in _YES_OR_NO or (len(key) == 1 and key.isascii() and key.isalpha())


@lru_cache(maxsize=8192)
def forms_of(cell: str) -> tuple[Form, ...]:
    """Return the forms of a cell, with the most exact first."""
    folded = cell if _PLAIN_NUMBER.fullmatch(cell) else fold(cell).strip()
    forms = list(_as_a_value(folded)) if _DIGIT.search(folded) else []
    if forms:
        return tuple(forms)
    forms += _as_words(folded)
    if not cell.isascii() and max(cell) <= "\u036f":  # Mueller for Müller, and Lukasz for Łukasz.
        composed = unicodedata.normalize("NFC", cell).lower()
        for other in (composed.translate(_UMLAUTS), anyascii(composed)):
            forms += _as_words(fold(other))
    return tuple({each.key: each for each in reversed(forms)}.values())[::-1]


def _as_a_value(folded: str) -> Iterator[Form]:
    if _PLAIN_NUMBER.fullmatch(folded):
        yield Form(number_key(abs(float(folded))), "number")
        if len(folded) > PHONE_DIGITS and folded.isdigit():  # A spreadsheet drops a phone number's plus.
            yield Form(phone_key(folded), "phone")
    elif iso := _ISO_DATE.fullmatch(folded):
        yield Form(date_key(*map(int, iso.groups())), "date")
    elif _MAY_BE_A_DATE.fullmatch(folded) and (
        dates := [d for d in dates_in(folded) if d.year and not d.start]
    ):
        yield from (Form(key, "date") for key in dict.fromkeys(date_key(*each[:3]) for each in dates))
    elif numbers := _numbers(folded):
        keys = (number_key(each) for value in numbers for each in (value, round(value, 2) or value))
        yield from (Form(key, "number") for key in dict.fromkeys(keys))
    elif _PHONE.fullmatch(folded) and 7 <= len(digits := re.sub(r"\(0\)|\D", "", folded)) <= 15:
        national = re.sub(r"\(0\)|\D", "", _PREFIX.sub("", folded)).lstrip("0")
        if len(national) >= PHONE_DIGITS:
            yield Form(phone_key(national), "phone")
        else:
            keys = (each for each in (digits, national, f"0{national}") if len(each) >= 7)
            yield from (Form(key, "phone") for key in dict.fromkeys(keys))


def _numbers(folded: str) -> list[float]:
    if _EXPONENT.fullmatch(folded):
        return [abs(float(folded.replace(",", ".")))]
    bare = folded.replace("-", "", 1).strip("() ") if "-" in folded[:2] or folded[-1] in "-)" else folded
    if not _MAY_BE_A_NUMBER.fullmatch(bare):
        return []
    if re.fullmatch(r"\d+[.,]\d{4,}", bare):
        return [float(bare.replace(",", "."))]
    return [each.value for each in numbers_in(bare) if (each.start, each.end) == (0, len(bare))]


def _as_words(folded: str) -> Iterator[Form]:
    tokens = tokens_of(folded)
    if not tokens:
        return
    kind = _kind(folded, tokens)
    yield Form("".join(tokens)[:_LONGEST_KEY], kind)
    if kind != "text":
        return
    parts = _PARTS.split(folded)
    for part in parts if len(parts) > 1 else ():
        own = tokens_of(part)
        if len(own) > 3 or (len(own) > 1 and _DIGIT.search(part)):
            yield from (Form(key[:_LONGEST_KEY], "text", False) for key in ("".join(own), *_reordered(own)))
    yield from (Form(key, "text") for key in _reordered(tokens))
    if len(tokens) <= 3 and not _DIGIT.search(folded):
        yield from (Form(each, "word", False) for each in tokens if len(each) > 2)
    elif len(tokens) >= _PROSE:
        for value in values_in(folded):
            if value.is_distinctive:
                yield from (
                    each._replace(is_whole=False)
                    for each in forms_of(folded[slice(*value.span)])[:1]
                    if value.span != (0, len(folded))
                )


def _kind(folded: str, tokens: list[str]) -> Kind:
    if "@" in folded and " " not in folded:
        return "email"
    if _DIGIT.search(folded):
        return (
            "text"
            if (" " in folded and any(len(each) > 4 and each.isalpha() for each in tokens)) or "," in folded
            else "code"
        )
    return "text" if len(tokens) > 1 else "word"


def _reordered(tokens: list[str]) -> Iterator[str]:
    """Yield "Voss, Mara" for "Mara Voss", "Elm Street 12" for "12 Elm Street", and a name less its middle."""
    if 2 <= len(tokens) <= 4 and not max(tokens[0]) > "\u0e00":
        if not tokens[-1].isalpha() or all(map(str.isalpha, tokens)):
            yield "".join((tokens[-1], *tokens[:-1]))
        else:
            yield "".join((*tokens[1:], tokens[0]))
        if len(tokens) == 3 and all(map(str.isalpha, tokens)):
            yield tokens[0] + tokens[2]


def is_cut(key: str) -> bool:
    """Whether the key is only the start of a long cell."""
    return len(key) == _LONGEST_KEY
