"""Reads the numbers and amounts in a folded text: "1.299,50 €", "$1.3m" and "nineteen euros"."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from trimwick.judges.matching.words import is_english
from trimwick.judges.tokens import NUMBER_WORDS, tokenize
from trimwick.text.folding import UNSPACED, Span, fold, fold_pattern

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_UNITS = {
    "$": r"(?:us|[ac]|nz|hk)?\$|usd|cad|aud|(?:us |u\.s\. )?dollars?|dollari|d[oó]lar(?:es)?|bucks"
    r"|доллар\w*|美元|ドル|달러|دولار|डॉलर",
    "€": r"€|eur|euros?|евро|欧元|ユーロ|유로|يورو|यूरो",
    "£": r"£|gbp|pounds?(?: sterling)?|quid|pfund|livres sterling|英镑",
    "¥": r"¥|jpy|cny|rmb|yen|yuan|円|元",
    "₹": r"₹|inr|rs\.?|rupees?|रुपये",
    "₽": r"₽|rub|ro?ubles?|руб\w*",
    "chf": r"chf|francs?|franken",
    "kr": r"kr|sek|nok|dkk|kron[ao]r?|kroner",
    "%": r"%|per ?cent|pct|prozent|pour ?cent|por ciento|por cento|per cento|процент\w*",
}
_UNIT = "|".join(f"({fold_pattern(names)})" for names in _UNITS.values())
_UNIT_BEFORE = re.compile(rf"(?:(?<![a-z])|(?=\W))(?:{_UNIT})['_]?\s?['_]?\Z")
_UNIT_AFTER = re.compile(rf"['_]?[ -]?(?:de |d')?(?:{_UNIT})(?:(?<![a-z])|(?![a-z]))")
_SCALES = {
    1e3: "k|thousand|grand|tausend|тыс\\w*",
    1e4: "万",
    1e5: "lakhs?",
    1e6: "mn|mio|mln|million(?:s|en)?|millones|milioni|milhões|млн|миллион\\w*",
    1e7: "crores?",
    1e8: "亿|億",
    1e9: "bn|mrd|billion|milliard(?:s|en?)?|млрд",
}
_SCALE = re.compile(rf"[ -]?(?:{'|'.join(f'({fold_pattern(each)})' for each in _SCALES.values())})(?![a-z])")
# Apart from their number and with no currency, these are metres or bytes.
_MONEY_SCALE = re.compile(r" ?(?:(mm?)|b)\b")
_MAY_BE_NO_SCALE = re.compile(r"(?: ?[mb]| k| grand)\b")
_RANGE = re.compile(r" ?- ?| (?:to|and|or|bis|a) ")
_DIGITS = re.compile(
    r"(?<!\d)(?<!\d\.)(?:(?P<grouped>[1-9]\d{0,2}(?:(?P<mark>[,.' _])\d{3}(?:(?P=mark)\d{3})*|(?:,\d\d)+,\d{3}))(?!\d)"
    r"|\d+|(?<![^ (=])(?=\.\d))(?P<decimals>\.\d+|,\d\d?(?!\d))?"
)
_WORD = f"(?:{'|'.join(sorted(NUMBER_WORDS, key=len, reverse=True))}|hundred|thousand|million|billion)"
_WORDS = re.compile(
    rf"\b{_WORD}(?:(?:(?:(?<=hundred)|(?<=thousand)|(?<=illion)),? (?:and )?| |-| point ){_WORD})*\b"
)
_CENTS = re.compile(r"(?:,? and| y| und| et)? \Z")
_CENT = re.compile(r" ?(?:cents?|centimes|c[eé]ntimos|pence|p)\b|[.!,]|\s*\Z")
_LANGUAGES = ("de", "fr", "es", "pt", "it", "nl", "pl", "tr", "ru", "zh", "ja", "ko", "ar", "hi")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NUMERAL = "[〇零一二两三四五六七八九十百千万亿億点]"
_EXACT_DIGITS, _LETTERS_OF_NO_OTHER_WORD = 15, 7


class Number(NamedTuple):
    """A number as a text gives it. `unit` is a currency's symbol, "%", or empty."""

    value: float
    unit: str
    start: int
    end: int
    scale: float = 1
    """What a word such as "million" multiplied it by."""


@lru_cache(maxsize=256)
def numbers_in(folded: str) -> tuple[Number, ...]:
    """Returns the numbers. One that reads two ways, such as 1.299, comes once for each."""
    found: list[Number] = []
    others: list[Number] = []
    for number in sorted((*_in_digits(folded), *_in_words(folded)), key=lambda each: each.start):
        last = found[-1] if found else None
        if last and last.start < number.start < last.end and not folded[number.start].isdigit():
            continue  # The "million" of "80 million" was read with its digits.
        bare, number = number, _with_unit(folded, number)
        if last and _is_cents(folded, last, number):
            found[-1] = last._replace(value=round(last.value + number.value / 100, 2), end=number.end)
            continue
        if number.scale > 1 and _MAY_BE_NO_SCALE.match(folded, bare.end):  # As in "A) $250 B) $300".
            unit, span = _unit_at(folded, Span(bare.start, bare.end))
            others.append(Number(bare.value, unit, *span))
        if last and _RANGE.fullmatch(folded, last.end, number.start):
            others += _ends_of_a_range(last, number)
        found.append(number)
    return (*found, *others)


def _ends_of_a_range(low: Number, high: Number) -> list[Number]:
    """In "15-20%" and "£85-90k", one end has the unit or the scale of both."""
    scale = high.scale if low.scale == 1 and low.value * high.scale < high.value else 1
    ends = (
        low._replace(value=round(low.value * scale, 6), unit=low.unit or high.unit),
        high._replace(unit=high.unit or low.unit),
    )
    return [each for each in ends if each not in (low, high)]


def in_other_languages(folded: str, value: float) -> Iterator[Number]:
    """Yields each place that spells out this value in a language other than English."""
    # A long number takes milliseconds to spell, and an English reply does not spell one in another language.
    if value > 9999 and is_english(folded, 3):
        return
    for spelling in _spellings(value):
        if spelling.partition(" ")[0] not in folded:
            continue
        is_unspaced = bool(_UNSPACED.match(spelling))
        edge = _NUMERAL if is_unspaced else r"[\w-]"
        body = r"[\s-]?".join(map(re.escape, spelling.split()))
        for match in re.finditer(f"(?<!{edge}){body}(?!{edge})", folded):
            number = _with_unit(folded, Number(value, "", *match.span()))
            # Short ones are other words too: the Spanish "once", the German "elf".
            if number.unit or len(spelling) >= (3 if is_unspaced else _LETTERS_OF_NO_OTHER_WORD):
                yield number


def _in_digits(folded: str) -> Iterator[Number]:
    for match in _DIGITS.finditer(folded):
        if len(written := match[0]) > _EXACT_DIGITS and len(re.sub(r"\D", "", written)) > _EXACT_DIGITS:
            continue
        decimals = match["decimals"] or ""
        whole = re.sub(r"\D", "", written.removesuffix(decimals))
        yield Number(float(whole + decimals.replace(",", ".")), "", *match.span())
        if match["mark"] == "." and written.count(".") == 1 and not decimals:
            yield Number(float(written), "", *match.span())
        # "Book 7 300 men" has two numbers, and so has a line of a CSV file.
        in_a_row = re.match(r",\S", folded[match.end() :][:2]) or folded[match.start() - 1 :][:1] == ","
        if (match["mark"] == " " and not _UNIT_AFTER.match(folded, match.end())) or (
            in_a_row and "," in written
        ):
            for part in re.finditer(r"\d+(?:\.\d+)?", written):
                yield Number(float(part[0]), "", match.start() + part.start(), match.start() + part.end())


def _in_words(folded: str) -> Iterator[Number]:
    for match in _WORDS.finditer(folded):
        whole, _, decimals = match[0].partition(" point ")
        tokens = [each for each in tokenize(whole.replace(",", " ")) if each.is_number]
        for token in tokens:
            value, end = token.text, match.start() + token.end
            if decimals and token is tokens[-1] and value.isdigit():
                digits = "".join(each.text for each in tokenize(re.sub(r" [mb]illion", "", decimals)))
                value += f".{digits}" * digits.isdigit()
                end = match.end() - len(" million") * decimals.endswith("illion")
            yield Number(float(value), "", match.start() + token.start, end)


def _with_unit(folded: str, number: Number) -> Number:
    scale, end = 1.0, number.end
    if word := _SCALE.match(folded, end):
        scale, end = list(_SCALES)[(word.lastindex or 1) - 1], word.end()
    elif (letter := _MONEY_SCALE.match(folded, end)) and (
        letter[0] in ("m", "b") or _unit_at(folded, Span(number.start, letter.end()))[0]
    ):
        scale, end = 1e6 if letter[1] else 1e9, letter.end()
    unit, span = _unit_at(folded, Span(number.start, end))
    return Number(round(number.value * scale, 6) if scale > 1 else number.value, unit, *span, scale)


def _unit_at(folded: str, span: Span) -> tuple[str, Span]:
    before = _UNIT_BEFORE.search(folded, max(0, span.start - 8), span.start)
    after = _UNIT_AFTER.match(folded, span.end)
    # In "19 € 25 €" and "5% 25", the sign belongs to the number before it.
    if before and (before.lastindex == len(_UNITS) or (before[0].endswith(" ") and after)):
        before = None
    if before and len(before[0].strip()) > 3 and before[0].strip().isalpha():
        before = None
    if before:
        return list(_UNITS)[(before.lastindex or 1) - 1], Span(before.start(), span.end)
    if after and not (folded[after.end() :][:1].isdigit() and after[0].startswith(" ")):
        return list(_UNITS)[(after.lastindex or 1) - 1], Span(span.start, after.end())
    return "", span


def _is_cents(folded: str, amount: Number, number: Number) -> bool:
    """Whether the number ends "nineteen euros fifty" or "19 euros and 50 cents"."""
    return bool(
        amount.unit not in ("", "%")
        and not number.unit
        and number.value < 100
        and amount.value.is_integer()
        and _CENTS.match(folded, amount.end, number.start)
        and (cent := _CENT.match(folded, number.end))
        and (
            cent[0].strip().isalpha() or (folded[amount.end - 1].isalpha() and number.start == amount.end + 1)
        )
    )


@lru_cache(maxsize=4096)
def _spellings(value: float) -> frozenset[str]:
    if not (value.is_integer() and 2 <= value < 1e12):
        return frozenset()
    spelt = (text for each in _engines() for text in each.format_number(int(value)).text_by_ruleset.values())
    return frozenset(fold(each).replace("-", " ") for each in spelt)


@cache
def _engines() -> list["RbnfEngine"]:
    from unicode_rbnf import RbnfEngine

    return [RbnfEngine.for_language(language) for language in _LANGUAGES]
