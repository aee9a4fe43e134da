"""Finds the numbers that a text gives for an argument: a price is no quantity, and an order's number is no amount."""

import re
from collections.abc import Collection
from decimal import Decimal

from trimwick.judges.actions import vocabulary as vocab

COUNT = re.compile(r"quantity|qty|(?<![a-z])(?:count|units)", re.IGNORECASE)
AMOUNT = re.compile(r"amount|price|cost|(?<![a-z])(?:sum|fee|total$)", re.IGNORECASE)

_DIGITS = re.compile(r"\d{1,12}(?:,\d{3})*(?:\.\d+)?")
_NUMBER = re.compile(
    rf"(?<![\w.:/#-])({_DIGITS.pattern}(?![\d:/%-]|[a-wyz]|\.\d)|(?:{'|'.join(vocab.NUMBERS)})\b(?!-))"
)


def amounts_in(text: str) -> list[Decimal]:
    """Return the sums of money in order, or else a bare number that opens the text, as in "50 to ann"."""
    found = [digits[0] for each in vocab.MONEY.finditer(text) if (digits := _DIGITS.search(each[0]))]
    if not found and (bare := _NUMBER.match(text)):
        found = [bare[0]]
    return list(map(_value, found))


def counts_in(text: str, names: Collection[str], *, is_offered: bool = False) -> list[Decimal]:
    """Return the numbers that stand next to one of these stems: "2 blue kettles", "kettle x 2" or "quantity: 2"."""
    text, found = vocab.MONEY.sub(" $ ", text), []
    for match in _NUMBER.finditer(text):
        before = text[max(match.start() - 40, 0) : match.start()]
        after = re.split(r"[,.;(\n$]|\b(?:and|for|to|in|at|on|with)\b", text[match.end() : match.end() + 60])[
            0
        ]
        previous, following = vocab.words_in(before)[-1:], vocab.words_in(after)[:4]
        if (
            (_is_counted(following, names) and not (previous and previous[0] == "size"))
            or re.search(r"(?:quantity|qty)(?: of| is|:)? $|\s[x×] ?$", before)
            or (is_offered and not previous and all(word in vocab.FILLER for word in following))
        ):
            found.append(_value(match[0]))
    return found


def _is_counted(words: list[str], names: Collection[str]) -> bool:
    """Whether the words after a number are what it counts: "blue kettles", but not "litre kettle"."""
    things = [word for word in words if word not in vocab.FILLER and word != "x"]
    return any(word in names for word in things[:1]) or any(
        word != vocab.stem(word) and vocab.stem(word) in names for word in things
    )


def labelled_in(text: str, names: Collection[str]) -> list[Decimal]:
    """Return the numbers that follow one of these stems, as in "size 12" and "limit to 500"."""
    return [
        _value(match[0])
        for match in _NUMBER.finditer(text)
        if any(
            vocab.stem(word) in names
            for word in [w for w in vocab.words_in(text[: match.start()][-40:]) if w not in vocab.FILLER][-1:]
        )
    ]


def numbers_in(text: str) -> list[Decimal]:
    return list(map(_value, _NUMBER.findall(text)))


def _value(text: str) -> Decimal:
    return Decimal(vocab.NUMBERS.get(text, text).replace(",", ""))
